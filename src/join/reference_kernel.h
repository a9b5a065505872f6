#pragma once

#include "join/basic_kernel.h"

namespace tenon::join {

/// A right row of an enrichment join, and whether it has ever matched, in one word.
class ReferenceRow {
 public:
  ReferenceRow() = default;
  explicit ReferenceRow(RowId row, bool has_matched = false) : word_(row | (has_matched ? matched_bit : 0)) {}

  RowId row() const { return word_ & ~matched_bit; }
  bool has_matched() const { return word_ >= matched_bit; }
  std::uint8_t record_flags() const { return has_matched() ? Record::matched | Record::counted : 0; }

  void mark() { word_ |= matched_bit; }
  void visit(FunctionRef<void(RowId&)> visit) {
    RowId id = row();
    visit(id);
    *this = ReferenceRow(id, has_matched());
  }

 private:
  static constexpr RowId matched_bit = RowId{1} << 63;

  RowId word_ = no_row;
};

/// What the joins that look a left row up among the right rows so far have in common. Left rows wait until
/// the stored right rows are loaded, and are answered in their order.
class ReferenceKernel : public BasicKernel {
 public:
  using BasicKernel::BasicKernel;

  void push(Side side, const Arrivals& rows) final;
  void advance(const std::array<InputState, 2>& inputs) final;
  Time output_watermark(Side side) const final;
  std::size_t allocated_bytes() const final;
  void visit_part(std::size_t part, Side side, FunctionRef<void(RowId&)> visit) final;
  void visit_records(FunctionRef<void(const Record&)> visit) final;

 protected:
  struct Candidate {
    RowId left_row;
    /// Null if the left row has no partner.
    ReferenceRow* partner;
    std::uint8_t left_flags;
    bool is_rows_last;
  };

  using VisitReference = FunctionRef<void(Key key, Key primary_key, ReferenceRow& row)>;

  /// A right row, or its delete.
  virtual void apply(const Arrivals& rows) = 0;
  /// Settles the left rows in order, by itself or by adding at least one candidate for each.
  virtual void look_up(const Arrivals& rows) = 0;
  /// The rows of one key come in the order in which they arrived.
  virtual void visit_table(VisitReference visit) = 0;
  virtual void restore_row(Key key, Key primary_key, ReferenceRow row) = 0;
  /// Releases every row, and gives the memory back.
  virtual void release_table() = 0;
  virtual std::size_t table_bytes() const = 0;

  void settle_candidates();
  void release(ReferenceRow row) { ledger_.count_release(right, row.row(), row.has_matched()); }

  Buffer<Candidate> candidates_;

 private:
  void restore(std::span<const Record> records) final;
  void answer(const Arrivals& rows);
  void wait(Key key, RowId row, std::uint8_t flags);
  const std::uint8_t* test_candidates();

  bool is_loaded_ = false;
  /// Whether the left row whose candidates are being settled has matched yet.
  bool has_matched_ = false;
  Buffer<Key> waiting_keys_;
  Buffer<RowId> waiting_rows_;
  Buffer<std::uint8_t> waiting_flags_;
  std::array<Buffer<RowId>, 2> tested_;
};

}  // namespace tenon::join
