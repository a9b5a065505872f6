#include "base/memory_budget.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace tenon {
namespace {

std::string size_text(std::uint64_t bytes) {
  const double kibibytes = static_cast<double>(bytes) / 1024;
  return kibibytes < 1024 ? fmt::format("{:.1f} KiB", kibibytes)
                          : fmt::format("{:.1f} MiB", kibibytes / 1024);
}

}  // namespace

MemoryBudget::Account MemoryBudget::open(std::string name, std::string advice) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({std::move(name), std::move(advice)});
  return entries_.size() - 1;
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
