#include "explain/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/names.h"

namespace tenon::explain {
namespace {

using join::Family;
using Sample = Survey::Sample;
using Warning = std::optional<std::string>;

/// Each side's first rows are all looked at, and after them a few. The stride is a prime, which no pattern in
/// the keys is likely to share.
constexpr std::uint64_t dense_rows = 20'000;
constexpr std::uint64_t stride = 251;
constexpr std::size_t most_keys = 100'000;
constexpr std::size_t times_per_key = 16;

/// Compares the first side of a join with one other.
class Review {
 public:
  Review(const Sample& sample, const run::JoinReport& ledger, std::size_t other)
      : sample_(sample), join_(sample.join), ledger_(ledger), other_(other) {
    for (std::uint32_t key = 0; key < sample.keys.size(); ++key) {
      if (sample.find(0, key) != nullptr && sample.find(other, key) != nullptr) shared_.push_back(key);
    }
  }

  void add_to(std::vector<std::string>& warnings) const {
    const auto add = [&](const Warning& warning) {
      if (warning) warnings.push_back(fmt::format("in {}, {}", join_.name(), *warning));
    };
    if (join_.lookup != nullptr)
      return add(counts(0).rows > 0 && counts(other_).rows == 0 ? no_hits() : mangled_keys(0));
    if (const Warning empty = empty_side()) return add(empty);
    const Warning alike = look_alikes();
    if (counts(0).matched == 0 && counts(other_).matched == 0) {
      add("nothing matched" + (alike ? ": " + *alike : likely_cause()));
    } else if (alike) {
      add("some rows are unmatched though " + *alike);
    }
    for (const std::size_t side : {std::size_t{0}, other_}) add(mangled_keys(side));
    add(dominant_key());
  }

 private:
  const join::Counts& counts(std::size_t side) const { return ledger_.sides[side].counts; }
  std::string name(std::size_t side) const { return printable(join_.sides[side].name); }

  std::vector<std::uint32_t> keys_of(std::size_t side) const {
    std::vector<std::uint32_t> keys;
    for (std::uint32_t key = 0; key < sample_.keys.size(); ++key) {
      if (sample_.find(side, key) != nullptr) keys.push_back(key);
    }
    return keys;
  }

  Warning empty_side() const {
    if (counts(0).rows > 0 && counts(other_).rows > 0) return std::nullopt;
    const std::size_t side = counts(other_).rows == 0 ? other_ : 0;
    const bool is_table = side != 0 && join_.pairs != nullptr && join_.pairs->rules.enriches();
    return fmt::format("{}{} has no rows, so nothing could match it.", is_table ? "the reference table " : "",
                       name(side));
  }

  // Of a store only the rows that were found are known.
  Warning no_hits() const {
    const std::vector<std::uint32_t> asked = keys_of(0);
    if (asked.empty()) return "nothing matched" + likely_cause();
    return fmt::format("nothing matched: {} has none of the keys of {}, such as {}.", name(other_), name(0),
                       shown(sample_.keys[asked[0]]));
  }

  Warning look_alikes() const {
    if (counts(0).unmatched == 0) return std::nullopt;
    std::unordered_map<std::string, std::uint32_t> theirs;
    for (const std::uint32_t key : keys_of(other_)) theirs.emplace(likeness(sample_.keys[key]), key);
    for (const std::uint32_t key : keys_of(0)) {
      if (sample_.find(other_, key) != nullptr) continue;
      const auto alike = theirs.find(likeness(sample_.keys[key]));
      if (alike == theirs.end()) continue;
      const KeyText& a = sample_.keys[key];
      const KeyText& b = sample_.keys[alike->second];
      if (a == b) continue;
      return fmt::format("keys differ only in {}, as {} of {} and {} of {} do. To match them, write {}",
                         difference(a, b), shown(a), name(0), shown(b), name(other_),
                         mended_condition(join_, 0, a, other_, b));
    }
    return std::nullopt;
  }

