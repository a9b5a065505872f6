#pragma once

#include <linux/aio_abi.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/descriptor.h"
#include "base/limits.h"
#include "connect/patience.h"

namespace tenon::connect {

/// Writes the rest of a large file straight to the disk. The page cache would take fresh memory for every
/// byte, which can cost more than the join, and in the end would push the inputs out.
///
/// The disk does not set the pace: while it has had its share of the time, chunks go to the page cache after
/// all. So does the rest of the file, once the system refuses something that direct writes need.
class DirectWriter {
 public:
  /// The largest size of a page. A cached page that reached into a direct chunk would overwrite it.
  static constexpr std::size_t alignment = std::size_t{64} << 10;
  static_assert(limits::direct_chunk_bytes % alignment == 0);

  /// Goes on from an aligned offset in a regular file. The descriptor must outlive it. `name` is for
  /// messages.
  DirectWriter(std::string name, int descriptor, std::uint64_t offset);
  DirectWriter(const DirectWriter&) = delete;
  DirectWriter& operator=(const DirectWriter&) = delete;
  ~DirectWriter();

  void write(std::span<const char> bytes);
  /// After the last write. Until then the file has gaps, and may be too long.
  void finish();

 private:
  void send_chunk();
  bool reserve_chunk();
  bool submit_chunk();
  void wait_until_idle(std::size_t chunks);
  void take_back(const io_event& written);
  void write_cached(std::uint64_t offset, std::span<const char> bytes) const;

  std::string name_;
  int cached_;
  Descriptor direct_;
  aio_context_t context_ = 0;
  bool is_direct_ = false;
  Patience patience_{Patience::Clock::now()};
  Buffer<char> memory_;
  /// One for each chunk of that memory.
  std::array<iocb, limits::direct_chunks> requests_{};
  /// Those that the disk does not have. The last is being filled.
  std::vector<iocb*> idle_;
  std::size_t filled_bytes_ = 0;
  /// Where the chunk that is being filled belongs.
  std::uint64_t offset_;
  std::uint64_t reserved_until_;
};

}  // namespace tenon::connect
