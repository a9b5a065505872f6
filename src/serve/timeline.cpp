#include "serve/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/names.h"
#include "data/text.h"
#include "flow/pairing.h"
#include "serve/answers.h"
#include "serve/refusal.h"
#include "serve/samples.h"

namespace tenon::serve {
namespace {

constexpr std::size_t sampled_rows = 2000;
constexpr std::size_t most_pairs = 200'000;
/// The first lane shows its earliest rows. The others show their partners, and their own rows of that time.
constexpr std::size_t earliest_rows = 12;
constexpr std::size_t most_shown = 30;

[[noreturn]] void refuse(const std::string& message) { throw Refusal(Refusal::Status::unusable, message); }

double in_ms(Int128 span_ns) { return static_cast<double>(span_ns) / ns_per_ms; }

struct Lane {
  /// For each row of the sample.
  std::vector<std::optional<double>> times_ms;
  std::vector<std::size_t> partners;
  /// A column for each part, if the join's key could be had.
  std::vector<ColumnPtr> key;
  /// With the first lane: that lane's row, and its own.
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  /// In the order of their times.
  std::vector<std::size_t> shown;

  void sort_shown() {
    std::ranges::sort(shown, {},
                      [this](std::size_t row) { return std::tuple(!times_ms[row], times_ms[row], row); });
  }
  std::size_t place_of(std::size_t row) const {
    return static_cast<std::size_t>(std::ranges::find(shown, row) - shown.begin());
  }
  bool shows(std::size_t row) const { return place_of(row) < shown.size(); }
};

class Timeline {
 public:
  Timeline(const Bench& bench, std::vector<flow::Stream> inputs, flow::Pairing pairing, const Taps& taps)
      : bench_(bench), inputs_(std::move(inputs)), pairing_(std::move(pairing)), lanes_(inputs_.size()) {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      const Tap& tap = *taps.at(inputs_[lane].name);
      samples_.add(tap.schema(), tap.rows(), inputs_[lane].primary_key);
      declarations_ += fmt::format("CREATE STREAM IF NOT EXISTS {} WITH (sample = {});\n",
                                   sql::spell_name(inputs_[lane].name), lane);
      open_lane(lane);
    }
    for (std::size_t lane = 1; lane < lanes_.size(); ++lane) pair_with_first(lane);
  }

  Json json() const {
    Json answer = {
        {"lanes", Json::array()}, {"pairs", Json::array()}, {"reach", nullptr}, {"windows", nullptr}};
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      answer["lanes"].push_back(lane_json(lane));
      for (const auto& [row, partner] : lanes_[lane].pairs) {
        if (lanes_[0].shows(row) && lanes_[lane].shows(partner))
          answer["pairs"].push_back({{"row", lanes_[0].place_of(row)},
                                     {"lane", lane},
                                     {"partner", lanes_[lane].place_of(partner)}});
      }
    }
    if (const auto& reach = pairing_.reach) {
      answer["reach"] = {{"lane", reach->input},
                         {"start_ms", reach->start_ns ? Json(in_ms(*reach->start_ns)) : Json()},
                         {"end_ms", in_ms(reach->end_ns)}};
    }
    if (const auto& windows = pairing_.windows)
      answer["windows"] = {{"duration_ms", in_ms(windows->size_ns)}, {"slide_ms", in_ms(windows->slide_ns)}};
    return answer;
  }

 private:
  void open_lane(std::size_t number) {
    const Batch& rows = samples_.rows(number);
    Lane& lane = lanes_[number];
    lane.times_ms.resize(rows.rows);
    lane.partners.resize(rows.rows);
    if (!pairing_.times.empty()) {
      const flow::Path& path = pairing_.times[number];
      const Column* times = rows.columns[find_field(samples_.schema(number), path[0]).value()].get();
      for (const std::string& field : std::span(path).subspan(1))
        times = times->children[find_field(times->type.children(), field).value()].get();
      for (std::size_t row = 0; row < rows.rows && times->type.is_instant(); ++row) {
        if (!times->is_null(row))
          lane.times_ms[row] = in_ms(Int128{times->values<Time>()[row]} * times->type.tick_ns());
      }
    }
    lane.shown.resize(rows.rows);
    std::iota(lane.shown.begin(), lane.shown.end(), 0);
    lane.sort_shown();
    lane.shown.resize(std::min(rows.rows, earliest_rows));
  }

  void pair_with_first(std::size_t number) {
    const std::string script =
        fmt::format("{}CREATE VIEW \"#pairs\" AS SELECT {} AS one, {} AS other FROM {} LIMIT {}",
                    declarations_, inputs_[0].sql({Samples::position}),
                    inputs_[number].sql({Samples::position}), pairing_.clauses[number - 1], most_pairs);
    const plan::Plan plan =
        sql::compile(script, samples_, {.script_name = "the timeline", .taps = {"#pairs"}});
    const Taps taps = make_taps(plan, {.most_rows = most_pairs});
    run_with_taps(plan, samples_, taps, {.memory_bytes = bench_.run.memory_bytes, .skip_bad_rows = true});
    const Batch pairs = taps.begin()->second->rows();
    Lane& lane = lanes_[number];
    for (std::size_t i = 0; i < pairs.rows; ++i)
      lane.pairs.emplace(pairs.columns[0]->values<std::int64_t>()[i],
                         pairs.columns[1]->values<std::int64_t>()[i]);
    drop_later_rows(lane);
    for (const auto& [row, partner] : lane.pairs) {
      ++lanes_[0].partners[row];
      ++lane.partners[partner];
      if (lane.shown.size() < most_shown && lanes_[0].shows(row) && !lane.shows(partner))
        lane.shown.push_back(partner);
    }
    lane.sort_shown();
    for (const plan::Node& node : plan.nodes) {
      const std::span<const plan::JoinSide> sides = plan::join_sides(node);
      for (std::size_t side = 0; side < sides.size(); ++side)
        find_key(side == 0 ? 0 : number, plan, node.inputs[side], sides[side]);
    }
  }

