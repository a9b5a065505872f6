#include "sql/planning.h"

#include <fmt/core.h>

#include "data/text.h"

namespace tenon::sql {
namespace {

using expr::ExprPtr;

std::string path_of(const plan::Options& options) {
  std::string path;
  for (const plan::Option& option : options) {
    if (option.name == "path") {
      path = option.values.front();
    } else if (option.name != "nulls") {
      throw plan::OptionError(option.name, "no option " + option.name + " = " + option.values.front());
    }
  }
  return path;
}

/// Describes one node. Expressions name columns by position, so that a wrong position shows.
struct Outliner {
  const plan::Plan& plan;
  const plan::Node& node;
  std::string text;

  void add(std::string_view part) { text += fmt::format(" {}", part); }
  void add(std::string_view label, const ExprPtr& value, const Schema& over) {
    if (!value) return;
    const ExprPtr named = expr::replace_columns(value, [&](const expr::Expr& column) {
      const Field& field = over.at(column.column);
      return expr::column(column.column, column.type, field.type == column.type ? field.name : "MISTYPED");
    });
    add(fmt::format("{}={}", label, expr::to_sql(*named)));
  }
  const Schema& input(std::size_t index = 0) const { return plan.nodes[node.inputs[index]].schema; }

  void add(const join::Windows& windows) {
    add(fmt::format("windows={}/{}+{}", windows.size, windows.slide, windows.offset));
  }
  void add(join::OnLate on_late) {
    if (on_late != join::OnLate::unmatched)
      add(std::array{"", "late_match", "late_drop", "late_fail"}[static_cast<int>(on_late)]);
  }
  void add(const plan::JoinSide& side, const Schema& over) {
    add(side.name + ":");
    for (const plan::KeyPart& part : side.key) add(part.nulls_match ? "nullkey" : "key", part.value, over);
    add("time", side.time, over);
    add("if", side.condition, over);
    for (const ExprPtr& part : side.primary_key) add("primary", part, over);
  }
  void add(const join::Asof& asof) {
    add(std::array{"back", "ahead", "nearest"}[static_cast<int>(asof.direction)]);
    if (asof.strict) add("strict");
    if (asof.real_times) add("real");
    if (asof.tolerance) add(fmt::format("tolerance={}", *asof.tolerance));
    if (asof.keep_versions) add(fmt::format("versions={}", *asof.keep_versions));
    if (asof.wait == join::Wait::watermark) add("waits");
  }
  void add(const join::Rules& rules) {
    const join::JoinType& type = rules.type;
    add(fmt::format("{}{}{}{}", type.pairs ? "P" : "", type.unmatched[0] ? "L" : "",
                    type.unmatched[1] ? "R" : "", type.first_pair_only ? "1" : ""));
    add(rules.on_late);
    if (const join::Interval& range = rules.interval; rules.family == join::Family::interval) {
      add(fmt::format("{}{},{}{}", range.lower_open ? '(' : '[', range.lower, range.upper,
                      range.upper_open ? ')' : ']'));
    }
    if (rules.family == join::Family::asof) add(rules.asof);
    if (rules.max_capacity) add(fmt::format("capacity={}", *rules.max_capacity));
    if (rules.one_to_one)
      add(std::array{"1:1", "1:1_dead_letter",
                     "1:1_unmatched"}[static_cast<int>(rules.one_to_one->on_duplicate)]);
    if (rules.one_to_one && rules.one_to_one->max_matched_keys)
      add(fmt::format("keys={}", *rules.one_to_one->max_matched_keys));
  }

