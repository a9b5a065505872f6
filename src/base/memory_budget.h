#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace tenon {

/// The memory that the steps of one run may keep between them. Any thread may use it.
///
/// Steps that can move state to disk do so once half of it is used, since a table that grows needs room for
/// its old self and its new one.
class MemoryBudget {
 public:
  using Account = std::size_t;

  explicit MemoryBudget(std::uint64_t limit_bytes) : limit_bytes_(limit_bytes) {}

  /// `advice` says what would bound this step's state.
  Account open(std::string name, std::string advice);

  std::uint64_t limit_bytes() const { return limit_bytes_; }
  /// What a step may keep however much the others want.
  std::uint64_t share_bytes() const;
  /// Whether a step that keeps so much should move some of it to disk.
  bool is_crowded(Account account, std::uint64_t bytes) const;

  /// Records what a step keeps now. Past the limit it throws an Error that names the step that keeps most.
  void update(Account account, std::uint64_t bytes);

 private:
  struct Entry {
    std::string name;
    std::string advice;
    std::uint64_t bytes = 0;
  };

  const std::uint64_t limit_bytes_;
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace tenon
