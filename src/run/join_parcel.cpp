#include "run/join_parcel.h"

namespace tenon::run {

std::size_t JoinParcel::bar_deletes() {
  std::size_t count = 0;
  for (std::uint8_t& own : flags) {
    if ((own & join::deletes) == 0) continue;
    own = join::null_key | join::null_time;
    ++count;
  }
  return count;
}

void JoinParcel::date_deletes(Time& greatest) {
  auto dated = make_column(times->type);
  flags.resize(batch.rows, 0);
  const ColumnPtr& greatest_of_all = batch.columns[Slots::of(batch).number()];
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const Time time = times->values<Time>()[row];
    if (greatest_of_all) greatest = std::max(greatest, greatest_of_all->values<Time>()[row]);
    std::uint8_t& own = flags[row];
    if ((own & join::null_time) == 0) greatest = std::max(greatest, time);
    dated->append_value((own & join::deletes) != 0 ? greatest : time);
    if ((own & join::deletes) != 0) own &= ~(join::null_time | join::fails_condition);
  }
  times = std::move(dated);
}

std::vector<JoinTurn> reading_order(std::span<const std::unique_ptr<JoinParcel>> parcels) {
  std::vector<JoinTurn> order;
  for (std::uint32_t batch = 0; batch < parcels.size(); ++batch) {
    const std::int64_t* turns = parcels[batch]->turns();
    const auto sorted = static_cast<std::ptrdiff_t>(order.size());
    for (std::uint32_t row = 0; row < parcels[batch]->ids.size(); ++row) {
      order.push_back({(2 * turns[row]) + parcels[batch]->side, batch, row});
    }
    std::ranges::inplace_merge(order, order.begin() + sorted, {}, &JoinTurn::rank);
  }
  return order;
}

}  // namespace tenon::run