  /// They would squeeze all that pairs into a corner. If there are no others, they show why nothing does.
  void drop_later_rows(Lane& lane) const {
    std::optional<double> last_ms;
    for (const std::size_t row : lanes_[0].shown) last_ms = std::max(last_ms, lanes_[0].times_ms[row]);
    if (!last_ms || lanes_[0].shown.size() == lanes_[0].times_ms.size()) return;
    const auto is_later = [&](std::size_t row) { return lane.times_ms[row] > last_ms; };
    if (!std::ranges::all_of(lane.shown, is_later)) std::erase_if(lane.shown, is_later);
  }

  void find_key(std::size_t lane, const plan::Plan& plan, plan::NodeId input, const plan::JoinSide& side) {
    lanes_[lane].key.clear();
    std::vector<expr::RowError> errors;
    for (const plan::KeyPart& part : side.key) {
      const expr::ExprPtr value = over_sample(plan, input, part.value);
      if (value && !flow::is_window_bound(value->name))
        lanes_[lane].key.push_back(expr::evaluate(*value, samples_.rows(lane), errors));
    }
  }

  /// Null if a step on the way does more than to compute columns.
  static expr::ExprPtr over_sample(const plan::Plan& plan, plan::NodeId id, const expr::ExprPtr& value) {
    const plan::Node& node = plan.nodes[id];
    if (std::holds_alternative<plan::Scan>(node.step)) return value;
    if (const auto* project = std::get_if<plan::Project>(&node.step)) {
      const auto computed = [project](const expr::Expr& column) { return project->columns[column.column]; };
      return over_sample(plan, node.inputs[0], expr::replace_columns(value, computed));
    }
    bool is_passed_on = std::holds_alternative<plan::AssignWindows>(node.step);
    expr::for_each_column(*value, [&](std::size_t column) {
      is_passed_on &= column < plan.nodes[node.inputs[0]].schema.size();
    });
    return is_passed_on ? over_sample(plan, node.inputs[0], value) : nullptr;
  }

  Json lane_json(std::size_t number) const {
    const Lane& lane = lanes_[number];
    const Batch& rows = samples_.rows(number);
    const auto columns = std::span(samples_.schema(number)).first(rows.columns.size() - 1);
    const auto row_json = [&](std::size_t row) {
      std::vector<std::string> label;
      for (const ColumnPtr& part : lane.key.empty() ? std::vector{rows.columns[0]} : lane.key)
        label.push_back(printable(value_text(*part, row)));
      return Json{{"time_ms", or_null(lane.times_ms[row])},
                  {"label", fmt::format("{}", fmt::join(label, ", "))},
                  {"cells", cells_json(rows, row, columns.size())},
                  {"partners", lane.partners[row]}};
    };
    return {{"name", inputs_[number].alias},
            {"columns", list_of(columns, [](const Field& field) { return field.name; })},
            {"rows", list_of(lane.shown, row_json)},
            {"sampled", rows.rows},
            {"paired", std::ssize(lane.partners) - std::ranges::count(lane.partners, 0U)}};
  }

  const Bench& bench_;
  const std::vector<flow::Stream> inputs_;
  const flow::Pairing pairing_;
  Samples samples_;
  std::string declarations_;
  std::vector<Lane> lanes_;
};

}  // namespace

Json timeline_json(const Bench& bench, flow::Flow flow) {
  FlowJob job(bench, std::move(flow));
  const flow::Node& node = job.checked().flow().nodes.back();
  const bool has_branches = node.kind == flow::NodeKind::aggregate_join;
  if (!has_branches && (node.kind < flow::NodeKind::interval_join || node.kind > flow::NodeKind::lookup))
    refuse("Only a join has a timeline.");
  std::vector<flow::Stream> inputs;
  std::set<std::string> names;
  for (const std::optional<flow::Stream>& input : job.checked().nodes().back().inputs) {
    if (!input) refuse("Each input must be connected, and have no problem.");
    names.insert(inputs.emplace_back(*input).name);
  }
  if (inputs.size() < 2 || (inputs.size() > 2 && !has_branches)) refuse("Connect the join's inputs.");
  if (node.kind == flow::NodeKind::lookup && inputs[1].is_store)
    refuse("A table in a store is asked for each key as the flow runs, so there is no sample of it.");

  flow::Draft draft(node, inputs, nullptr);
  flow::Pairing pairing = has_branches ? flow::pair_branches(draft) : flow::pair_two(draft, {});
  if (draft.is_refused()) refuse(draft.problems.front().message);
  const Taps taps = job.sample(job.checked().statements_before(job.checked().nodes().size() - 1),
                               {names.begin(), names.end()}, sampled_rows);
  return Timeline(bench, std::move(inputs), std::move(pairing), taps).json();
}

}  // namespace tenon::serve
