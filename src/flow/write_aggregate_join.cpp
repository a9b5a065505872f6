// Each branch is a subquery, so that its expressions see its own input alone.

#include <fmt/format.h>

#include <set>

#include "base/names.h"
#include "flow/pairing.h"
#include "flow/statements.h"
#include "sql/fault.h"

namespace tenon::flow {
namespace {

using sql::Fragment;
using sql::in_quotes;
using sql::spell_name;

/// A branch's settings, with the names under which their problems go.
struct BranchOf {
  BranchOf(Draft& its_draft, std::size_t number)
      : draft(its_draft),
        input(draft.inputs[number]),
        given(number < draft.settings.branches.size() ? draft.settings.branches[number] : Branch()),
        prefix(fmt::format("branches.{}.", number)),
        time(draft.time(prefix + "time", given.time, input)) {}

  std::string name() const { return given.name.empty() ? input.alias : given.name; }

  /// With its key, its time, and whatever `more` has.
  std::string table(const std::string& more) const {
    const std::string key =
        draft.typed(prefix + "key", Fragment::expression, given.key, "Enter the branch's key.");
    return fmt::format("(SELECT {}{} AS branch_key, {} AS _tp_time FROM {}) AS {}", more, key,
                       input.sql(time), input.table(), spell_name(input.alias));
  }

  std::string key() const { return draft.mark(prefix + "key", input.sql({"branch_key"})); }

  Draft& draft;
  const Stream& input;
  Branch given;
  std::string prefix;
  Path time;
};

std::string same_key(const BranchOf& first, const BranchOf& other) {
  return first.draft.mark(other.prefix + "key", first.key() + " = " + other.key());
}

std::int64_t length_ns(Draft& draft) {
  return draft.span_ns("window_length", draft.settings.window_length, Draft::Least::above_zero);
}

std::string result_of(const BranchOf& branch, bool has_value) {
  Draft& draft = branch.draft;
  std::string call = draft.mark(branch.prefix + "aggregator",
                                draft.aggregate(branch.prefix + "aggregator", branch.given.aggregator,
                                                has_value ? branch.input.sql({"branch_value"}) : "",
                                                spell_name(branch.input.alias) + ".*"));
  const std::string& aggregator = branch.given.aggregator;
  // Over no rows a count is 0 and a list is empty, and all else is NULL.
  if (aggregator == "list" || aggregator == "set") return call;
  if (aggregator.starts_with("count"))
    return branch.given.is_zero_if_empty ? call : fmt::format("nullif({}, 0)", call);
  if (!branch.given.is_zero_if_empty) return call;
  draft.mark(branch.prefix + "empty", "coalesce(" + call.substr(0, call.size() / 2));
  return fmt::format("coalesce({}, 0)", call);
}

}  // namespace

Pairing pair_branches(Draft& draft) {
  const std::int64_t span_ns = length_ns(draft);
  const BranchOf first(draft, 0);
  Pairing pairing{.times = {first.time}, .reach = Pairing::Reach{0, -span_ns, 0}};
  for (std::size_t number = 1; number < draft.inputs.size(); ++number) {
    const BranchOf other(draft, number);
    pairing.times.push_back(other.time);
    pairing.clauses.push_back(fmt::format("{0} JOIN {1} ON {2} AND {3} BETWEEN {4} - {5} AND {4}",
                                          first.table("*, "), other.table("*, "), same_key(first, other),
                                          other.input.sql({"_tp_time"}), first.input.sql({"_tp_time"}),
                                          span_text(span_ns)));
  }
  return pairing;
}

std::string write_aggregate_join(Draft& draft) {
  const Settings& settings = draft.settings;
  std::vector<BranchOf> branches;
  std::vector<std::string> fields = {"key: key"};
  std::set<std::string> names = {"key"};
  std::string from;
  for (std::size_t number = 0; number < draft.inputs.size(); ++number) {
    const BranchOf& branch = branches.emplace_back(draft, number);
    if (!names.insert(lower_case(branch.name())).second)
      draft.refuse(branch.prefix + "name",
                   fmt::format("The output has a field {} already.", in_quotes(branch.name())));
    const bool has_value = !branch.given.value.empty() || branch.given.aggregator != "count";
    std::string more = number == 0 && settings.single_side ? "*, " : "";
    if (has_value)
      more += draft.typed(branch.prefix + "value", Fragment::expression, branch.given.value,
                          "Enter what to aggregate.") +
              " AS branch_value, ";
    fields.push_back(spell_name(branch.name()) + ": " + result_of(branch, has_value));
    from += number == 0
                ? branch.table(more)
                : fmt::format("\n{} AGGREGATE JOIN {}\n  ON {}", settings.single_side ? "LEFT" : "FULL",
                              branch.table(more), same_key(branches.front(), branch));
  }

  std::vector<std::string> items;
  const Schema passed = settings.single_side ? draft.inputs[0].columns : Schema{{"event_time"}};
  for (const Field& column : passed)
    items.push_back(settings.single_side ? draft.inputs[0].sql({column.name}) : column.name);
  if (settings.output_name.empty()) draft.refuse("output_name", "Enter a name for the output.");
  if (find_field(passed, settings.output_name))
    draft.refuse("output_name",
                 fmt::format("The result has a property {} already.", in_quotes(settings.output_name)));
  items.push_back(
      fmt::format("{{{}}} AS {}", fmt::join(fields, ",\n        "), spell_name(settings.output_name)));
  return draft.view(
      fmt::format("SELECT {}\nFROM {}\nWITHIN {}", select_list(items), from, span_text(length_ns(draft))));
}

}  // namespace tenon::flow
