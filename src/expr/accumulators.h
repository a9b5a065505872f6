#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/fold_step.h"
#include "expr/aggregate.h"

namespace tenon::expr {

/// Throws Damaged for more rows than any run has, so that sums of counts can't overflow.
inline void require_saved_count(std::int64_t count) {
  ByteReader::require(count >= 0 && count < std::int64_t{1} << 56);
}

struct FoldWork {
  std::span<const FoldStep> steps;
  /// How many slots the steps may name.
  std::size_t slots = 0;
  /// The argument's values in the rows that the steps name. Null for `count(*)`.
  const Column* values = nullptr;
  /// The rows' times, by which `first`, `last` and `list` go before they go by the order of the steps.
  /// May be null.
  const Time* times = nullptr;
};

/// Where the answers go. One that fails, as a sum that overflows does, is NULL and has an error.
struct FoldAnswers {
  Column& column;
  std::vector<RowError>& errors;
};

/// The states of one aggregate, in numbered slots.
class Accumulators {
 public:
  virtual ~Accumulators() = default;

  virtual void run(const FoldWork& work, FoldAnswers answers) = 0;
  virtual std::size_t allocated_bytes() const = 0;

  virtual void save(std::uint32_t slot, ByteWriter& out) const = 0;
  /// What was saved follows all that the slot holds.
  virtual void merge_saved(std::uint32_t slot, ByteReader& in) = 0;
};

std::unique_ptr<Accumulators> make_accumulators(const Aggregate& aggregate);

FoldMethod fold_method(const Aggregate& aggregate);
/// Whether the order of rows that have one time can change its value.
bool depends_on_arrival(const Aggregate& aggregate);
/// Whether some rows could make its answer fail.
bool can_overflow(const Aggregate& aggregate);

}  // namespace tenon::expr
