#include "connect/held_bytes.h"

#include <poll.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/limits.h"

namespace tenon::connect {

void HeldBytes::add(Buffer<char> bytes) {
  if (bytes.empty()) return;
  const std::size_t count = bytes.size();
  if (!parts_.empty() && std::max(parts_.back().size(), count) < limits::gathered_bytes) {
    parts_.back().append(bytes);
  } else {
    parts_.push_back(std::move(bytes));
  }
  size_ += count;
}

bool HeldBytes::write_to(int descriptor, std::size_t count) {
  assert(count <= size_);
  std::array<iovec, 64> vectors;
  while (count > 0) {
    std::size_t used = 0;
    for (std::size_t left = count; left > 0 && used < vectors.size(); ++used) {
      const std::span rest = std::span(parts_[used]).subspan(used == 0 ? dropped_ : 0);
      vectors[used] = {rest.data(), std::min(rest.size(), left)};
      left -= vectors[used].iov_len;
    }
    if (const ssize_t written = writev(descriptor, vectors.data(), static_cast<int>(used)); written >= 0) {
      drop(static_cast<std::size_t>(written));
      count -= static_cast<std::size_t>(written);
    } else if (errno == EAGAIN) {
      pollfd wait{descriptor, POLLOUT, 0};
      poll(&wait, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void HeldBytes::drop(std::size_t count) {
  size_ -= count;
  for (dropped_ += count; !parts_.empty() && dropped_ >= parts_.front().size(); parts_.pop_front())
    dropped_ -= parts_.front().size();
}

}  // namespace tenon::connect
