#include "explain/join_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"

namespace tenon::explain {
namespace {

using join::Family;
using join::left;
using join::right;

std::string type_name(const join::JoinType& type) {
  if (type.first_pair_only) return "LEFT SEMI";
  const std::string sides = type.unmatched[left] ? (type.unmatched[right] ? "FULL" : "LEFT") : "RIGHT";
  if (!type.pairs) return sides + " ANTI";
  return type.unmatched[left] || type.unmatched[right] ? sides : "INNER";
}

std::string_view late_text(join::OnLate policy) {
  switch (policy) {
    case join::OnLate::unmatched: return "match nothing";
    case join::OnLate::match: return "match what is still kept";
    case join::OnLate::drop: return "are dropped";
    default: return "stop the run";
  }
}

std::string_view wait_text(join::Wait wait) {
  return wait == join::Wait::watermark ? "once the watermark proves the answer final"
                                       : "once that is final, or the other side has nothing more for now";
}

class JoinWriter {
 public:
  JoinWriter(const JoinView& join, const std::vector<InputFacts>& inputs) : join_(join), inputs_(inputs) {}

  StepText write() {
    add_keys();
    if (join_.aggregates != nullptr) {
      write_aggregates(*join_.aggregates);
    } else if (join_.lookup != nullptr) {
      write_lookup(*join_.lookup);
    } else {
      write_pairs(join_.pairs->rules);
    }
    for (const plan::JoinSide& side : join_.sides) {
      if (side.condition) add("only", qualified(side, side.condition));
    }
    return std::move(text_);
  }

 private:
  void add(std::string label, std::string detail) {
    text_.details.emplace_back(std::move(label), std::move(detail));
  }
  std::string name(std::size_t side) const { return printable(join_.sides[side].name); }
  std::string time(std::size_t side) const { return qualified(join_.sides[side], join_.sides[side].time); }
  bool has_watermarks() const { return std::ranges::all_of(inputs_, &InputFacts::has_watermark); }
  bool is_endless() const { return std::ranges::any_of(inputs_, &InputFacts::is_endless); }

  std::string shifted_time(std::size_t side, Int128 ticks) const {
    return ticks == 0 ? time(side)
                      : fmt::format("{} {} {}", time(side), ticks < 0 ? '-' : '+',
                                    join_.span(ticks < 0 ? -ticks : ticks));
  }

  void add_keys() {
    std::string keys;
    for (std::size_t part = 0; part < join_.sides[0].key.size(); ++part) {
      keys += part == 0 ? "" : " AND ";
      for (std::size_t side = 0; side < join_.sides.size(); ++side) {
        if (side > 0) keys += join_.sides[0].key[part].nulls_match ? " IS NOT DISTINCT FROM " : " = ";
        keys += join_.key_part(side, part);
      }
    }
    add("key", keys.empty() ? "none: every row meets every row of the other side" : keys);
  }

  void add_condition() {
    if (const expr::ExprPtr condition = join_.condition()) add("and", shown_sql(condition));
  }

  /// `until` says when a row goes, if there are watermarks to say so.
  void keeps(std::size_t side, const std::string& until) {
    const bool has_watermark = join_.sides.size() == 2 ? inputs_[1 - side].has_watermark : has_watermarks();
    add("keeps",
        has_watermark
            ? fmt::format("each row of {} until {}", name(side), until)
            : fmt::format("every row of {} until {} ends, since that has no WATERMARK on the join's time",
                          name(side), join_.others(side)));
    for (std::size_t other = 0; other < inputs_.size(); ++other) {
      if (other != side && inputs_[side].is_endless && inputs_[other].is_endless &&
          !inputs_[other].has_watermark)
        text_.unbounded = "Join on times that have a WATERMARK.";
    }
  }

  void write_aggregates(const plan::AggregateJoin& join) {
    text_.title = fmt::format("{} aggregate join", join.single_sided ? "LEFT" : "FULL");
    add("range", fmt::format("the {} up to each row's time", join_.span(join.length)) +
                     (join.slice ? fmt::format(", in slices of {}", join_.span(*join.slice)) : ""));
    for (std::size_t side = 0; side < join_.sides.size(); ++side)
      keeps(side, "the watermark passes " + shifted_time(side, join.length));
    add("answers",
        fmt::format("each row{} {}", join.single_sided ? " of " + name(0) : "", wait_text(join.wait)));
    add("late rows", std::string(late_text(join.on_late)));
  }

  void write_lookup(const plan::Lookup& lookup) {
    const plan::Asking& asking = lookup.asking;
    text_.title = type_name(lookup.type) + " lookup join";
    add("asks", fmt::format("{}, for up to {} in a question and {} at once", lookup.store.store->description,
                            counted(asking.batch_size, "key"), counted(asking.concurrency, "question")));
    add("fails", fmt::format("after {}, each of up to {}", counted(asking.retries + 1, "attempt"),
                             span_text(asking.timeout_ns)));
    if (asking.retry_on_miss > 0)
      add("misses", fmt::format("are asked for again, {}", counted(asking.retry_on_miss, "time")));
    if (lookup.grace_ns > 0)
      add("misses", "of live rows are asked for again, for " + span_text(lookup.grace_ns));
    add("keeps",
        asking.cached_keys() == 0
            ? "no answer: there is no cache"
            : fmt::format("the answers for the {} used last{}{}", counted(asking.cached_keys(), "key"),
                          asking.caches_misses ? ", misses too" : "",
                          asking.cache_ttl_ns ? ", for " + span_text(*asking.cache_ttl_ns) : ""));
    add_condition();
  }

