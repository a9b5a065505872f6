// Enrichment from a table in which a key may have several rows. With a primary key, a row replaces or deletes
// the one that had it, under whichever key that stood. ALL keeps every row.

#include "join/families.h"
#include "join/key_table.h"
#include "join/pool.h"
#include "join/reference_kernel.h"

namespace tenon::join {
namespace {

struct TableRow {
  Links links;
  Key key = 0;
  Key primary_key = 0;
  ReferenceRow row;
};

class TableKernel final : public ReferenceKernel {
 public:
  using ReferenceKernel::ReferenceKernel;

 private:
  bool replaces_rows() const { return rules_.family != Family::all; }

  void apply(const Arrivals& rows) override {
    for (std::size_t i = 0; i < rows.size; ++i) {
      if (i + prefetch_distance < rows.size) {
        by_key_.prefetch(rows.keys[i + prefetch_distance]);
        if (replaces_rows()) by_primary_key_.prefetch(rows.primary_keys[i + prefetch_distance]);
      }
      const Key primary_key = replaces_rows() ? rows.primary_keys[i] : 0;
      if (replaces_rows()) remove(primary_key);
      const std::uint8_t flags = rows.flag(i);
      if (flags == 0) {
        restore_row(rows.keys[i], primary_key, ReferenceRow(rows.rows[i]));
      } else if ((flags & deletes) == 0) {
        ledger_.settle(right, rows.rows[i], reason_for(flags));
      }
    }
  }

  void remove(Key primary_key) {
    const std::uint32_t* found = by_primary_key_.find(primary_key);
    if (found == nullptr) return;
    const std::uint32_t handle = *found;
    by_primary_key_.erase(primary_key);
    release(rows_[handle].row);
    PoolList& list = *by_key_.find(rows_[handle].key);
    list.remove(rows_, handle);
    if (list.empty()) by_key_.erase(rows_[handle].key);
    rows_.give_back(handle);
  }

  void look_up(const Arrivals& rows) override {
    for (std::size_t i = 0; i < rows.size; ++i) {
      if (i + prefetch_distance < rows.size) by_key_.prefetch(rows.keys[i + prefetch_distance]);
      const PoolList* list = rows.flag(i) == 0 ? by_key_.find(rows.keys[i]) : nullptr;
      if (list == nullptr) {
        candidates_.push_back({rows.rows[i], nullptr, rows.flag(i), true});
        continue;
      }
      std::uint32_t handle = rules_.family == Family::latest ? list->last : list->first;
      while (true) {
        const bool is_last = handle == list->last;
        candidates_.push_back({rows.rows[i], &rows_[handle].row, 0, is_last});
        __builtin_prefetch(&rows_[handle]);
        if (candidates_.size() >= limits::chunk_rows) settle_candidates();
        if (is_last) break;
        handle = rows_[handle].links.next;
      }
    }
  }

  void visit_table(VisitReference visit) override {
    by_key_.for_each([&](Key key, const PoolList& list) {
      for (std::uint32_t handle = list.first; handle != 0; handle = rows_[handle].links.next) {
        visit(key, rows_[handle].primary_key, rows_[handle].row);
      }
    });
  }

  void restore_row(Key key, Key primary_key, ReferenceRow row) override {
    const std::uint32_t handle = rows_.add({{}, key, primary_key, row});
    by_key_.insert(key).first->append(rows_, handle);
    if (replaces_rows()) *by_primary_key_.insert(primary_key).first = handle;
  }

  void release_table() override {
    visit_table([this](Key /*key*/, Key /*primary_key*/, const ReferenceRow& row) { release(row); });
    rows_ = {};
    by_key_ = {};
    by_primary_key_ = {};
  }

  std::size_t table_bytes() const override {
    return rows_.allocated_bytes() + by_key_.allocated_bytes() + by_primary_key_.allocated_bytes();
  }

  Pool<TableRow> rows_;
  KeyTable<PoolList> by_key_;
  KeyTable<std::uint32_t> by_primary_key_;
};

}  // namespace

std::unique_ptr<Kernel> make_table_kernel(const Setup& setup) { return std::make_unique<TableKernel>(setup); }

}  // namespace tenon::join
