#include "explain/causes.h"

#include <algorithm>
#include <numeric>

#include "base/ordered_bits.h"
#include "join/time_rule.h"

namespace tenon::explain {
namespace {

using join::Family;
using join::Reason;

bool has(const Visit& visit, join::RowFlag flag) { return (visit.flags & flag) != 0; }
Time sort_time(const Visit* visit) { return has(*visit, join::null_time) ? start_of_time : visit->time; }

std::pair<Time, Time> asof_reach(const join::Asof& asof, std::size_t side, Time time) {
  const auto moved = [&](int sign) {
    if (!asof.tolerance) return sign < 0 ? start_of_time + 1 : end_of_time;
    if (!asof.real_times) return shifted(time, sign * *asof.tolerance);
    return ordered_bits(from_ordered_bits(time) + (sign * from_ordered_bits(*asof.tolerance)));
  };
  if (asof.direction == join::Direction::nearest) return {moved(-1), moved(1)};
  const Time step = asof.strict ? 1 : 0;
  const bool looks_back = (asof.direction == join::Direction::back) == (side == join::left);
  return looks_back ? std::pair(moved(-1), time - step) : std::pair(time + step, moved(1));
}

}  // namespace

std::string_view cause_name(Cause cause) {
  constexpr auto names = std::to_array<std::string_view>(
      {"matched", "filtered", "null_key", "null_time", "late", "duplicate", "capacity", "no_such_key",
       "outside_interval", "other_window", "no_version_yet", "outside_tolerance", "condition_false",
       "partner_late", "held"});
  return names[static_cast<std::size_t>(cause)];
}

std::string_view outcome_name(const Visit& visit) {
  if (!visit.is_decided) return "held";
  switch (visit.reason) {
    case Reason::matched: return "matched";
    case Reason::late: return "late";
    case Reason::duplicate: return "duplicate";
    default: return "unmatched";
  }
}

Causes::Causes(const JoinTrace& trace) : trace_(trace), join_(trace.join) {
  for (const std::deque<Visit>& visits : trace.visits) {
    std::vector<const Visit*>& sorted = sorted_.emplace_back();
    std::vector<std::uint32_t>& starts = starts_.emplace_back(trace.keys.size() + 1);
    for (const Visit& visit : visits) {
      if (has(visit, join::null_key) || has(visit, join::deletes)) continue;
      sorted.push_back(&visit);
      ++starts[visit.key + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::ranges::stable_sort(sorted, {},
                             [](const Visit* visit) { return std::pair(visit->key, sort_time(visit)); });
  }
}

Causes::Rows Causes::rows_of(std::size_t side, std::uint32_t key) const {
  return Rows(sorted_[side]).subspan(starts_[side][key], starts_[side][key + 1] - starts_[side][key]);
}

std::pair<Time, Time> Causes::reach(std::size_t side, const Visit& visit) const {
  const Time time = visit.time;
  if (!join_.is_timed()) return {0, 0};
  if (const plan::AggregateJoin* aggregates = join_.aggregates) {
    const Time slice = aggregates->slice.value_or(1);
    if (side == 0 || !aggregates->single_sided)
      return {floor_div(shifted(time, -aggregates->length), slice) * slice, time};
    return {time, shifted((floor_div(time, slice) * slice) + slice - 1, aggregates->length)};
  }
  const join::Rules& rules = join_.pairs->rules;
  if (rules.family == Family::asof) return asof_reach(rules.asof, side, time);
  const join::TimeRule rule(rules);
  const join::Extent own = rule.extent(time, start_of_time);
  if (rules.family == Family::window)
    return {rules.windows.start(own.first), rules.windows.end(own.last) - 1};
  const join::Extent partners = rule.partners(static_cast<join::Side>(side), own);
  return {partners.first, partners.last};
}

Verdict Causes::of(std::size_t side, const Visit& visit) {
  std::optional<Neighbour> partner;
  if (visit.partner != Visit::none) partner = {1 - side, &trace_.visits[1 - side][visit.partner]};
  if (!visit.is_decided) return {Cause::held};
  switch (visit.reason) {
    case Reason::matched: return {Cause::matched, partner};
    case Reason::late: return {Cause::late};
    case Reason::null_key: return {Cause::null_key};
    case Reason::null_time: return {Cause::null_time};
    case Reason::condition_false: return {Cause::condition_false, partner};
    case Reason::outside_tolerance: return {Cause::outside_tolerance, partner};
    case Reason::duplicate: return {Cause::duplicate};
    case Reason::capacity: return {Cause::capacity};
    case Reason::no_partner:
    case Reason::no_version_yet: break;
  }
  return visit.was_refused ? Verdict{Cause::condition_false, partner} : without_partner(side, visit);
}

Verdict Causes::without_partner(std::size_t side, const Visit& visit) {
  const bool is_seen_only_by_first =
      join_.aggregates != nullptr && join_.aggregates->single_sided && side != 0;
  const auto [from, to] = reach(side, visit);
  const auto distance = [least = Int128{from}, greatest = Int128{to}](const Verdict& verdict) {
    const Int128 time = sort_time(verdict.nearest->visit);
    return std::max({least - time, time - greatest, Int128{0}});
  };
  std::optional<Verdict> best;
  for (std::size_t other = 0; other < (is_seen_only_by_first ? 1 : sorted_.size()); ++other) {
    const Rows rows = rows_of(other, visit.key);
    if (other == side || rows.empty()) continue;
    const Verdict verdict = among(side, visit, other, rows);
    if (!best || distance(verdict) < distance(*best)) best = verdict;
  }
  return best ? *best : Verdict{Cause::no_such_key, look_alike(side, visit)};
}

Verdict Causes::among(std::size_t side, const Visit& visit, std::size_t other, Rows rows) const {
  if (has(*rows.back(), join::null_time)) return {Cause::null_time, Neighbour{other, rows.back()}};
  rows = {std::ranges::upper_bound(rows, start_of_time, {}, sort_time), rows.end()};
  const auto [from, to] = reach(side, visit);
  const auto first = std::ranges::lower_bound(rows, from, {}, sort_time);
  const auto end = std::ranges::upper_bound(rows, to, {}, sort_time);
  if (first < end) {
    const Visit& nearest =
        **std::clamp(std::ranges::lower_bound(rows, visit.time, {}, sort_time), first, end - 1);
    return {why_not_in_reach(side, nearest), Neighbour{other, &nearest}};
  }
  const Visit* before = first != rows.begin() ? first[-1] : nullptr;
  const Visit* after = end != rows.end() ? *end : nullptr;
  const Visit* nearest = before != nullptr ? before : after;
  if (before != nullptr && after != nullptr) {
    // An ASOF join looks only one way, however near a row is on the other side.
    const bool is_one_way =
        join_.is(Family::asof) && join_.pairs->rules.asof.direction != join::Direction::nearest;
    const bool prefers_after =
        is_one_way ? from >= visit.time : Int128{after->time} - to < Int128{from} - before->time;
    if (prefers_after) nearest = after;
  }
  return {why_out_of_reach(side, visit, *nearest), Neighbour{other, nearest}};
}

Cause Causes::why_out_of_reach(std::size_t side, const Visit& visit, const Visit& nearest) const {
  if (join_.is(Family::window)) return Cause::other_window;
  if (!join_.is(Family::asof)) return Cause::outside_interval;
  join::Asof unbounded = join_.pairs->rules.asof;
  unbounded.tolerance.reset();
  const auto [from, to] = asof_reach(unbounded, side, visit.time);
  if (nearest.time >= from && nearest.time <= to) return Cause::outside_tolerance;
  return side == join::left ? Cause::no_version_yet : Cause::outside_interval;
}

// The two could have matched by key and time.
Cause Causes::why_not_in_reach(std::size_t side, const Visit& neighbour) const {
  if (neighbour.reason == Reason::late) return Cause::partner_late;
  if (has(neighbour, join::fails_condition)) return Cause::condition_false;
  if (join_.pairs == nullptr) return Cause::partner_late;
  const join::Rules& rules = join_.pairs->rules;
  if (rules.enriches()) return side == join::left ? Cause::no_version_yet : Cause::outside_interval;
  if (neighbour.reason == Reason::capacity) return Cause::capacity;
  if (rules.one_to_one) return Cause::duplicate;
  return rules.max_capacity ? Cause::capacity : Cause::partner_late;
}

std::optional<Neighbour> Causes::look_alike(std::size_t side, const Visit& visit) {
  for (std::size_t key = keys_by_likeness_.size(); key < trace_.keys.size(); ++key)
    keys_by_likeness_.emplace(likeness(trace_.keys[key]), key);
  const auto [first, end] = keys_by_likeness_.equal_range(likeness(trace_.keys[visit.key]));
  for (auto alike = first; alike != end; ++alike) {
    for (std::size_t other = 0; other < sorted_.size() && alike->second != visit.key; ++other) {
      const Rows rows = rows_of(other, alike->second);
      if (other != side && !rows.empty()) return Neighbour{other, rows.front()};
    }
  }
  return std::nullopt;
}

}  // namespace tenon::explain