  void write_pairs(const join::Rules& rules) {
    text_.title = fmt::format("{}{} {} join", type_name(rules.type), rules.one_to_one ? " ONE TO ONE" : "",
                              join_.pairs->kind());
    switch (rules.family) {
      case Family::keyed: write_keyed(rules); break;
      case Family::interval: write_interval(rules.interval); break;
      case Family::window: write_window(rules); break;
      case Family::asof: write_asof(rules.asof); break;
      default: write_table(rules.family);
    }
    add_condition();
    if (rules.max_capacity) add("cap", fmt::format("{} on each side", counted(*rules.max_capacity, "row")));
    if (rules.is_timed()) add("late rows", std::string(late_text(rules.on_late)));
  }

  void write_keyed(const join::Rules& rules) {
    for (const join::Side side : join::both_sides) {
      add("keeps",
          fmt::format("each row of {} until {}{} ends", name(side), rules.one_to_one ? "it matches, or " : "",
                      rules.follows_arrival() ? "every input" : name(join::other(side))));
    }
    const bool grows =
        rules.follows_arrival() ? is_endless() : inputs_[left].is_endless && inputs_[right].is_endless;
    if (grows && !rules.max_capacity)
      text_.unbounded = "Bound it by a time condition, a window or max_capacity.";
    if (!rules.one_to_one) return;
    const std::optional<std::uint64_t> most = rules.one_to_one->max_matched_keys;
    add("keeps",
        most ? fmt::format("the {} that matched last", counted(*most, "key")) : "every key that has matched");
    if (!most && inputs_[left].is_endless && inputs_[right].is_endless && rules.max_capacity)
      text_.unbounded = "Bound it by a time condition or max_matched_keys.";
  }

  void write_interval(const join::Interval& interval) {
    add("time", fmt::format("{} {} {} {} {}", shifted_time(left, interval.lower),
                            interval.lower_open ? "<" : "<=", time(right),
                            interval.upper_open ? "<" : "<=", shifted_time(left, interval.upper)));
    keeps(left, "the watermark passes " + shifted_time(left, interval.upper));
    keeps(right, "the watermark passes " + shifted_time(right, -Int128{interval.lower}));
  }

  void write_window(const join::Rules& rules) {
    add("windows",
        join_.pairs->inherits_windows
            ? "those that both sides carry"
            : fmt::format("{}, by {} and {}", windows_text(rules.windows, join_.sides[left].time->type),
                          time(left), time(right)));
    for (const join::Side side : join::both_sides)
      keeps(side, "the watermark passes the end of its last window");
  }

  void write_asof(const join::Asof& asof) {
    const bool looks_back = asof.direction == join::Direction::back;
    const std::string choice =
        asof.direction == join::Direction::nearest
            ? fmt::format("the {} nearest to {}", time(right), time(left))
            : fmt::format("the {} {} {}{} {}", looks_back ? "greatest" : "least", time(right),
                          looks_back ? '<' : '>', asof.strict ? "" : "=", time(left));
    add("time", choice + (asof.tolerance ? ", within " + join_.span(*asof.tolerance) : ""));
    if (inputs_[left].has_watermark) {
      add("keeps", fmt::format("each version of {} until no row of {} can need it{}", name(right), name(left),
                               asof.tolerance || asof.direction == join::Direction::ahead
                                   ? ""
                                   : "; a key's newest, for good"));
    } else {
      add("keeps", fmt::format("every version of {}, since {} has no WATERMARK on the join's time",
                               name(right), name(left)));
      if (inputs_[left].is_endless && inputs_[right].is_endless && !asof.keep_versions)
        text_.unbounded = fmt::format("Declare a WATERMARK on {}, or set keep_versions.", time(left));
    }
    if (asof.keep_versions)
      add("cap", counted(*asof.keep_versions, "version") + " of each key, for live rows");
    add("answers", fmt::format("each row of {} {}", name(left), wait_text(asof.wait)));
    const bool may_wait_for_ever = asof.direction != join::Direction::back && !asof.tolerance;
    if (inputs_[left].is_endless && inputs_[right].is_endless && asof.wait == join::Wait::watermark) {
      if (may_wait_for_ever)
        text_.unbounded = "A row whose key has no later version waits for ever: set a tolerance.";
      if (!inputs_[right].has_watermark)
        text_.unbounded = fmt::format("Declare a WATERMARK on {}.", time(right));
    }
  }

  void write_table(Family family) {
    const bool has_primary_key = !join_.sides[right].primary_key.empty();
    add("keeps", family == Family::all ? fmt::format("every row of {}", name(right))
                                       : fmt::format("the current row of {} for each {}", name(right),
                                                     has_primary_key ? "primary key" : "key"));
    add("answers", fmt::format("each row of {} at once, when the stored rows of {} are loaded", name(left),
                               name(right)));
    if (family == Family::all && inputs_[right].is_endless)
      text_.unbounded = "A LATEST join would keep one row for each key.";
  }

  const JoinView& join_;
  const std::vector<InputFacts>& inputs_;
  StepText text_;
};

}  // namespace

StepText describe(const JoinView& join, const std::vector<InputFacts>& inputs) {
  return JoinWriter(join, inputs).write();
}

std::string windows_text(const join::Windows& windows, const Type& time_type) {
  const auto span = [&time_type](Time ticks) { return span_text(Int128{ticks} * time_type.tick_ns()); };
  std::string text = windows.size == windows.slide
                         ? "tumbling, of " + span(windows.size)
                         : fmt::format("of {}, every {}", span(windows.size), span(windows.slide));
  return windows.offset == 0 ? text : text + ", offset by " + span(windows.offset);
}

}  // namespace tenon::explain
