#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

#include "format/reader.h"

namespace tenon::format::testing {

/// A file in memory. It gives at most `step` bytes a read; a pipe has to be waited on for each.
class MemoryStream final : public ByteStream {
 public:
  MemoryStream(std::string_view bytes, std::size_t step, bool is_pipe)
      : bytes_(bytes), step_(step), is_pipe_(is_pipe) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = bytes_.copy(out.data(), std::min(out.size(), step_), given_);
    given_ += count;
    return count;
  }
  bool would_wait() override { return is_pipe_; }
  std::unique_ptr<ByteStream> reopen() const override {
    return is_pipe_ ? nullptr : std::make_unique<MemoryStream>(bytes_, step_, false);
  }

  std::size_t given() const { return given_; }

 private:
  std::string_view bytes_;
  std::size_t step_;
  bool is_pipe_;
  std::size_t given_ = 0;
};

}  // namespace tenon::format::testing
