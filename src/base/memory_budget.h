#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace tenon {

/// The memory that the steps of one run may keep between them. Any thread may use it.
class MemoryBudget {
 public:
  using Account = std::size_t;

  explicit MemoryBudget(std::uint64_t limit_bytes) : limit_bytes_(limit_bytes) {}

  /// `advice` says what would bound this step's state.
  Account open(std::string name, std::string advice);

  /// Records what a step keeps now. Past the limit it throws an Error that names the step that keeps most.
  void update(Account account, std::uint64_t bytes);

 private:
  struct Entry {
    std::string name;
    std::string advice;
    std::uint64_t bytes = 0;
  };

  const std::uint64_t limit_bytes_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace tenon
