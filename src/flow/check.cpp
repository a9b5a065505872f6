#include "flow/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/names.h"
#include "flow/statements.h"
#include "sql/fault.h"
#include "sql/remembering_catalog.h"

namespace tenon::flow {
namespace {

using sql::in_quotes;

struct KindRule {
  std::string (*write)(Draft&) = nullptr;
  std::size_t least_inputs = 1;
  bool takes_more = false;
  const char* to_connect = "Connect a node to its input.";
};

KindRule rule_of(NodeKind kind) {
  switch (kind) {
    case NodeKind::source: return {write_source, 0};
    case NodeKind::filter: return {write_filter};
    case NodeKind::transform: return {write_transform};
    case NodeKind::unpack: return {write_unpack};
    case NodeKind::aggregate: return {write_aggregate};
    case NodeKind::destination: return {write_destination};
    case NodeKind::sql: return {write_query, 0, true};
    case NodeKind::combine: return {write_combine, 2, true, "Connect two or more nodes to its input."};
    case NodeKind::aggregate_join:
      return {write_aggregate_join, 2, true, "Connect two or more nodes to its input."};
    default: return {write_join, 2, false, "Connect a node to each of its two inputs."};
  }
}

}  // namespace

class CheckedFlow::Checker {
 public:
  Checker(CheckedFlow& checked, plan::Catalog& catalog, const sql::Environment& environment)
      : checked_(checked), catalog_(catalog), environment_(environment) {}

  NodeCheck check(std::size_t index) {
    const Node& node = checked_.flow_.nodes[index];
    NodeCheck check;
    if (node.name.empty()) {
      check.problems.push_back({"name", "Enter a name."});
    } else if (node.has_namesake) {
      check.problems.push_back({"name", fmt::format("Another node is named {} too.", in_quotes(node.name))});
    }
    const std::vector<Stream> inputs = connect(node, check);
    if (check.is_waiting || !check.problems.empty()) return check;

    const std::string before = checked_.statements_before(index);
    Draft draft(node, inputs,
                [&](Draft& own, const std::string& statements) { return bind(own, before, statements); });
    const std::string statements = rule_of(node.kind).write(draft);
    if (node.kind == NodeKind::source) {
      check.inputs.assign(draft.inputs.begin(), draft.inputs.end());
      const Path& chosen = node.settings.time;
      if (!draft.inputs.empty())
        source_times_[node.name] = chosen.empty() ? draft.inputs[0].default_time() : chosen;
    }
    const std::optional<Stream> output = draft.is_refused() ? std::nullopt : draft.probe(statements);
    check.problems = std::move(draft.problems);
    check.warnings = std::move(draft.warnings);
    check.merged = std::move(draft.merged);
    if (!check.problems.empty()) return check;
    check.output = output;
    check.statements = statements;
    return check;
  }

 private:
  std::vector<Stream> connect(const Node& node, NodeCheck& check) const {
    std::vector<Stream> inputs;
    for (const std::optional<std::size_t>& from : node.inputs) {
      std::optional<Stream>& input =
          check.inputs.emplace_back(from ? checked_.nodes_[*from].output : std::nullopt);
      if (from && checked_.flow_.nodes[*from].kind == NodeKind::destination)
        check.problems.push_back({"inputs", "A destination passes no rows on."});
      check.is_waiting |= from && !input;
      if (!input) continue;
      const auto has_its_alias = [&](const Stream& other) { return same_name(other.alias, input->alias); };
      for (int number = 2; std::ranges::any_of(inputs, has_its_alias); ++number)
        input->alias = fmt::format("{}_{}", input->name, number);
      inputs.push_back(*input);
    }
    const KindRule rule = rule_of(node.kind);
    if (node.inputs.size() < rule.least_inputs ||
        std::ranges::count(node.inputs, std::optional<std::size_t>()) > 0) {
      check.problems.push_back({"inputs", rule.to_connect});
    } else if (node.inputs.size() > rule.least_inputs && !rule.takes_more) {
      check.problems.push_back(
          {"inputs", fmt::format("This node takes {}.", counted(rule.least_inputs, "input"))});
    }
    if (!check.problems.empty()) check.is_waiting = false;
    return inputs;
  }