  void operator()(const plan::Scan& scan) { text = plan.sources[scan.source].name; }
  void operator()(const plan::Project&) {}
  void operator()(const plan::Union&) { text = "union"; }
  void operator()(const plan::Filter& filter) {
    text = "filter";
    add("if", filter.condition, input());
  }
  void operator()(const plan::Unnest& unnest) {
    text = unnest.keep_empty ? "left_unnest" : "unnest";
    add("array", unnest.array, input());
  }
  void operator()(const plan::AssignWindows& assign) {
    text = "assign";
    add(assign.windows);
    add("time", assign.time, input());
  }
  void operator()(const plan::Join& join) {
    text = join.rules.family == join::Family::current ? "current" : kind_name(join.rules.family);
    add(join.rules);
    if (join.inherits_windows) add("inherits");
    if (join.rules.windows != join::Windows()) add(join.rules.windows);
    if (join.deletes_have_times) add("timed_deletes");
    for (const join::Side side : join::both_sides) add(join.sides[side], input(side));
    add("on", join.condition, node.schema);
  }
  void operator()(const plan::Lookup& lookup) { text = "lookup " + lookup.store.name; }
  void operator()(const plan::AggregateJoin& join) {
    text = fmt::format("{}_aggregate within={}", join.single_sided ? "left" : "full", join.length);
    if (join.slice) add(fmt::format("slice={}", *join.slice));
    if (join.wait == join::Wait::watermark) add("waits");
    add(join.on_late);
    for (std::size_t i = 0; i < join.branches.size(); ++i) add(join.branches[i], input(i));
    for (const plan::BranchAggregate& each : join.aggregates) {
      add(fmt::format("of{}/{}", each.branch, each.length));
      add("arg", each.aggregate.argument, input(each.branch));
    }
  }
  void operator()(const plan::Group& group) {
    text = "group";
    if (group.inherits_windows) add("inherits");
    if (group.windows != join::Windows()) add(group.windows);
    add(group.on_late);
    add("time", group.time, input());
    for (const ExprPtr& key : group.keys) add("key", key, input());
    for (const expr::Aggregate& aggregate : group.aggregates) {
      if (!aggregate.argument) add("rows");
      add("arg", aggregate.argument, input());
    }
  }
  void operator()(const plan::Sort& sort) {
    text = "sort";
    for (const plan::SortKey& key : sort.keys) {
      add(fmt::format("{}{}", key.descending ? "desc" : "asc", key.nulls_first ? "_nulls_first" : ""),
          key.value, input());
    }
    if (sort.keep) add(fmt::format("keep={}", *sort.keep));
  }
  void operator()(const plan::Limit& limit) {
    text = fmt::format("limit {}+{}", limit.offset, limit.count ? std::to_string(*limit.count) : "all");
  }
};

std::string outline_node(const plan::Plan& plan, plan::NodeId id) {
  const plan::Node& node = plan.nodes[id];
  Outliner outliner{plan, node};
  std::visit(outliner, node.step);
  std::string inputs;
  for (const plan::NodeId input : node.inputs)
    inputs += (inputs.empty() ? "" : ", ") + outline_node(plan, input);
  if (outliner.text.empty() || inputs.empty()) return outliner.text + inputs;
  return fmt::format("{} <{}>", outliner.text, inputs);
}

std::string timed_stream(std::string_view name) {
  return fmt::format("CREATE STREAM {} (k STRING, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1s); ",
                     name);
}

}  // namespace

const std::string streams =
    timed_stream("l") + timed_stream("r") + timed_stream("s") +
    "CREATE MUTABLE STREAM p (k STRING, id BIGINT, day DATE) PRIMARY KEY id; "
    "CREATE STREAM n (tags ARRAY<STRING>, items ARRAY<ROW<sku STRING, qty INT>>, who ROW<Name STRING>); ";

plan::InputDescription FakeCatalog::describe_input(const plan::Options& options, const Schema& declared) {
  ++descriptions;
  const std::string path = path_of(options);
  const Type time = Type::timestamp(3);
  plan::InputDescription input = {.endless = path == "-", .metadata = {{{"filename", Type::string()}}}};
  if (path.ends_with("orders.csv")) {
    input.columns = {
        {"id", Type::integer()}, {"code", Type::integer()}, {"Amount", Type::real()}, {"ts", time}};
  } else if (path == "payments.csv") {
    input.columns = {{"id", Type::integer()}, {"code", Type::string()}, {"ts", time}, {"settled", time}};
  } else if (path == "empty.jsonl") {
    input.columns = {{"k"}, {"v"}, {"ts"}, {"who", Type::row({{"zones", Type::array(Type::integer())}})}};
  } else if (input.endless) {
    input.columns = {{"k", Type::string()}, {"ts", time}, {"unix", Type::integer()}};
  } else {
    throw UsageError("no file " + path);
  }
  if (!declared.empty()) input.columns = declared;
  return input;
}

void FakeCatalog::check_sink(const plan::Options& options, bool /*has_primary_key*/) { path_of(options); }

Environment test_environment() {
  return {.script_name = "job.sql", .variable = [](const std::string& name) -> std::optional<std::string> {
            if (name == "SECRET") return "hunter2";
            return name == "N" ? std::optional<std::string>("7") : std::nullopt;
          }};
}

plan::Plan plan_of(std::string_view script) {
  FakeCatalog catalog;
  return compile(script, catalog, test_environment());
}

std::string outline(const plan::Plan& plan, std::size_t sink) {
  return outline_node(plan, plan.sinks.at(sink).input);
}

std::string column_names(const plan::Plan& plan) {
  std::string names;
  for (const Field& field : plan.nodes[plan.sinks.front().input].schema)
    names += (names.empty() ? "" : ",") + field.name;
  return names;
}

std::string rows_text(const Batch& rows) {
  std::string text;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    for (std::size_t i = 0; i < rows.columns.size(); ++i) {
      if (i > 0 || row > 0) text += i == 0 ? ';' : ',';
      text += value_text(*rows.columns[i], row);
    }
  }
  return text;
}

}  // namespace tenon::sql
