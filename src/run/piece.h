#pragma once

#include <exception>
#include <vector>

#include "plan/plan.h"
#include "run/rows.h"
#include "run/source.h"

namespace tenon::run {

/// A decoded block in the run's layout. What is wrong with it is reported only when its turn comes, so that
/// reading ahead changes nothing.
struct Piece {
  /// It always has its origins.
  Batch batch;
  std::vector<BadRecord> bad_records;
  std::vector<expr::RowError> bad_rows;
  std::exception_ptr failure;
  bool is_live = false;
  /// Whether its partition had nothing more to read.
  bool catches_up = false;
  std::optional<std::string> position;
  /// For a statement of the script: its number, which stands for its rows' lines, as those move when the
  /// script is changed.
  std::optional<std::uint64_t> statement;

  std::uint64_t line(std::size_t row) const {
    return statement ? *statement : line_of(batch.columns[Slots::of(batch).origin()]->values<Origin>()[row]);
  }
};

/// Makes the pieces of one source, on any thread.
class PieceMaker {
 public:
  /// `needs` is what the run uses of the source. `keeps_records`: whether there are dead letters.
  PieceMaker(const plan::Source& source, Needs needs, bool keeps_records);

  const Wanted& wanted() const { return wanted_; }
  void want_positions(Resumption resumption) { wanted_.resumption = std::move(resumption); }

  /// Adds the computed columns, and checks the primary key.
  Piece from_block(Decoded decoded, std::size_t partition) const;
  Piece from_change(const plan::Change& change, std::size_t partition) const;

 private:
  void add_origins(Batch& batch, Buffer<std::uint64_t> lines, std::size_t partition) const;
  void check_primary_key(Piece& piece) const;

  const plan::Source& source_;
  Needs needs_;
  Wanted wanted_;
};

/// A row that is inserted or pushed has no text of its own, so its record is the row as JSON.
ColumnPtr records_as_json(const plan::Source& source, const Batch& rows);

}  // namespace tenon::run
