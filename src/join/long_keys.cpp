#include "join/long_keys.h"

#include <array>

namespace tenon::join {
namespace {

/// So few keys stay in the cache by themselves.
constexpr std::size_t most_cached_keys = 256;
/// A key is tidied this often in one length, not once for each of its rows.
constexpr Time tidyings_per_length = 4;

}  // namespace

LongKeys::Number LongKeys::find_or_add(Key key) {
  const auto [number, is_new] = numbers_.insert(key);
  if (!is_new) return *number;
  if (free_numbers_.empty()) {
    free_numbers_.push_back(records_.size());
    records_.emplace_back();
    series_.resize(records_.size() * tapes_.size());
  }
  *number = free_numbers_.back();
  free_numbers_.pop_back();
  records_[*number].key = key;
  return *number;
}

void LongKeys::insert(Number key, std::size_t branch, const Series::Entry& entry) {
  series(key)[branch].insert(entry, tapes_[branch]);
  ++entries_;
  if (folds_ && !entry.is_partial()) {
    remind(key, entry.time);
  } else if (records_[key].due == end_of_time) {
    remind(key, expiry(entry.time));
  } else {
    // Only a row that is far out of order brings the time forward.
    remind(key, shifted(expiry(entry.time), rules_.length / tidyings_per_length));
  }
}

void LongKeys::remind(Number key, Time due) {
  if (due >= records_[key].due) return;
  records_[key].due = due;
  reminders_.add({due, key});
}

void LongKeys::prefetch(std::span<const Number> keys) {
  if (records_.size() <= most_cached_keys) return;
  for (const Number key : keys) __builtin_prefetch(&records_[key]);
  for (int depth = 0; depth < Series::depths; ++depth) {
    for (const Number key : keys) {
      for (const Series& one : series(key)) one.prefetch(depth);
    }
  }
}

void LongKeys::release(Time floor, VisitEntry on_drop) {
  std::array<Number, 64> keys;
  for (std::span<const Reminder> due = reminders_.take_before(floor); !due.empty();) {
    const std::span some = due.first(std::min(due.size(), keys.size()));
    due = due.subspan(some.size());
    std::ranges::transform(some, keys.begin(), &Reminder::key);
    prefetch(std::span(keys).first(some.size()));
    for (const auto& [time, key] : some) {
      // An earlier reminder may have replaced this one.
      if (records_[key].due != time) continue;
      records_[key].due = end_of_time;
      remind(key, tidy(key, floor, on_drop));
      if (records_[key].due != end_of_time) continue;
      numbers_.erase(records_[key].key);
      free_numbers_.push_back(key);
    }
  }
}

Time LongKeys::tidy(Number key, Time floor, VisitEntry on_drop) {
  const Time start = rules_.slices.range_start(floor, rules_.length);
  Time oldest = end_of_time;
  Time newest = start_of_time;
  Time unfolded = end_of_time;
  for (std::size_t branch = 0; branch < tapes_.size(); ++branch) {
    Series& one = series(key)[branch];
    if (one.empty()) continue;
    entries_ -= one.size();
    one.drop_before(start, tapes_[branch], [&](const Series::Entry& entry) { on_drop(branch, entry); });
    if (one.empty()) continue;
    if (folds_) {
      one.fold_before(floor, tapes_[branch]);
      unfolded = std::min(unfolded, one.first_unfolded_time());
    }
    entries_ += one.size();
    oldest = std::min(oldest, one.entries().front().time);
    newest = std::max(newest, one.entries().back().time);
  }
  if (oldest == end_of_time) return end_of_time;
  return std::min({shifted(expiry(oldest), rules_.length / tidyings_per_length), expiry(newest), unfolded});
}

void LongKeys::visit(FunctionRef<void(Key, std::size_t, std::span<Series::Entry>)> visit) {
  for (Number key = 0; key < records_.size(); ++key) {
    for (std::size_t branch = 0; branch < tapes_.size(); ++branch) {
      visit(records_[key].key, branch, series(key)[branch].entries());
    }
  }
}

std::size_t LongKeys::allocated_bytes() const {
  // The series are not walked: their vectors are taken to be half full, with a partial for each slot.
  std::size_t entries = 2 * entries_;
  for (const FoldTape& tape : tapes_) entries += tape.slots();
  return (records_.capacity() * sizeof(Record)) + (series_.capacity() * sizeof(Series)) +
         numbers_.allocated_bytes() + reminders_.allocated_bytes() + (entries * sizeof(Series::Entry));
}

}  // namespace tenon::join