  std::string likely_cause() const {
    for (const std::size_t side : {std::size_t{0}, other_}) {
      if (sample_.null_keys[side] == counts(side).rows)
        return fmt::format(": every key of {} is NULL.", name(side));
    }
    if (const std::optional<Int128> hours = offset_hours()) {
      return fmt::format(": the times of {} are {} {} those of {} with the same key. Is a time_zone missing?",
                         name(other_),
                         counted(static_cast<std::uint64_t>(*hours < 0 ? -*hours : *hours), "hour"),
                         *hours < 0 ? "behind" : "ahead of", name(0));
    }
    if (!shared_.empty()) return ", though the two have keys in common. tenon why says what is in the way.";
    const std::vector<std::uint32_t> own = keys_of(0);
    const std::vector<std::uint32_t> theirs = keys_of(other_);
    if (own.empty() || theirs.empty()) return ".";
    return fmt::format(": {} has keys such as {}, and {} such as {}.", name(0), shown(sample_.keys[own[0]]),
                       name(other_), shown(sample_.keys[theirs[0]]));
  }

  /// The gaps, of the other side's time less the first's, that the join lets match.
  std::optional<std::pair<Int128, Int128>> allowed_gaps() const {
    if (!join_.is_timed() || !join_.sides[0].time->type.is_timestamp()) return std::nullopt;
    if (join_.aggregates != nullptr) return {{-join_.aggregates->length, join_.aggregates->length}};
    const join::Rules& rules = join_.pairs->rules;
    if (rules.family == Family::interval) return {{rules.interval.lower, rules.interval.upper}};
    const Time half_hour = ns_per_hour / 2 / join_.sides[0].time->type.tick_ns();
    const Time most =
        rules.family == Family::window ? rules.windows.size : rules.asof.tolerance.value_or(half_hour);
    return {{-most, most}};
  }

  // Each key votes for the shifts by whole hours that would bring two of its rows together.
  std::optional<Int128> offset_hours() const {
    constexpr int most_hours = 14;
    constexpr std::size_t most_voters = 500;
    const auto allowed = allowed_gaps();
    if (!allowed || shared_.empty()) return std::nullopt;
    const Int128 hour = ns_per_hour / join_.sides[0].time->type.tick_ns();
    const std::span voters = std::span(shared_).first(std::min(shared_.size(), most_voters));
    std::optional<Int128> best;
    std::ptrdiff_t best_votes = std::ssize(voters) / 2;
    for (int size = 1; size <= most_hours; ++size) {
      for (const Int128 hours : {size, -size}) {
        const auto votes = std::ranges::count_if(voters, [&](std::uint32_t key) {
          return std::ranges::any_of(sample_.find(0, key)->times, [&](Time own) {
            return std::ranges::any_of(sample_.find(other_, key)->times, [&](Time theirs) {
              const Int128 gap = Int128{theirs} - own - (hours * hour);
              return gap >= allowed->first && gap <= allowed->second;
            });
          });
        });
        if (votes > best_votes) std::tie(best, best_votes) = std::pair(hours, votes);
      }
    }
    return best;
  }

  Warning mangled_keys(std::size_t side) const {
    if (side == 0 && other_ > 1) return std::nullopt;
    for (const std::uint32_t key : keys_of(side)) {
      if (!is_mangled(sample_.keys[key])) continue;
      return fmt::format(
          "{} has keys such as {}, which look like long numbers that a spreadsheet has rounded. Their "
          "digits are lost: export that column again, as text.",
          name(side), shown(sample_.keys[key]));
    }
    return std::nullopt;
  }

