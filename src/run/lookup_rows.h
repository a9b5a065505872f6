#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "join/ledger.h"
#include "run/lookup_answers.h"
#include "run/operator.h"

namespace tenon::run {

/// A batch of a lookup's left rows, with its questions.
struct AskedRows : Parcel {
  static constexpr std::uint32_t no_key = ~std::uint32_t{0};

  /// As ON has it, a column for each part.
  std::vector<ColumnPtr> key;
  /// RowFlags.
  Buffer<std::uint8_t> flags;
  /// What the store is asked: the distinct keys, which of them each row has, and the answer for each.
  Batch questions;
  Buffer<std::uint32_t> question_of;
  LookupAnswers::Slots answers;
};

/// The payloads of a lookup: makes questions of left rows, and results and the ledger of the answers.
class LookupRows {
 public:
  /// What the answers of one batch hold.
  struct Found {
    /// With the right side's columns.
    Batch rows;
    /// Where the rows of each question start, and where the last end.
    Buffer<std::uint32_t> starts;
    /// For each question.
    std::vector<std::optional<std::string>> failures;
  };

  LookupRows(const plan::Lookup& lookup, const Context& context);

  Needs needs() const;
  /// Which columns of the store are used.
  std::vector<bool> store_columns() const;

  /// On any thread. It leaves `answers` to the caller.
  void find_questions(AskedRows& rows) const;
  /// All the answers have come.
  Found decode(const AskedRows& rows, const Store& store) const;

  /// The rows from `first` on that the store was asked about, and that have no partner.
  Buffer<std::uint32_t> without_partner(const AskedRows& rows, const Found& found, std::size_t first) const;
  /// Gives the results of the rows from `first` to before `end`, and counts them.
  void emit(const AskedRows& rows, const Found& found, std::size_t first, std::size_t end, Outlet& outlet);

  /// Without what the store was asked.
  JoinReport report() const;

 private:
  static constexpr std::uint32_t no_partner = ~std::uint32_t{0};

  /// Positions among the left rows and the found ones.
  struct Pairs {
    std::array<Buffer<std::uint32_t>, 2> rows;

    std::size_t size() const { return rows[0].size(); }
    void add(std::size_t left_row, std::uint32_t right_row);
    void clear();
  };
  using VisitPair = FunctionRef<void(std::uint32_t left_row, std::uint32_t right_row, bool holds)>;

  /// Visits, in order, each left row with each row that was found for it.
  void visit_pairs(const AskedRows& rows, const Found& found, std::size_t first, std::size_t end,
                   bool reports_errors, VisitPair visit) const;
  /// The join's columns for some pairs, as far as they are needed.
  Batch make_batch(const AskedRows& rows, const Found& found, const Pairs& pairs, const Needs& needs) const;
  void give(const AskedRows& rows, const Found& found, Outlet& outlet);
  /// Follows the last pair of a left row.
  void finish_row(const AskedRows& rows, const Found& found, std::uint32_t row, bool has_matched);
  void add_result(std::uint32_t left_row, std::uint32_t right_row, bool is_delete = false);
  void count(const AskedRows& rows, std::span<const std::uint32_t> positions,
             std::span<const join::Reason> reasons);
  std::string failure_text(const AskedRows& rows, std::uint32_t row, const std::string& cause) const;

  const plan::Lookup& lookup_;
  Context context_;
  const std::size_t left_width_;
  const bool gives_deletes_;
  /// Of the join's own columns: what the rest of ON reads.
  Needs tested_;
  /// The key's parts, the questions' values, the left side's condition.
  std::vector<expr::ExprPtr> on_left_;
  /// The right side's columns, null where one is not needed.
  std::vector<expr::ExprPtr> on_right_;

  join::Ledger ledger_;
  std::uint64_t emitted_ = 0;
  std::uint64_t failed_ = 0;
  /// What `emit` has not yet given or counted.
  Pairs results_;
  Buffer<std::uint8_t> deletes_;
  Buffer<std::uint32_t> decided_;
  Buffer<join::Reason> reasons_;
};

}  // namespace tenon::run
