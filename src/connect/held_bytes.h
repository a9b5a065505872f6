#pragma once

#include <cstddef>
#include <deque>

#include "base/buffer.h"

namespace tenon::connect {

/// Bytes that wait to be written, in order. Large buffers stay as they came, and small ones are gathered.
class HeldBytes {
 public:
  std::size_t size() const { return size_; }

  void add(Buffer<char> bytes);

  /// Writes the first so many, and drops them. If it can't, `errno` says why.
  [[nodiscard]] bool write_to(int descriptor, std::size_t count);

 private:
  void drop(std::size_t count);

  std::deque<Buffer<char>> parts_;
  /// Of the first part.
  std::size_t dropped_ = 0;
  std::size_t size_ = 0;
};

}  // namespace tenon::connect