  std::optional<Stream> bind(Draft& draft, const std::string& before, const std::string& statements) {
    const NodeKind kind = draft.node.kind;
    const std::string& name = kind == NodeKind::destination ? draft.inputs[0].name : draft.node.name;
    // What a connector says without naming an option is still about its options.
    const char* elsewhere = kind == NodeKind::source || kind == NodeKind::destination ? "options" : "";
    try {
      return stream_of(name, sql::outline(before + statements, name, catalog_, environment_));
    } catch (const sql::ScriptError& error) {
      for (const auto& [span, message] : error.diagnostics) {
        const std::string setting =
            span.begin < before.size() ? "" : draft.setting_at(statements, span.begin - before.size());
        draft.refuse(setting.empty() ? elsewhere : setting, message);
      }
    } catch (const Error& error) {
      draft.refuse(elsewhere, error.what());
    }
    return std::nullopt;
  }

  Stream stream_of(const std::string& name, const sql::Outline& outline) const {
    Stream stream{.name = name,
                  .alias = name,
                  .primary_key = outline.primary_key,
                  .is_endless = outline.is_endless,
                  .is_store = outline.is_store};
    const auto is_its_time = [this](const sql::Outline::Origin& origin) {
      const auto time = source_times_.find(origin.source);
      return time != source_times_.end() && !time->second.empty() &&
             same_name(time->second.front(), origin.column);
    };
    for (const auto& [field, origins] : outline.columns) {
      stream.columns.push_back(field);
      stream.is_event_time.push_back(field.type.is_instant() && !origins.empty() &&
                                     std::ranges::all_of(origins, is_its_time));
    }
    if (find_field(stream.columns, window_start) && find_field(stream.columns, window_end))
      stream.window = outline.window;
    return stream;
  }

  CheckedFlow& checked_;
  sql::RememberingCatalog catalog_;
  const sql::Environment& environment_;
  std::map<std::string, Path> source_times_;
};

CheckedFlow::CheckedFlow(Flow flow, plan::Catalog& catalog, const sql::Environment& environment)
    : flow_(std::move(flow)) {
  Checker checker(*this, catalog, environment);
  while (nodes_.size() < flow_.nodes.size()) nodes_.push_back(checker.check(nodes_.size()));
}

void CheckedFlow::require_sound() const {
  std::vector<std::string> faults;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    for (const auto& [setting, message] : nodes_[i].problems) {
      faults.push_back(fmt::format("node {}{}: {}", in_quotes(flow_.nodes[i].name),
                                   setting.empty() ? "" : ", " + setting, message));
    }
  }
  if (nodes_.empty()) faults.emplace_back("the flow has no nodes");
  if (!faults.empty()) throw UsageError(fmt::format("{}", fmt::join(faults, "\n")));
}

std::string CheckedFlow::statements() const {
  std::string text;
  for (const NodeCheck& node : nodes_) text += (text.empty() ? "" : "\n") + node.statements;
  return text;
}

std::string CheckedFlow::statements_before(std::size_t node) const {
  const std::vector<bool> leads = flow_.leading_to(node);
  std::string text;
  for (std::size_t earlier = 0; earlier < node; ++earlier) {
    if (leads[earlier]) text += nodes_[earlier].statements;
  }
  return text;
}

bool CheckedFlow::has_destination() const {
  return std::ranges::count(flow_.nodes, NodeKind::destination, &Node::kind) > 0;
}

bool CheckedFlow::has_output() const {
  return has_destination() ||
         (!nodes_.empty() && std::ranges::count(flow_.leading_to(nodes_.size() - 1), false) == 0);
}

std::string CheckedFlow::script() const {
  if (has_destination() || !has_output()) return statements();
  return fmt::format("{}\nSELECT * FROM {};\n", statements(), sql::spell_name(flow_.nodes.back().name));
}

std::string CheckedFlow::sound_script() const {
  require_sound();
  if (!has_output()) throw UsageError("the flow has several ends and no destination, so add one");
  return script();
}

}  // namespace tenon::flow
