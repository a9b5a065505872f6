#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "expr/aggregate.h"
#include "plan/plan.h"
#include "run/rows.h"

namespace tenon::run {

/// What a checkpoint knows of a step, to tell whether a step of a changed query can take over its state.
struct Fit {
  struct Trait {
    /// For a message, such as "key".
    std::string name;
    std::string value;
  };

  /// These give the state its meaning, and must stay the same.
  std::vector<Trait> shape;
  /// The columns that the state has. The other step may want fewer.
  std::vector<std::string> kept;
  /// All else that decides what becomes of a row, such as bounds and conditions, and the columns that it
  /// reads for that. Rows that were logged under the one can't be replayed under another.
  std::string conduct;
  std::vector<std::string> read;

  /// Why a step like this can't take over from the saved one, as the end of a sentence about it.
  std::optional<std::string> misfit(const Fit& saved) const;
  bool can_replay(const Fit& saved) const;

  void save(ByteWriter& out) const;
  static Fit load(ByteReader& in);
};

/// Equal for two expressions, of any two runs, that give the same values. It may be null.
std::string signature(const expr::ExprPtr& expression);
std::string signature(std::span<const expr::ExprPtr> expressions);
std::string signature(std::span<const plan::KeyPart> key);
std::string signature(const expr::Aggregate& aggregate);

/// Adds an entry for each column that is needed. `part` tells the inputs apart.
void list_columns(const Needs& needs, const Schema& schema, std::size_t part, std::vector<std::string>& out);

}  // namespace tenon::run
