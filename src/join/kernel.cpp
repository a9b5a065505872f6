#include "join/kernel.h"

#include "join/families.h"

namespace tenon::join {

void Results::append(Results& more) {
  if (size() == 0) {
    *this = std::move(more);
    return;
  }
  for (const Side side : both_sides) rows[side].append(more.rows[side]);
  windows.append(more.windows);
}

void Results::clear() {
  for (Buffer<RowId>& side : rows) side.clear();
  windows.clear();
}

std::unique_ptr<Kernel> make_kernel(const Setup& setup) {
  const Rules& rules = setup.rules;
  if (!rules.enriches()) {
    if (rules.follows_arrival()) return make_arrival_kernel(setup);
    return make_sharded(setup, rules.is_timed() ? make_pair_kernel : make_keyed_kernel);
  }
  if (rules.has_grace()) return make_grace_kernel(setup);
  if (rules.family == Family::asof) return make_ordered(setup, make_asof_kernel);
  if (rules.family == Family::all || setup.has_primary_key) return make_table_kernel(setup);
  return setup.shards > 1 ? make_ordered(setup, make_latest_kernel) : make_latest_kernel(setup);
}

}  // namespace tenon::join
