#include "explain/plan_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "explain/join_text.h"
#include "run/event_time.h"
#include "run/graph.h"

namespace tenon::explain {
namespace {

constexpr std::size_t longest_text = 400;

template <class Items, class Text>
std::string listed(const Items& items, Text text) {
  std::string list;
  for (const auto& item : items) list.append(list.empty() ? "" : ", ").append(text(item));
  return list;
}

/// What the options name, such as `'orders.csv'` or `postgres 'orders'`.
std::string place_in(const plan::Options& options) {
  const auto quoted = [](const std::string& value) { return "'" + printable(value, longest_text) + "'"; };
  std::string place;
  for (const std::string_view name : {"connector", "path", "table", "table-name", "topic"}) {
    const auto option = std::ranges::find(options, name, &plan::Option::name);
    if (option == options.end()) continue;
    place += place.empty() ? "" : " ";
    place += name == "connector" ? printable(option->values.front()) : listed(option->values, quoted);
  }
  return place;
}

class PlanWriter {
 public:
  explicit PlanWriter(const plan::Plan& plan)
      : plan_(plan), joins_(joins_of(plan)), facts_(run::facts_of(plan)), is_drawn_(plan.nodes.size()) {}

  PlanText write() {
    for (const plan::Sink& sink : plan_.sinks) {
      if (!text_.tree.empty()) text_.tree += '\n';
      const std::string columns =
          listed(plan_.nodes[sink.input].schema, [](const Field& field) { return printable(field.name); });
      text_.tree += sink.options ? fmt::format("write {} to {}: {}\n", printable(sink.name),
                                               place_in(*sink.options), columns)
                                 : fmt::format("select {}\n", columns);
      draw(sink.input, "", true);
    }
    return std::move(text_);
  }

 private:
  // A projection only says again what the query does.
  void draw(plan::NodeId id, const std::string& indent, bool is_last) {
    while (std::holds_alternative<plan::Project>(plan_.nodes[id].step)) id = plan_.nodes[id].inputs[0];
    const plan::Node& node = plan_.nodes[id];
    const StepText step = std::visit([&](const auto& kind) { return text_of(kind, node); }, node.step);
    const bool is_repeat = is_drawn_[id];
    is_drawn_[id] = true;
    text_.tree +=
        fmt::format("{}{} {}{}\n", indent, is_last ? "└─" : "├─", step.title, is_repeat ? " (as above)" : "");
    if (is_repeat) return;
    const std::string inner = indent + (is_last ? "   " : "│  ");
    for (const auto& [label, detail] : step.details)
      text_.tree += fmt::format("{}{}  {:10} {}\n", inner, node.inputs.empty() ? " " : "│", label, detail);
    if (!step.unbounded.empty()) {
      const auto join = std::ranges::find(joins_, &node, &JoinView::node);
      text_.warnings.push_back(fmt::format("nothing bounds what {} keeps of an endless input. {}",
                                           join != joins_.end() ? join->name() : "the " + step.title,
                                           step.unbounded));
    }
    for (const plan::NodeId& input : node.inputs) draw(input, inner, &input == &node.inputs.back());
  }

  InputFacts facts_of(plan::NodeId input, const expr::ExprPtr& time) const {
    const run::Facts& facts = facts_[input];
    return {std::ranges::any_of(facts.sources,
                                [this](std::size_t source) { return plan_.sources[source].endless; }),
            run::EventTime(time).clock(facts.clocks) != run::Clock::none};
  }

  StepText text_of(const plan::Scan& scan, const plan::Node& /*node*/) const {
    const plan::Source& source = plan_.sources[scan.source];
    const auto column_name = [&source](std::size_t column) {
      return printable(source.columns[column].field.name);
    };
    StepText text{"read " + printable(source.name, longest_text)};
    text.details.emplace_back("from", !source.options ? "the script"
                                                      : place_in(*source.options) +
                                                            (source.endless ? ", which may never end" : ""));
    if (source.watermark) {
      text.details.emplace_back("watermark", fmt::format("{} - {}", column_name(source.watermark->column),
                                                         span_text(source.watermark->delay_ns)));
    }
    if (!source.primary_key.empty())
      text.details.emplace_back("primary", listed(source.primary_key, column_name));
    return text;
  }

  template <class Step>
    requires std::is_same_v<Step, plan::Join> || std::is_same_v<Step, plan::Lookup> ||
             std::is_same_v<Step, plan::AggregateJoin>
  StepText text_of(const Step& step, const plan::Node& node) const {
    const JoinView& join = joins_[step.number];
    std::vector<InputFacts> inputs;
    for (std::size_t side = 0; side < node.inputs.size(); ++side)
      inputs.push_back(facts_of(node.inputs[side], join.sides[side].time));
    return describe(join, inputs);
  }

  StepText text_of(const plan::Group& group, const plan::Node& node) const {
    StepText text{"GROUP BY"};
    if (!group.keys.empty()) text.details.emplace_back("key", listed(group.keys, shown_sql));
    const InputFacts input = facts_of(node.inputs[0], group.time);
    if (group.time && !group.inherits_windows)
      text.details.emplace_back(
          "windows", windows_text(group.windows, group.time->type) + ", by " + shown_sql(group.time));
    text.details.emplace_back("keeps", input.has_watermark
                                           ? "each group until the watermark passes its window's end"
                                           : "every group until the input ends");
    if (input.is_endless && !input.has_watermark)
      text.unbounded = "Group by windows of a time that has a WATERMARK.";
    return text;
  }

  static StepText text_of(const plan::Sort& sort, const plan::Node& /*node*/) {
    const auto key = [](const plan::SortKey& part) {
      return shown_sql(part.value) + (part.descending ? " DESC" : "");
    };
    return {"ORDER BY " + listed(sort.keys, key),
            {{"keeps", (sort.keep ? "the first " + counted(*sort.keep, "row") : "every row") +
                           " until the input ends"}}};
  }
  static StepText text_of(const plan::Limit& limit, const plan::Node& /*node*/) {
    return {fmt::format("LIMIT {}{}", limit.count ? std::to_string(*limit.count) : "ALL",
                        limit.offset > 0 ? fmt::format(" OFFSET {}", limit.offset) : "")};
  }
  static StepText text_of(const plan::Filter& filter, const plan::Node& /*node*/) {
    return {"WHERE " + shown_sql(filter.condition)};
  }
  static StepText text_of(const plan::Unnest& unnest, const plan::Node& /*node*/) {
    return {"UNNEST " + shown_sql(unnest.array)};
  }
  static StepText text_of(const plan::Union& /*all*/, const plan::Node& /*node*/) { return {"UNION ALL"}; }
  static StepText text_of(const plan::Project& /*project*/, const plan::Node& /*node*/) { return {}; }
  static StepText text_of(const plan::AssignWindows& assign, const plan::Node& /*node*/) {
    return {fmt::format("windows {}, by {}", windows_text(assign.windows, assign.time->type),
                        shown_sql(assign.time))};
  }

  const plan::Plan& plan_;
  const std::vector<JoinView> joins_;
  const std::vector<run::Facts> facts_;
  std::vector<bool> is_drawn_;
  PlanText text_;
};

}  // namespace

PlanText describe(const plan::Plan& plan) { return PlanWriter(plan).write(); }

}  // namespace tenon::explain
