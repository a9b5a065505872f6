#pragma once

#include <span>
#include <string>

#include "base/watermark.h"
#include "join/ledger.h"
#include "plan/plan.h"

namespace tenon::run {

/// Rows as they come to one side of a join.
struct JoinArrivals {
  /// The join's number in the script.
  std::size_t join = 0;
  std::size_t side = 0;
  const Batch& batch;
  /// A column for each part.
  std::span<const ColumnPtr> key;
  join::Arrivals rows;
};

/// Sees the rows of every join. Calls for one join never overlap.
class Witness {
 public:
  virtual ~Witness() = default;

  virtual void arrived(const JoinArrivals& arrivals) = 0;
};

/// Follows each row from its source through every join to the sinks, in a run on one thread. It names the
/// rows itself: their origins are its own numbers. Joins then free nothing, so their row ids stay as they
/// are.
class Tracer : public Witness {
 public:
  /// What it would evaluate on a node's rows, if that is a scan or the input of a join.
  virtual std::span<const expr::ExprPtr> conditions(plan::NodeId node) const = 0;
  virtual join::Observer& observer(std::size_t join) = 0;

  /// These two return the rows' new origins.
  virtual ColumnPtr read(plan::NodeId scan, const Batch& rows) = 0;
  virtual ColumnPtr joined(std::size_t join, const Column* left_origins, const Column* right_origins,
                           std::size_t rows) = 0;
  virtual void late(Origin row, const std::string& why) = 0;
  virtual void written(const Column& origins) = 0;

  /// The true origin of a row; of a result, that of its first row.
  virtual Origin place_of(Origin row) const = 0;
};

}  // namespace tenon::run
