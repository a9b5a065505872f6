// LATEST where a key has one row at a time: the row stands in the key's slot, so a lookup is one cache miss.

#include "join/families.h"
#include "join/key_table.h"
#include "join/reference_kernel.h"

namespace tenon::join {
namespace {

class LatestKernel final : public ReferenceKernel {
 public:
  using ReferenceKernel::ReferenceKernel;

 private:
  void apply(const Arrivals& rows) override {
    for (std::size_t i = 0; i < rows.size; ++i) {
      if (i + prefetch_distance < rows.size) table_.prefetch(rows.keys[i + prefetch_distance]);
      const std::uint8_t flags = rows.flag(i);
      if (flags == 0) [[likely]] {
        const auto [row, is_new] = table_.insert(rows.keys[i]);
        if (!is_new) release(*row);
        *row = ReferenceRow(rows.rows[i]);
      } else if ((flags & deletes) == 0) {
        ledger_.settle(right, rows.rows[i], reason_for(flags));
      } else if (const ReferenceRow* row = flags == deletes ? table_.find(rows.keys[i]) : nullptr) {
        release(*row);
        table_.erase(rows.keys[i]);
      }
    }
  }

  void look_up(const Arrivals& rows) override {
    partners_.resize(rows.size);
    table_.find_all({rows.keys, rows.size}, partners_.data());
    const bool gives_pairs = rules_.type.pairs && !rules_.type.first_pair_only;
    if (gives_pairs && rows.flags == nullptr && !has_condition_ && ledger_.observer() == nullptr) {
      settle_in_bulk(rows);
      return;
    }
    for (std::size_t i = 0; i < rows.size; ++i) {
      candidates_.push_back({rows.rows[i], rows.flag(i) == 0 ? partners_[i] : nullptr, rows.flag(i), true});
    }
  }

  // What `settle_candidates` does, where a row that finds its key has matched.
  void settle_in_bulk(const Arrivals& rows) {
    Results& results = emitter_.results();
    RowId* const lefts = results.rows[left].room(rows.size);
    RowId* const rights = results.rows[right].room(rows.size);
    const std::size_t gives_unmatched = rules_.type.unmatched[left] ? 1 : 0;
    ReferenceRow none(no_row, true);
    std::size_t given = 0;
    std::size_t matched = 0;
    std::size_t first_matches = 0;
    for (std::size_t i = 0, count = rows.size; i < count; ++i) {
      const std::size_t is_found = partners_[i] != nullptr ? 1 : 0;
      ReferenceRow& partner = *std::array{&none, partners_[i]}[is_found];
      prefetch_to_write(lefts + given);
      prefetch_to_write(rights + given);
      lefts[given] = rows.rows[i];
      rights[given] = partner.row();
      given += is_found | gives_unmatched;
      matched += is_found;
      first_matches += partner.has_matched() ? 0 : 1;
      partner.mark();
    }
    results.rows[left].set_end(lefts + given);
    results.rows[right].set_end(rights + given);
    ledger_[left].matched += matched;
    ledger_[left].unmatched += rows.size - matched;
    ledger_[right].matched += first_matches;
    emitter_.flush_if_full();
  }

  void visit_table(VisitReference visit) override {
    table_.for_each([visit](Key key, ReferenceRow& row) { visit(key, 0, row); });
  }
  void restore_row(Key key, Key /*primary_key*/, ReferenceRow row) override {
    *table_.insert(key).first = row;
  }
  void release_table() override {
    table_.for_each([this](Key /*key*/, ReferenceRow row) { release(row); });
    table_ = {};
  }
  std::size_t table_bytes() const override { return table_.allocated_bytes(); }

  KeyTable<ReferenceRow> table_;
  Buffer<ReferenceRow*> partners_;
};

}  // namespace

std::unique_ptr<Kernel> make_latest_kernel(const Setup& setup) {
  return std::make_unique<LatestKernel>(setup);
}

}  // namespace tenon::join
