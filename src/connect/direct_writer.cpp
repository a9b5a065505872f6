#include "connect/direct_writer.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"

// This is Linux's own asynchronous I/O, for which the C library has no functions. Containers allow it, as
// they do not io_uring, and it needs no thread.
namespace tenon::connect {
namespace {

constexpr std::uintptr_t sector_bytes = 4096;
/// Reserving waits for the writes that are under way, so it is done seldom.
constexpr std::uint64_t reservation_bytes = std::uint64_t{256} << 20;

std::span<char> chunk_of(const iocb& request) {
  return {reinterpret_cast<char*>(request.aio_buf), request.aio_nbytes};
}

// To reserve past the process's limit raises a signal, and another output may need the last of the disk.
bool can_reserve_until(int descriptor, std::uint64_t end) {
  rlimit limit{};
  struct statfs disk{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && end <= limit.rlim_cur && fstatfs(descriptor, &disk) == 0 &&
         disk.f_bavail * static_cast<std::uint64_t>(disk.f_bsize) >= 2 * reservation_bytes;
}

}  // namespace

DirectWriter::DirectWriter(std::string name, int descriptor, std::uint64_t offset)
    : name_(std::move(name)),
      cached_(descriptor),
      direct_(Descriptor::open(path_by_descriptor(descriptor), O_WRONLY | O_DIRECT)),
      memory_((limits::direct_chunks * limits::direct_chunk_bytes) + sector_bytes),
      offset_(offset),
      reserved_until_(offset) {
  auto address = (reinterpret_cast<std::uintptr_t>(memory_.data()) + sector_bytes - 1) & ~(sector_bytes - 1);
  for (iocb& request : requests_) {
    request.aio_lio_opcode = IOCB_CMD_PWRITE;
    request.aio_fildes = static_cast<std::uint32_t>(direct_.number());
    request.aio_buf = std::exchange(address, address + limits::direct_chunk_bytes);
    request.aio_nbytes = limits::direct_chunk_bytes;
    idle_.push_back(&request);
  }
  is_direct_ = direct_.is_open() && syscall(SYS_io_setup, requests_.size(), &context_) == 0;
}

// The call waits until the disk has let go of the memory.
DirectWriter::~DirectWriter() {
  if (context_ != 0) syscall(SYS_io_destroy, context_);
}

void DirectWriter::write(std::span<const char> bytes) {
  while (!bytes.empty()) {
    const std::span<char> room = chunk_of(*idle_.back()).subspan(filled_bytes_);
    const std::size_t count = std::min(bytes.size(), room.size());
    std::memcpy(room.data(), bytes.data(), count);
    bytes = bytes.subspan(count);
    filled_bytes_ += count;
    if (count == room.size()) send_chunk();
  }
}

void DirectWriter::finish() {
  wait_until_idle(requests_.size());
  write_cached(offset_, chunk_of(*idle_.back()).first(filled_bytes_));
  if (ftruncate(cached_, static_cast<off_t>(offset_ + filled_bytes_)) != 0)
    throw Error(cannot("write", name_));
}

void DirectWriter::send_chunk() {
  const auto start = Patience::Clock::now();
  const bool tries_direct = is_direct_ && patience_.allows(start);
  if (tries_direct) is_direct_ = reserve_chunk() && submit_chunk();
  const bool is_sent = tries_direct && is_direct_;
  // The kernel may hold a cached write back until the direct ones are done, and that wait must count too.
  wait_until_idle(is_sent ? 1 : requests_.size());
  patience_.spend(start, Patience::Clock::now());
  if (!is_sent) write_cached(offset_, chunk_of(*idle_.back()));
  offset_ += std::exchange(filled_bytes_, 0);
}

// A direct write that made the file longer would block.
bool DirectWriter::reserve_chunk() {
  if (offset_ + limits::direct_chunk_bytes <= reserved_until_) return true;
  reserved_until_ = offset_ + reservation_bytes;
  return can_reserve_until(cached_, reserved_until_) &&
         fallocate(cached_, 0, static_cast<off_t>(offset_), reservation_bytes) == 0;
}

bool DirectWriter::submit_chunk() {
  iocb* request = idle_.back();
  request->aio_offset = static_cast<std::int64_t>(offset_);
  if (syscall(SYS_io_submit, context_, std::size_t{1}, &request) != 1) return false;
  idle_.pop_back();
  return true;
}

void DirectWriter::wait_until_idle(std::size_t chunks) {
  while (idle_.size() < chunks) {
    std::array<io_event, limits::direct_chunks> events{};
    const auto count =
        syscall(SYS_io_getevents, context_, std::size_t{1}, events.size(), events.data(), nullptr);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw Error(cannot("write", name_));
    for (const io_event& event : std::span(events).first(static_cast<std::size_t>(count))) take_back(event);
  }
}

void DirectWriter::take_back(const io_event& written) {
  auto* const request = reinterpret_cast<iocb*>(written.obj);
  idle_.insert(idle_.begin(), request);
  if (std::cmp_equal(written.res, request->aio_nbytes)) return;
  if (written.res < 0 && written.res != -EINVAL)
    throw Error(cannot("write", name_, static_cast<int>(-written.res)));
  // The disk wants another alignment, or took only a part.
  is_direct_ = false;
  write_cached(static_cast<std::uint64_t>(request->aio_offset), chunk_of(*request));
}

void DirectWriter::write_cached(std::uint64_t offset, std::span<const char> bytes) const {
  if (!write_at(cached_, offset, bytes)) throw Error(cannot("write", name_));
}

}  // namespace tenon::connect
