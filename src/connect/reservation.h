#pragma once

#include <cstdint>

namespace tenon::connect {

/// How much to reserve past the end of a file, of which `cached_bytes` are to stay in the page cache, on a
/// disk with so much room.
std::uint64_t bytes_to_reserve(std::uint64_t file_bytes, std::uint64_t cached_bytes,
                               std::uint64_t free_bytes);

/// Space on the disk ahead of a file's end. ext4 writes faster into space that it has allocated than when it
/// must account for each page as it comes. On other file systems this does nothing.
class Reservation {
 public:
  /// The descriptor must outlive it.
  explicit Reservation(int descriptor) : descriptor_(descriptor) {}

  /// Before a write that will end there. If there is no room to reserve, the write may still fit.
  void cover(std::uint64_t end, std::uint64_t cached_bytes);
  /// Gives back what is past the end. If it can't, `errno` says why.
  [[nodiscard]] bool cut_back(std::uint64_t end) const;

 private:
  int descriptor_;
  bool goes_on_ = true;
  std::uint64_t reserved_ = 0;
};

}  // namespace tenon::connect
