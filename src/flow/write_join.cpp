// The joins of two inputs.

#include <fmt/format.h>

#include <array>

#include "flow/pairing.h"
#include "flow/statements.h"
#include "flow/windows.h"
#include "sql/fault.h"

namespace tenon::flow {
namespace {

using Least = Draft::Least;

std::string type_words(const Keep& keep) {
  std::string sides = keep.left_only ? "LEFT " : "";
  if (keep.right_only) sides = keep.left_only ? "FULL " : "RIGHT ";
  return keep.matched ? sides : sides + "ANTI ";
}

std::string shifted(const std::string& time, std::int64_t span_ns) {
  if (span_ns == 0) return time;
  return fmt::format("{} {} {}", time, span_ns < 0 ? '-' : '+', span_text(span_ns < 0 ? -span_ns : span_ns));
}

class JoinWriter {
 public:
  explicit JoinWriter(Draft& draft)
      : draft_(draft),
        settings_(draft.settings),
        tables_{draft.inputs[0].table(), draft.inputs[1].table()},
        conditions_{"(" +
                    draft.typed("condition", sql::Fragment::expression, settings_.condition,
                                "Enter the condition under which two rows belong together.") +
                    ")"} {}

  Pairing write(const Keep& keep) && {
    switch (draft_.node.kind) {
      case NodeKind::interval_join: add_interval(); break;
      case NodeKind::window_join: add_windows(); break;
      case NodeKind::temporal_join: add_as_of(); break;
      case NodeKind::latest_join: method_ = "LATEST "; break;
      case NodeKind::lookup: add_lookup(); break;
      default: method_ = settings_.one_to_one ? "ONE TO ONE " : "";
    }
    pairing_.clauses = {
        fmt::format("{}\n{}{}JOIN {}\n  ON {}{}", tables_[0], type_words(keep), method_, tables_[1],
                    fmt::join(conditions_, "\n AND "),
                    options_.empty() ? "" : fmt::format("\nWITH ({})", fmt::join(options_, ", ")))};
    return std::move(pairing_);
  }

 private:
  Path chosen_time(std::size_t side) {
    return side == 0 ? draft_.time("left_time", settings_.left_time, draft_.inputs[0])
                     : draft_.time("right_time", settings_.right_time, draft_.inputs[1]);
  }
  std::string time_sql(std::size_t side) const { return draft_.inputs[side].sql(pairing_.times[side]); }

  void add_interval() {
    pairing_.times = {chosen_time(0), chosen_time(1)};
    const std::size_t problems = draft_.problems.size();
    const std::int64_t start_ns = draft_.span_ns("start", settings_.start, Least::any);
    const std::int64_t end_ns = draft_.span_ns("end", settings_.end, Least::any);
    if (draft_.problems.size() == problems && end_ns <= start_ns)
      draft_.refuse("end", "The interval must end after it starts.");
    const auto anchor = static_cast<std::size_t>(settings_.anchor);
    pairing_.reach = {anchor, start_ns, end_ns};
    conditions_.push_back(fmt::format("{} BETWEEN {} AND {}", time_sql(1 - anchor),
                                      shifted(time_sql(anchor), start_ns),
                                      shifted(time_sql(anchor), end_ns)));
  }

  void add_windows() {
    const std::optional<sql::WindowSpans> inherited = inherited_windows(draft_);
    const sql::WindowSpans spans = pairing_.windows.emplace(inherited ? *inherited : own_windows(draft_));
    for (std::size_t side = 0; side < tables_.size(); ++side) {
      const Stream& input = draft_.inputs[side];
      const bool keeps_its_own = inherited && input.window;
      if (keeps_its_own && input.window != inherited)
        draft_.refuse("inherit",
                      "The two inputs have different windows. Give them the same, or define new ones here.");
      pairing_.times.push_back(keeps_its_own ? Path{window_start} : chosen_time(side));
      if (!keeps_its_own) tables_[side] = windowed(input, pairing_.times.back(), spans);
    }
    conditions_.push_back(draft_.inputs[0].sql({window_start}) + " = " +
                          draft_.inputs[1].sql({window_start}));
  }

  // The first inequality is the one that names the times.
  void add_as_of() {
    method_ = "ASOF ";
    pairing_.times = {chosen_time(0), chosen_time(1)};
    conditions_.insert(conditions_.begin(), time_sql(0) + " >= " + time_sql(1));
    Pairing::Reach& reach = pairing_.reach.emplace(Pairing::Reach{});
    options_.emplace_back("wait = 'watermark'");
    if (settings_.tolerance.empty()) return;
    const std::int64_t tolerance_ns = draft_.span_ns("tolerance", settings_.tolerance, Least::zero);
    reach.start_ns = -tolerance_ns;
    options_.push_back("tolerance = " + span_text(tolerance_ns));
  }

  void add_lookup() {
    method_ = "LOOKUP ";
    if (!settings_.cache_ttl.empty())
      options_.push_back("cache_ttl = " +
                         span_text(draft_.span_ns("cache_ttl", settings_.cache_ttl, Least::above_zero)));
  }

  Draft& draft_;
  const Settings& settings_;
  std::array<std::string, 2> tables_;
  std::string method_;
  std::vector<std::string> conditions_;
  std::vector<std::string> options_;
  Pairing pairing_;
};

void check_type(Draft& draft) {
  const Keep& keep = draft.settings.keep;
  const NodeKind kind = draft.node.kind;
  if (!keep.matched && !keep.left_only && !keep.right_only)
    draft.refuse("keep", "Choose at least one kind of row to keep.");
  const bool enriches =
      kind == NodeKind::temporal_join || kind == NodeKind::latest_join || kind == NodeKind::lookup;
  if (enriches && keep.right_only) draft.refuse("keep", "This join gives no row of its right input alone.");
  const Stream& right = draft.inputs[1];
  if (kind == NodeKind::keyed_join && !right.primary_key.empty() && !keep.right_only &&
      !draft.settings.one_to_one) {
    draft.warnings.push_back(
        {"condition", fmt::format("{} has a primary key, so only the latest row of each key is "
                                  "joined.",
                                  sql::in_quotes(right.name))});
  }
}

std::vector<Candidate> join_candidates(const Draft& draft, const Pairing& pairing) {
  const Keep& keep = draft.settings.keep;
  const bool has_windows = pairing.windows.has_value();
  std::vector<Candidate> candidates;
  for (const Side side : {Side::left, Side::right}) {
    const bool is_never_there = !keep.matched && !(side == Side::left ? keep.left_only : keep.right_only);
    for (Candidate& candidate : candidates_of(draft.inputs[static_cast<std::size_t>(side)], side)) {
      candidate.is_always_null = candidate.is_removed_by_default = is_never_there;
      if (!has_windows || !is_window_bound(candidate.source.path.front()))
        candidates.push_back(std::move(candidate));
    }
  }
  if (!has_windows) return candidates;
  const Type* time = draft.inputs[0].type_at(pairing.times[0]);
  for (const char* bound : {window_start, window_end})
    candidates.push_back({{Side::own, {bound}},
                          time != nullptr && time->is_timestamp() ? *time : Type::timestamp(),
                          bound,
                          true});
  return candidates;
}

}  // namespace

Pairing pair_two(Draft& draft, const Keep& keep) { return JoinWriter(draft).write(keep); }

std::string write_join(Draft& draft) {
  const Pairing pairing = pair_two(draft, draft.settings.keep);
  check_type(draft);
  return draft.view(
      fmt::format("SELECT {}\nFROM {}", draft.select(join_candidates(draft, pairing)), pairing.clauses[0]));
}

}  // namespace tenon::flow
