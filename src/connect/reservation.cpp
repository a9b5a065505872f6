#include "connect/reservation.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace tenon::connect {
namespace {

constexpr std::uint64_t smallest_file_bytes = std::uint64_t{1} << 20;
constexpr std::uint64_t largest_step_bytes = std::uint64_t{32} << 20;

}  // namespace

// To give space back, ext4 waits for the disk. Once that is busy with the file itself, the wait can be
// seconds. So from where the file starts to go to the disk, only the write at hand gets its space beforehand.
std::uint64_t bytes_to_reserve(std::uint64_t file_bytes, std::uint64_t cached_bytes,
                               std::uint64_t free_bytes) {
  if (file_bytes >= cached_bytes) return 0;
  return std::min({file_bytes, largest_step_bytes, cached_bytes - file_bytes, free_bytes / 16});
}

void Reservation::cover(std::uint64_t end, std::uint64_t cached_bytes) {
  if (!goes_on_ || end <= std::max(reserved_, smallest_file_bytes)) return;
  struct statfs disk{};
  goes_on_ = fstatfs(descriptor_, &disk) == 0 && disk.f_type == EXT4_SUPER_MAGIC;
  if (!goes_on_) return;
  const std::uint64_t ahead =
      bytes_to_reserve(end, cached_bytes, disk.f_bavail * static_cast<std::uint64_t>(disk.f_bsize));
  const std::uint64_t start = std::exchange(reserved_, end + ahead);
  goes_on_ = fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(start),
                       static_cast<off_t>(reserved_ - start)) == 0;
}

bool Reservation::cut_back(std::uint64_t end) const {
  return reserved_ <= end || ftruncate(descriptor_, static_cast<off_t>(end)) == 0;
}

}  // namespace tenon::connect
