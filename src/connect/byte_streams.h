#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "connect/inflow.h"
#include "connect/paths.h"
#include "format/reader.h"

// The bytes of files and pipes, as they are stored.
namespace tenon::connect {

/// Opens the file at the first read. Any number can be partly read at once: past a share of the process's
/// descriptors, they close their file between reads.
std::unique_ptr<format::ByteStream> stream_stored_file(const InputFile& file);

std::unique_ptr<format::ByteStream> stream_pipe(const InputFile& file, std::shared_ptr<Inflow> inflow);

/// Adds what is read to a count, which outlives it.
std::unique_ptr<format::ByteStream> counting(std::unique_ptr<format::ByteStream> source,
                                             std::atomic<std::uint64_t>& bytes);

/// A stream whose first bytes can be looked at, and are then read like the rest.
class Lookahead final : public format::ByteStream {
 public:
  explicit Lookahead(std::unique_ptr<format::ByteStream> source) : source_(std::move(source)) {}

  /// Adds at least one byte to `seen`, or returns false at the end. Only before the first `read`.
  bool look_further();
  std::string_view seen() const { return seen_; }

  std::size_t read(std::span<char> out) override;
  bool would_wait() override { return given_ == seen_.size() && !ended_ && source_->would_wait(); }
  std::unique_ptr<format::ByteStream> reopen() const override { return source_->reopen(); }

 private:
  std::unique_ptr<format::ByteStream> source_;
  std::string seen_;
  std::size_t given_ = 0;
  bool ended_ = false;
};

}  // namespace tenon::connect
