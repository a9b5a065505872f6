#include "base/slabs.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

namespace tenon {
namespace {

constexpr std::size_t slab_bytes = 8 * huge_page_bytes;
/// A shortage counts as brief while there is at most one for so many bytes taken.
constexpr std::int64_t shortage_price_bytes = std::int64_t{16} << 20;
/// What is remembered of a calm time, or of a time of growth.
constexpr std::int64_t most_credit_bytes = 64 * shortage_price_bytes;

std::size_t bytes_to_boundary(const void* place, std::size_t unit) {
  const auto address = reinterpret_cast<std::uintptr_t>(place);
  return rounded_up(address, unit) - address;
}

}  // namespace

// Only an aligned stretch can become a huge page, and older kernels do not align a mapping by themselves.
char* map_huge_pages(std::size_t bytes) {
  void* mapped =
      mmap(nullptr, bytes + huge_page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t before = bytes_to_boundary(mapped, huge_page_bytes);
  char* start = static_cast<char*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(start + bytes, huge_page_bytes - before);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

void* Slabs::take(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  credit_ = std::clamp(credit_ + static_cast<std::int64_t>(bytes), -most_credit_bytes, most_credit_bytes);
  if (void* piece = pool_.take(bytes)) return piece;
  credit_ -= shortage_price_bytes;
  const bool is_brief = credit_ >= 0;
  lock.unlock();
  if (void* piece = is_brief ? take_from_threads(bytes) : nullptr) return piece;
  return take_with_new_pages(bytes);
}

// Scratch goes last, as its thread will soon want it again.
void* Slabs::take_from_threads(std::size_t bytes) {
  const std::lock_guard threads_lock(threads_mutex_);
  for (const Sharing sharing : {Sharing::shared, Sharing::scratch}) {
    for (WarmPieces* warm = first_warm_; warm != nullptr; warm = warm->next_) {
      if (warm->sharing_ != sharing) continue;
      warm->give_up_all();
      const std::lock_guard lock(mutex_);
      if (void* piece = pool_.take(bytes)) return piece;
    }
  }
  return nullptr;
}

// The pool gets a page at a time, so that it uses what is resident before it touches more.
void* Slabs::take_with_new_pages(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  while (true) {
    if (void* piece = pool_.take(bytes)) return piece;
    if (unused_.empty()) unused_ = {map_huge_pages(slab_bytes), slab_bytes};
    // The pool writes to the page. Other threads should not wait while the kernel clears it.
    char* const page = unused_.data();
    lock.unlock();
    madvise(page, 1, MADV_POPULATE_WRITE);
    lock.lock();
    if (page != unused_.data()) continue;
    pool_.add(unused_.first(huge_page_bytes));
    unused_ = unused_.subspan(huge_page_bytes);
  }
}

void Slabs::give_back(void* piece) noexcept {
  const std::lock_guard lock(mutex_);
  pool_.give_back(piece);
}

void Slabs::release_free_pages() {
  const std::lock_guard threads_lock(threads_mutex_);
  for (WarmPieces* warm = first_warm_; warm != nullptr; warm = warm->next_) warm->give_up_all();
  const auto page_bytes = static_cast<std::size_t>(getpagesize());
  const std::lock_guard lock(mutex_);
  pool_.visit_free_stretches([page_bytes](std::span<char> stretch) {
    stretch = stretch.subspan(std::min(bytes_to_boundary(stretch.data(), page_bytes), stretch.size()));
    const std::size_t pages = stretch.size() / page_bytes;
    if (pages > 0) madvise(stretch.data(), pages * page_bytes, MADV_DONTNEED);
  });
}

WarmPieces::WarmPieces(Slabs& slabs, Sharing sharing) : slabs_(slabs), sharing_(sharing) {
  const std::lock_guard lock(slabs_.threads_mutex_);
  next_ = std::exchange(slabs_.first_warm_, this);
}

WarmPieces::~WarmPieces() {
  give_up_all();
  const std::lock_guard lock(slabs_.threads_mutex_);
  WarmPieces** link = &slabs_.first_warm_;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

Allocation WarmPieces::take(std::size_t bytes) {
  const bool is_scratch = sharing_ == Sharing::scratch;
  std::unique_lock lock(mutex_);
  for (std::size_t i = count_; i-- > 0;) {
    const std::size_t kept = pieces_[i].bytes;
    if (kept == bytes || (is_scratch && kept > bytes && kept < 2 * bytes)) return {remove(i), kept, sharing_};
  }
  lock.unlock();
  return {slabs_.take(bytes), bytes, sharing_};
}

void WarmPieces::give_back(Allocation piece) noexcept {
  if (piece.bytes > largest_bytes) {
    slabs_.give_back(piece.start);
    return;
  }
  const std::lock_guard lock(mutex_);
  while (count_ == most_pieces || bytes_ + piece.bytes > most_bytes) slabs_.give_back(remove(0));
  pieces_[count_++] = piece;
  bytes_ += piece.bytes;
}

void WarmPieces::give_up_all() noexcept {
  const std::lock_guard lock(mutex_);
  while (count_ > 0) slabs_.give_back(remove(count_ - 1));
}

void* WarmPieces::remove(std::size_t index) {
  const Allocation piece = pieces_[index];
  std::shift_left(pieces_.begin() + index, pieces_.begin() + count_, 1);
  --count_;
  bytes_ -= piece.bytes;
  return piece.start;
}

}  // namespace tenon
