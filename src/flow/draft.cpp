#include "flow/draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/names.h"
#include "sql/duration.h"
#include "sql/fault.h"

namespace tenon::flow {

using sql::in_quotes;

void Draft::refuse(std::string setting, std::string message) {
  is_refused_ = true;
  problems.push_back({std::move(setting), std::move(message)});
}

std::string Draft::typed(const std::string& setting, sql::Fragment kind, const std::string& text,
                         const std::string& missing) {
  try {
    if (const std::string fragment = sql::whole_fragment(kind, text); !fragment.empty())
      return mark(setting, fragment);
    refuse(setting, missing);
  } catch (const UsageError& error) {
    refuse(setting, error.what());
  }
  return "NULL";
}

std::string Draft::mark(std::string setting, std::string sql) {
  return marks_.emplace_back(std::move(setting), std::move(sql)).second;
}

// A short text may also stand within a longer one, so the longest that fits is meant.
std::string Draft::setting_at(std::string_view statements, std::size_t offset) const {
  const std::pair<std::string, std::string>* best = nullptr;
  for (const auto& mark : marks_) {
    const std::size_t begin = statements.rfind(mark.second, offset);
    const bool covers = begin != std::string_view::npos && offset < begin + mark.second.size();
    if (covers && (best == nullptr || mark.second.size() > best->second.size())) best = &mark;
  }
  return best == nullptr ? "" : best->first;
}

std::int64_t Draft::span_ns(const std::string& setting, const std::string& text, Least least) {
  const bool is_negative = text.starts_with('-');
  const auto span = sql::parse_duration(std::string_view(text).substr(is_negative ? 1 : 0));
  if (!span || span->months != 0 || span->span_ns < 0) {
    refuse(setting, text.empty() ? "Enter a length of time."
                                 : in_quotes(text) + " is no length of time, such as 30s, 5m, 2h or 1d.");
    return ns_per_second;
  }
  const std::int64_t value_ns = is_negative ? -span->span_ns : span->span_ns;
  if (least == Least::any || value_ns > 0 || (value_ns == 0 && least == Least::zero)) return value_ns;
  refuse(setting, least == Least::zero ? "This can't be negative." : "This must be above zero.");
  return ns_per_second;
}

Path Draft::time(const std::string& setting, const Path& chosen, const Stream& input) {
  Path path = chosen.empty() ? input.default_time() : chosen;
  const Type* type = input.type_at(path);
  const std::string name = in_quotes(fmt::format("{}", fmt::join(path, ".")));
  if (path.empty()) {
    refuse(setting, fmt::format("Choose the time of {}. It has no event time.", in_quotes(input.alias)));
  } else if (type == nullptr) {
    refuse(setting, fmt::format("{} has no property {}.", in_quotes(input.alias), name));
  } else if (!type->is_instant()) {
    refuse(setting, fmt::format("{} is {}, and not a time.", name, printable(type->name())));
  } else if (input.is_endless &&
             (path.size() > 1 || !input.is_event_time[find_field(input.columns, path[0]).value()])) {
    warnings.push_back(
        {setting, fmt::format("{} is not the event time of {}, which never ends, so results that "
                              "wait for time to pass may never come.",
                              name, in_quotes(input.alias))});
  }
  return path;
}

std::string Draft::aggregate(const std::string& setting, const std::string& aggregator,
                             const std::string& argument, const std::string& rows) {
  constexpr auto functions = std::to_array<std::string_view>(
      {"count", "sum", "avg", "min", "max", "median", "stddev", "first", "last", "list", "set"});
  if (aggregator == "count_distinct") return fmt::format("count(DISTINCT {})", argument);
  if (std::ranges::count(functions, aggregator) == 0)
    refuse(setting,
           aggregator.empty() ? "Choose an aggregator." : in_quotes(aggregator) + " is no aggregator.");
  return fmt::format("{}({})", aggregator, argument.empty() ? rows : argument);
}

std::string Draft::select(const std::vector<Candidate>& candidates) {
  const Merged& output = merged.emplace(candidates, settings.output);
  warn_of_lost_times();
  if (output.kept.empty()) problems.push_back({"output", "Keep at least one property."});
  for (const std::string& name : output.conflicts)
    problems.push_back(
        {"output", fmt::format("Two properties are named {}. Rename or remove one.", in_quotes(name))});
  // The rest of the node can be checked all the same.
  if (output.kept.empty() || !output.conflicts.empty()) return "1 AS one";

  std::vector<std::string> items;
  for (const OutputProperty& property : output.kept) {
    const std::string value = property.sql();
    const std::string name = sql::spell_name(property.name);
    const bool is_named = property.candidates.front().source.side != Side::own && value.ends_with("." + name);
    items.push_back(is_named || value == name ? value : value + " AS " + name);
  }
  return select_list(items);
}

void Draft::warn_of_lost_times() {
  const auto is_time = [](const OutputProperty& property) {
    return property.candidates.front().is_event_time && !property.candidates.front().is_always_null;
  };
  const bool keeps_one = std::ranges::any_of(merged.value().kept, is_time);
  for (const OutputProperty& property : merged.value().removed) {
    if (!is_time(property)) continue;
    warnings.push_back(
        {"output", fmt::format("{} is an event time, and has been removed. {}", in_quotes(property.name),
                               keeps_one ? "Later joins and aggregates can go only by the one that is left."
                                         : "No later join or aggregate can go by time without one.")});
  }
}

std::string Draft::view(const std::string& query) const {
  return fmt::format("CREATE VIEW {} AS\n{};\n", sql::spell_name(node.name), query);
}

std::vector<Candidate> candidates_of(const Stream& input, Side side) {
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < input.columns.size(); ++i) {
    const Path path = {input.columns[i].name};
    candidates.push_back({{side, path}, input.columns[i].type, input.sql(path), input.is_event_time[i]});
  }
  return candidates;
}

std::string select_list(const std::vector<std::string>& items) {
  return fmt::format("{}", fmt::join(items, ",\n       "));
}

}  // namespace tenon::flow