  // Only where rows multiply: a reference row that serves most events is nothing odd.
  Warning dominant_key() const {
    constexpr std::uint64_t fewest_results = 100;
    if (join_.pairs == nullptr || join_.sides[0].key.empty() ||
        ledger_.emitted < std::max(fewest_results, counts(0).rows + counts(other_).rows))
      return std::nullopt;
    const auto pairs = [this](std::uint32_t key) {
      return static_cast<double>(sample_.find(0, key)->rows) *
             static_cast<double>(sample_.find(other_, key)->rows);
    };
    const auto top = std::ranges::max_element(shared_, {}, pairs);
    double all = 0;
    for (const std::uint32_t key : shared_) all += pairs(key);
    if (join_.is(Family::keyed)) all = std::max(all, static_cast<double>(ledger_.emitted));
    if (top == shared_.end() || 2 * pairs(*top) <= all) return std::nullopt;
    return fmt::format(
        "the key {} makes about {:.0f}% of the {}, since each of its rows pairs with many. If it "
        "stands for no value, name it in the option nulls.",
        shown(sample_.keys[*top]), 100 * pairs(*top) / all, counted(ledger_.emitted, "result"));
  }

  const Sample& sample_;
  const JoinView& join_;
  const run::JoinReport& ledger_;
  std::size_t other_;
  std::vector<std::uint32_t> shared_;
};

}  // namespace

Survey::Survey(const plan::Plan& plan) {
  for (const JoinView& join : joins_of(plan)) {
    Sample& sample = samples_.emplace_back(Sample{join, KeyBook(join)});
    sample.sightings.resize(join.sides.size());
    sample.null_keys = sample.rows = std::vector<std::uint64_t>(join.sides.size());
  }
}

void Survey::arrived(const run::JoinArrivals& arrivals) {
  Sample& sample = samples_[arrivals.join];
  const join::Arrivals& rows = arrivals.rows;
  for (std::size_t i = 0; rows.flags != nullptr && i < rows.size; ++i)
    sample.null_keys[arrivals.side] += (rows.flags[i] & join::null_key) != 0 ? 1 : 0;

  const std::uint64_t first =
      std::exchange(sample.rows[arrivals.side], sample.rows[arrivals.side] + rows.size);
  std::vector<Sighting>& sightings = sample.sightings[arrivals.side];
  for (std::uint64_t row = first; row < first + rows.size;
       row += row < dense_rows ? 1 : stride - (row % stride)) {
    const std::size_t i = row - first;
    const bool is_dense = row < dense_rows;
    if ((!is_dense && row % stride != 0) || (rows.flag(i) & (join::null_key | join::deletes)) != 0) continue;
    const std::uint32_t key = sample.keys.number(arrivals.key, i, is_dense || sample.keys.size() < most_keys);
    if (key == KeyBook::none) continue;
    if (key >= sightings.size()) sightings.resize(key + 1);
    sightings[key].rows += is_dense ? 1 : stride;
    if (rows.times != nullptr && (rows.flag(i) & join::null_time) == 0 &&
        sightings[key].times.size() < times_per_key)
      sightings[key].times.push_back(rows.times[i]);
  }
}

std::vector<std::string> Survey::warnings(const run::Report& report) const {
  std::vector<std::string> warnings;
  for (const run::JoinReport& ledger : report.joins) {
    for (std::size_t other = 1; other < ledger.sides.size(); ++other)
      Review(samples_[ledger.number], ledger, other).add_to(warnings);
  }
  for (const run::GroupReport& group : report.groups) {
    if (group.null_time == 0) continue;
    warnings.push_back(fmt::format(
        "{} came to a windowed GROUP BY with no time, and so counted in no window. If rows have their "
        "times in different columns, group by a coalesce of those.",
        counted(group.null_time, "row")));
  }
  for (const run::InputReport& input : report.inputs) {
    if (!input.saving_delay_ns) continue;
    warnings.push_back(
        fmt::format("rows were late behind the watermark of {}. A WATERMARK delay of {} on it would "
                    "have saved them all.",
                    printable(input.name), span_text(*input.saving_delay_ns)));
  }
  return warnings;
}

}  // namespace tenon::explain
