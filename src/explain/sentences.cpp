#include "explain/sentences.h"

#include <fmt/core.h>

#include "base/names.h"
#include "run/rows.h"

namespace tenon::explain {
namespace {

using join::Family;

constexpr std::size_t longest_quote = 4096;

std::string condition_text(const JoinView& join) {
  const expr::ExprPtr condition = join.condition();
  return condition ? printable(expr::to_sql(*condition), longest_quote) : "the rest of ON";
}

}  // namespace

struct Narrator::Scene {
  const JoinTrace& trace;
  const JoinView& join;
  std::size_t side;
  const Visit& visit;
  Verdict verdict;
  /// These two are of the nearest row, and are empty if there is none, or it is within reach.
  std::string place;
  std::string missed_by;

  const Visit& nearest() const { return *verdict.nearest->visit; }
  std::string key() const { return shown(trace.keys[visit.key]); }
  /// `3s later`.
  std::string offset() const {
    if (nearest().time == visit.time) return "at the same time";
    return join.gap(visit.time, nearest().time) + (nearest().time > visit.time ? " later" : " earlier");
  }
};

Finding Narrator::about(std::uint32_t row) const {
  const Origin origin = trace_.place_of(row);
  if (origin == 0) return {.place = "a group's result"};
  const run::PartitionReport& partition = report_.partitions[run::partition_of(origin)];
  return {report_.inputs[partition.source].name, fmt::format("{}:{}", partition.name, run::line_of(origin))};
}

Finding Narrator::tell(std::uint32_t row, std::size_t join, std::size_t side, const Visit& visit,
                       Causes& causes) const {
  const JoinTrace& trace = trace_.joins()[join];
  Scene scene{trace, trace.join, side, visit, causes.of(side, visit)};
  Finding finding = about(row);
  const Cause cause = scene.verdict.cause;
  if (scene.verdict.nearest) {
    finding.nearest = place(scene.nearest().row);
    scene.place = printable(finding.nearest, longest_quote);
    const auto [from, to] = causes.reach(side, visit);
    const Time time = scene.nearest().time;
    if (cause != Cause::no_such_key && cause != Cause::null_time && (time < from || time > to)) {
      // A window's end is a tick past its reach.
      const bool ends_open = time > to && trace.join.is(Family::window);
      scene.missed_by = finding.missed_by = trace.join.gap(time, time < from ? from
                                                                 : ends_open ? to + 1
                                                                             : to);
    }
  }
  finding.join = join + 1;
  finding.side = trace.join.sides[side].name;
  finding.outcome = outcome_name(visit);
  finding.reason = cause_name(cause);
  finding.message =
      fmt::format("In {}, {} {}.", trace.join.name(), row == visit.row ? "it" : "its result", clause(scene));
  if (trace.join.lookup != nullptr && (cause == Cause::matched || cause == Cause::no_such_key))
    finding.message += " That is by what the store has now, which an earlier run may not have found.";
  return finding;
}

std::string Narrator::clause(const Scene& scene) const {
  const JoinView& join = scene.join;
  const bool has_nearest = scene.verdict.nearest.has_value();
  switch (scene.verdict.cause) {
    case Cause::matched: return has_nearest ? "matched " + scene.place : "matched";
    case Cause::null_key: return "matches nothing, because its key is NULL";
    case Cause::null_time:
      if (!has_nearest) return "matches nothing, because its time is NULL";
      return fmt::format("has no partner: {} has its key, but its time is NULL", scene.place);
    case Cause::late: {
      const std::string* why = trace_.why_late(scene.visit.row);
      return why != nullptr ? "was late: " + why->substr(why->find(": its time") + 2) : "was late";
    }
    case Cause::duplicate:
      if (has_nearest)
        return fmt::format("has no partner: {} has its key, but a key matches only once", scene.place);
      return fmt::format("is a duplicate: its key {} had matched already, or was waiting on its side",
                         scene.key());
    case Cause::capacity:
      if (has_nearest)
        return fmt::format("has no partner: {} was not kept, as max_capacity was reached", scene.place);
      return "was not kept, as its side had reached max_capacity";
    case Cause::no_such_key: return no_such_key(scene);
    case Cause::partner_late:
      return fmt::format("has no partner: {} would have been one, but came too late", scene.place);
    case Cause::condition_false: {
      if (join.lookup != nullptr && (scene.visit.flags & join::fails_condition) == 0) {
        return fmt::format("has no partner: {} has its key, but {} does not hold", join.others(scene.side),
                           condition_text(join));
      }
      const bool is_partners = has_nearest && (scene.nearest().flags & join::fails_condition) != 0;
      const plan::JoinSide& judged = join.sides[is_partners ? scene.verdict.nearest->side : scene.side];
      if (has_nearest && !is_partners)
        return fmt::format("met {}, but {} does not hold for the two", scene.place, condition_text(join));
      const std::string condition =
          judged.condition ? qualified(judged, judged.condition) : condition_text(join);
      if (is_partners)
        return fmt::format("has no partner: {} has its key, but fails {}", scene.place, condition);
      return "matches nothing, because it fails " + condition;
    }
    case Cause::held:
    case Cause::filtered: return "was still waiting when the run ended";
    default: return out_of_reach(scene);
  }
}

std::string Narrator::no_such_key(const Scene& scene) {
  const JoinView& join = scene.join;
  const KeyText& own = scene.trace.keys[scene.visit.key];
  if (own.empty()) return fmt::format("has no partner: {} has no rows", join.others(scene.side));
  std::string text =
      fmt::format("has no partner: no row of {} has the key {}", join.others(scene.side), scene.key());
  if (is_mangled(own)) return text + ", which looks like a long number that a spreadsheet has rounded";
  if (!scene.verdict.nearest) return text;
  const KeyText& alike = scene.trace.keys[scene.nearest().key];
  return text + fmt::format(". {} has {}, which differs only in {}; to match it, write {}", scene.place,
                            shown(alike), difference(own, alike),
                            mended_condition(join, scene.side, own, scene.verdict.nearest->side, alike));
}

std::string Narrator::out_of_reach(const Scene& scene) {
  const Cause cause = scene.verdict.cause;
  if (scene.missed_by.empty()) {
    if (scene.side == join::left)
      return fmt::format("has no partner: {} has its key, but had not come yet, or was no longer current",
                         scene.place);
    return fmt::format("served no row: {} has its key, but this was not the row that held for it",
                       scene.place);
  }
  const std::string start =
      fmt::format("has no partner: the nearest row of its key, {}, is {}", scene.place, scene.offset());
  if (cause == Cause::other_window) return start + ", in another window";
  if (cause == Cause::outside_tolerance)
    return fmt::format("{}, which is {} past the tolerance", start, scene.missed_by);
  if (scene.join.is(Family::asof)) return start + ", and the join does not look that way";
  return fmt::format("{}, which is {} outside the interval", start, scene.missed_by);
}

}  // namespace tenon::explain
