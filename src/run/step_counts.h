#pragma once

#include <vector>

#include "base/bytes.h"
#include "run/operator.h"

namespace tenon::run {

/// The counts of a step over all the operators that have done its work. One that takes over held rows counts
/// what becomes of them and not their arrival, so only the sum has a meaning.
class StepCounts {
 public:
  /// Of one that has counted nothing yet.
  explicit StepCounts(const Operator& step);

  /// For one that is done.
  void add(const Operator& step);
  /// For a join whose results are held back after an operator has counted them.
  void add_emitted(std::uint64_t results) { done_.joins.at(0).emitted += results; }
  /// Adds the step's part to a report. `working` may be null. `queued`: the rows of each input that no
  /// operator has seen yet.
  void report(const Operator* working, std::span<const std::uint64_t> queued, Report& report) const;

  void save(const Operator* working, ByteWriter& out) const;
  /// Makes the sum what was saved, whatever `working` has counted so far.
  void load(const Operator* working, ByteReader& in);

 private:
  Report sum(const Operator* working) const;

  Report done_;
};

}  // namespace tenon::run
