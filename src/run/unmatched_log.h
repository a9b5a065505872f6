#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "run/operator.h"

namespace tenon::run {

/// Hears a kernel's decisions, and logs the rows that it finds unmatched or late.
class UnmatchedLog final : public join::Observer {
 public:
  /// Gives a batch of a side's rows, with their origins, their records and which are deletes.
  using Fetch = FunctionRef<Batch(std::size_t side, std::span<const join::RowId> rows)>;

  /// It logs the first `logged_sides` of the node's sides: that a reference row was never asked for is no
  /// news.
  UnmatchedLog(const Context& context, std::size_t join, std::size_t logged_sides);

  /// For the kernel: this if there is a log, else the tracer's, if there is one.
  join::Observer* observer() { return context_.problems.logs_unmatched() ? this : context_.observer(join_); }

  /// Logs what has been decided since the last call, which must come before the rows are freed. The
  /// watermarks are those that the kernel has been given.
  void write(std::span<const join::InputState> inputs, Fetch fetch);

 private:
  void decided(const join::Decision& decision) override;
  void refused(join::RowId /*left_row*/, join::RowId /*right_row*/) override {}

  struct Side {
    Buffer<join::RowId> rows;
    std::vector<join::Reason> reasons;
  };

  Context context_;
  std::size_t join_;
  std::mutex mutex_;
  std::vector<Side> sides_;
  std::vector<std::uint64_t> logged_;
};

}  // namespace tenon::run
