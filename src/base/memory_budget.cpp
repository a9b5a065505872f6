#include "base/memory_budget.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/names.h"

namespace tenon {

MemoryBudget::Account MemoryBudget::open(std::string name, std::string advice) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({std::move(name), std::move(advice)});
  return entries_.size() - 1;
}

std::uint64_t MemoryBudget::share_bytes() const {
  const std::lock_guard lock(mutex_);
  return limit_bytes_ / 2 / std::max<std::size_t>(entries_.size(), 1);
}

bool MemoryBudget::is_crowded(Account account, std::uint64_t bytes) const {
  if (bytes <= share_bytes()) return false;
  const std::lock_guard lock(mutex_);
  return total_bytes_ - entries_[account].bytes + bytes > limit_bytes_ / 2;
}

void MemoryBudget::update(Account account, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  total_bytes_ += bytes - entries_[account].bytes;
  entries_[account].bytes = bytes;
  if (total_bytes_ <= limit_bytes_) return;
  const Entry& largest = *std::ranges::max_element(entries_, {}, &Entry::bytes);
  throw Error(fmt::format("the memory limit of {} is used up: {} keeps {}. {}", size_text(limit_bytes_),
                          largest.name, size_text(largest.bytes), largest.advice));
}

}  // namespace tenon
