#include "join/versions.h"

#include <algorithm>

#include "base/ordered_bits.h"

namespace tenon::join {

Time gap_between(const Asof& rules, Time earlier, Time later) {
  if (earlier == later) return 0;
  if (rules.real_times) return ordered_bits(from_ordered_bits(later) - from_ordered_bits(earlier));
  return saturate(Int128{later} - earlier);
}

bool has_expired(const Asof& rules, Time time, Time needed_from) {
  if (time >= needed_from) return false;
  if (rules.direction == Direction::ahead || (rules.tolerance && needed_from == end_of_time)) return true;
  return rules.tolerance && gap_between(rules, time, needed_from) > *rules.tolerance;
}

void Versions::clear() {
  constexpr std::size_t kept_capacity = 16;
  if (versions_.capacity() > kept_capacity) versions_ = {};
  versions_.clear();
  settled_ = 0;
}

void Versions::settle(Release release) {
  if (settled_ == versions_.size()) return;
  // Of one time, the late ones came last, even if they were added first.
  const auto order = [](const Version& version) { return std::pair(version.time, version.is_late); };
  const auto added = versions_.begin() + static_cast<std::ptrdiff_t>(settled_);
  if (!std::ranges::is_sorted(added, versions_.end(), {}, order))
    std::ranges::stable_sort(added, versions_.end(), {}, order);
  auto changed = added;
  if (settled_ > 0 && added[-1].time >= added->time) {
    changed = std::ranges::lower_bound(versions_.begin(), added, added->time, {}, &Version::time);
    std::ranges::inplace_merge(changed, added, versions_.end(), {}, order);
  }
  // The last to come stands. A late one does not serve every left row, so it replaces nothing.
  auto kept = changed;
  for (auto next = changed; next != versions_.end(); ++next) {
    if (kept != changed && kept[-1].time == next->time && !next->is_late) release(*--kept);
    *kept++ = *next;
  }
  versions_.erase(kept, versions_.end());
  settled_ = versions_.size();
}

// Left rows come roughly in time order, so the search starts where the last one ended, in steps that double.
std::size_t Versions::count_until(Time time) {
  std::size_t low = std::min(last_count_, versions_.size());
  std::size_t high = low;
  for (std::size_t step = 1; low > 0 && versions_[low - 1].time > time; step *= 2) {
    high = low - 1;
    low -= std::min(step, low);
  }
  for (std::size_t step = 1; high < versions_.size() && versions_[high].time <= time; step *= 2) {
    low = high + 1;
    high = std::min(high + step, versions_.size());
  }
  const std::span<Version> between = all().subspan(low, high - low);
  return last_count_ =
             low + static_cast<std::size_t>(std::ranges::upper_bound(between, time, {}, &Version::time) -
                                            between.begin());
}

Version* Versions::look_back(Time time) {
  std::size_t count = count_until(time);
  while (count > 0 && versions_[count - 1].serves_from > time) --count;
  return count == 0 ? nullptr : &versions_[count - 1];
}

Version* Versions::look_ahead(Time time, bool strict) {
  const std::span<Version> later = all().subspan(count_until(strict ? time : time - 1));
  const auto next = std::ranges::find(later, false, &Version::is_late);
  return next == later.end() ? nullptr : &*next;
}

Choice Versions::choose(const Asof& rules, Time time) {
  Version* best = rules.direction == Direction::ahead ? nullptr : look_back(time);
  Time gap = best != nullptr ? gap_between(rules, best->time, time) : end_of_time;
  if (Version* ahead = rules.direction == Direction::back ? nullptr : look_ahead(time, rules.strict)) {
    const Time gap_ahead = gap_between(rules, time, ahead->time);
    if (gap_ahead < gap) {
      best = ahead;
      gap = gap_ahead;
    }
  }
  const Time tolerance = rules.tolerance.value_or(end_of_time);
  const Time reach = rules.direction == Direction::back ? 0 : std::min(gap, tolerance);
  return {best, gap <= tolerance, reach == end_of_time ? never_proved : shifted(time, reach)};
}

Version* Versions::find(Time time, RowId row) {
  const auto same_time = std::ranges::equal_range(versions_, time, {}, &Version::time);
  const auto found = std::ranges::find(same_time, row, &Version::row);
  return found == same_time.end() ? nullptr : &*found;
}

void Versions::trim(const Asof& rules, Time needed_from, Release release) {
  auto first_needed = versions_.begin();
  if (const Version* in_force = look_back(needed_from)) first_needed += in_force - versions_.data();
  while (first_needed != versions_.end() && has_expired(rules, first_needed->time, needed_from))
    ++first_needed;
  std::for_each(versions_.begin(), first_needed, release);
  versions_.erase(versions_.begin(), first_needed);
  settled_ = versions_.size();
}

void Versions::keep_newest(std::size_t count, FunctionRef<bool(const Version&)> is_needed, Release release) {
  // A late version and the one whose time it shares count as one.
  auto newest = versions_.end();
  for (; count > 0 && newest != versions_.begin(); --count) {
    newest = std::ranges::lower_bound(versions_.begin(), newest, newest[-1].time, {}, &Version::time);
  }
  const auto kept = std::remove_if(versions_.begin(), newest, [&](const Version& version) {
    if (is_needed(version)) return false;
    release(version);
    return true;
  });
  versions_.erase(kept, newest);
  settled_ = versions_.size();
}

}  // namespace tenon::join
