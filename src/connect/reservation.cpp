#include "connect/reservation.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/quota.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/limits.h"

namespace tenon::connect {
namespace {

constexpr std::uint64_t smallest_file_bytes = std::uint64_t{1} << 20;
constexpr std::uint64_t usual_step_bytes = std::uint64_t{32} << 20;

bool may_have_quota([[maybe_unused]] int descriptor) {
#ifdef SYS_quotactl_fd
  return std::ranges::any_of(std::array{USRQUOTA, GRPQUOTA}, [descriptor](int kind) {
    std::uint32_t format = 0;
    return syscall(SYS_quotactl_fd, descriptor, QCMD(Q_GETFMT, kind), 0, &format) == 0 || errno != ESRCH;
  });
#else
  return true;
#endif
}

}  // namespace

// To allocate, ext4 may have to read the disk. Once that is busy with the file itself, a read can hold the
// run up for seconds, so from then on the steps are few and long.
std::uint64_t bytes_to_reserve(std::uint64_t file_bytes, DiskRoom room) {
  const bool takes_long_step = file_bytes >= limits::cached_output_bytes && !room.may_have_quota;
  const std::uint64_t wanted = takes_long_step ? 3 * file_bytes : std::min(file_bytes, usual_step_bytes);
  return std::min(wanted, room.free_bytes / 16);
}

void Reservation::cover(std::uint64_t end) {
  if (!goes_on_ || end <= std::max(reserved_, smallest_file_bytes)) return;
  struct statfs disk{};
  goes_on_ = fstatfs(descriptor_, &disk) == 0 && disk.f_type == EXT4_SUPER_MAGIC;
  if (!goes_on_) return;
  const DiskRoom room{.free_bytes = disk.f_bavail * static_cast<std::uint64_t>(disk.f_bsize),
                      .may_have_quota = may_have_quota(descriptor_)};
  const std::uint64_t start = std::exchange(reserved_, end + bytes_to_reserve(end, room));
  goes_on_ = fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(start),
                       static_cast<off_t>(reserved_ - start)) == 0;
}

bool Reservation::cut_back(std::uint64_t end) const {
  return reserved_ <= end || ftruncate(descriptor_, static_cast<off_t>(end)) == 0;
}

}  // namespace tenon::connect
