// LATEST where a key has one row at a time: the row stands in the key's slot, so a lookup is one cache miss.

#include "join/families.h"
#include "join/key_table.h"
#include "join/lookup_kernel.h"

namespace tenon::join {
namespace {

class LatestKernel final : public LookupKernel {
 public:
  using LookupKernel::LookupKernel;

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
    for (std::size_t i = 0; i < std::min(rows.size, prefetch_distance); ++i) table_.prefetch(rows.keys[i]);
    Candidate* out = candidates_.room(rows.size);
    for (std::size_t i = 0; i < rows.size; ++i) {
      if (i + prefetch_distance < rows.size) table_.prefetch(rows.keys[i + prefetch_distance]);
      const std::uint8_t flags = rows.flag(i);
      *out++ = {rows.rows[i], flags == 0 ? table_.find(rows.keys[i]) : nullptr, flags, true};
    }
    candidates_.set_end(out);
  }

  void visit_table(VisitReference visit) override {
    table_.for_each([visit](Key key, ReferenceRow& row) { visit(key, 0, row); });
  }
  void restore_row(Key key, Key /*primary_key*/, ReferenceRow row) override {
    *table_.insert(key).first = row;
  }
  void clear_table() override { table_ = {}; }
  std::size_t table_bytes() const override { return table_.allocated_bytes(); }

  KeyTable<ReferenceRow> table_;
};

}  // namespace

std::unique_ptr<Kernel> make_latest_kernel(const Setup& setup) {
  return std::make_unique<LatestKernel>(setup);
}

}  // namespace tenon::join
