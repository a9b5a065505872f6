// The nodes that filter, reshape and group rows.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/names.h"
#include "flow/statements.h"
#include "flow/windows.h"
#include "sql/fault.h"

namespace tenon::flow {
namespace {

using sql::Fragment;
using sql::in_quotes;
using sql::spell_name;

/// Gives each property of a result a name of its own.
class Names {
 public:
  explicit Names(Draft& draft) : draft_(draft) {}

  std::string take(const std::string& setting, const std::string& name) {
    if (name.empty()) {
      draft_.refuse(setting, "Enter a name.");
    } else if (!taken_.insert(lower_case(name)).second) {
      draft_.refuse(setting, fmt::format("Two properties are named {}.", in_quotes(name)));
    }
    return spell_name(name);
  }

 private:
  Draft& draft_;
  std::set<std::string> taken_;
};

}  // namespace

std::string write_filter(Draft& draft) {
  return draft.view(fmt::format("SELECT * FROM {}\nWHERE {}", draft.inputs[0].table(),
                                draft.typed("condition", Fragment::expression, draft.settings.condition,
                                            "Enter the condition that rows must meet.")));
}

std::string write_transform(Draft& draft) {
  const Stream& input = draft.inputs[0];
  const auto query = [&](const std::string& items) {
    return draft.view(fmt::format("SELECT {}\nFROM {}", items, input.table()));
  };
  Names names(draft);
  std::vector<std::string> values;
  std::vector<std::string> items;
  for (const Computed& added : draft.settings.added) {
    const std::string setting = fmt::format("added.{}.", values.size());
    names.take(setting + "name", added.name);
    values.push_back(
        draft.typed(setting + "expression", Fragment::expression, added.expression, "Enter an expression."));
    items.push_back(fmt::format("{} AS \"#{}\"", values.back(), items.size()));
  }
  std::vector<Candidate> candidates = candidates_of(input, Side::left);
  const std::optional<Stream> own =
      draft.is_refused() || items.empty() ? std::nullopt : draft.probe(query(select_list(items)));
  for (std::size_t i = 0; own && i < values.size(); ++i) {
    const Type& type = own->columns[i].type;
    candidates.push_back({{Side::own, {draft.settings.added[i].name}},
                          type,
                          type.kind() == Kind::row ? "(" + values[i] + ")" : values[i],
                          own->is_event_time[i]});
  }
  return query(draft.select(candidates));
}

std::string write_unpack(Draft& draft) {
  const Stream& input = draft.inputs[0];
  const Settings& settings = draft.settings;
  std::vector<Candidate> candidates = candidates_of(input, Side::left);
  for (Candidate& candidate : candidates)
    candidate.is_removed_by_default = candidate.source.path == settings.array;
  const std::string alias = spell_name(input.alias + "_unpacked");
  const std::string element = settings.element.empty() ? "element" : settings.element;
  if (const Type* array = input.type_at(settings.array); array != nullptr && array->kind() == Kind::array) {
    candidates.push_back({{Side::own, {element}}, array->element(), alias + "." + spell_name(element)});
  } else {
    draft.refuse("array", "Choose the array to unpack.");
  }
  return draft.view(fmt::format("SELECT {}\nFROM {}\n{}JOIN UNNEST({}) AS {} ({}) ON true",
                                draft.select(candidates), input.table(), settings.keep_empty ? "LEFT " : "",
                                input.sql(settings.array), alias, spell_name(element)));
}

std::string write_combine(Draft& draft) {
  Schema all;
  for (const Stream& input : draft.inputs) {
    for (const Field& column : input.columns) {
      if (!find_field(all, column.name)) all.push_back(column);
    }
  }
  for (const Stream& input : draft.inputs) {
    const Path time = input.default_time();
    const auto lacks_it = [&time](const Stream& other) { return other.type_at(time) == nullptr; };
    if (time.empty() || std::ranges::none_of(draft.inputs, lacks_it)) continue;
    draft.warnings.push_back(
        {"inputs", fmt::format("Not every input has {}, the event time of {}. To go by time further on, "
                               "give the times one name first.",
                               in_quotes(time[0]), in_quotes(input.name))});
  }
  std::vector<std::string> queries;
  for (const Stream& input : draft.inputs) {
    std::vector<std::string> items;
    for (const Field& column : all)
      items.push_back((find_field(input.columns, column.name) ? "" : "NULL AS ") + spell_name(column.name));
    queries.push_back(fmt::format("SELECT {} FROM {}", fmt::join(items, ", "), spell_name(input.name)));
  }
  return draft.view(fmt::format("{}", fmt::join(queries, "\nUNION ALL\n")));
}

std::string write_aggregate(Draft& draft) {
  const Stream& input = draft.inputs[0];
  const Settings& settings = draft.settings;
  const bool inherits = inherited_windows(draft).has_value();
  const bool has_own_windows = !inherits && !(settings.duration.empty() && settings.slide.empty());
  const std::string table =
      has_own_windows ? windowed(input, draft.time("time", settings.time, input), own_windows(draft))
                      : input.table();
  if (!inherits && !has_own_windows && input.is_endless)
    draft.refuse("duration",
                 fmt::format("{} never ends, so its groups need a window.", in_quotes(input.name)));

  Names names(draft);
  std::vector<std::string> keys;
  if (inherits || has_own_windows) keys = {names.take("", window_start), names.take("", window_end)};
  std::vector<std::string> items = keys;
  for (const Path& path : settings.group_by) {
    if (input.type_at(path) == nullptr) {
      draft.refuse("group_by",
                   fmt::format("There is no property {}.", in_quotes(path.empty() ? "" : path.back())));
    } else if (!(inherits || has_own_windows) || !is_window_bound(path.front())) {
      keys.push_back(input.sql(path));
      const std::string name = names.take("group_by", fmt::format("{}", fmt::join(path, "_")));
      items.push_back(path.size() == 1 ? keys.back() : keys.back() + " AS " + name);
    }
  }
  if (settings.aggregates.empty()) draft.refuse("aggregates", "Add at least one aggregate.");
  for (std::size_t i = 0; i < settings.aggregates.size(); ++i) {
    const auto& [name, expression, aggregator] = settings.aggregates[i];
    const std::string setting = fmt::format("aggregates.{}.", i);
    const std::string argument = expression.empty() && aggregator == "count"
                                     ? ""
                                     : draft.typed(setting + "expression", Fragment::expression, expression,
                                                   "Enter what to aggregate.");
    const std::string call = draft.aggregate(setting + "aggregator", aggregator, argument, "*");
    items.push_back(draft.mark(setting + "expression", call) + " AS " + names.take(setting + "name", name));
  }
  return draft.view(fmt::format("SELECT {}\nFROM {}{}{}", select_list(items), table,
                                keys.empty() ? "" : "\nGROUP BY ", fmt::join(keys, ", ")));
}

std::string write_query(Draft& draft) {
  return draft.view(draft.typed("query", Fragment::query, draft.settings.query, "Enter a query."));
}

}  // namespace tenon::flow
