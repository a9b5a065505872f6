// The aggregate join and the windowed GROUP BY.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "property/answer.h"
#include "property/reference_parts.h"

namespace tenon::property {
namespace {

using Rows = std::vector<const Row*>;
using Values = std::vector<Number>;

Number sum(const Values& values) { return std::accumulate(values.begin(), values.end(), Number{0}); }

double mean(const Values& values) {
  return static_cast<double>(sum(values)) / static_cast<double>(values.size());
}

double median(Values values) {
  std::sort(values.begin(), values.end());
  return mean({values[(values.size() - 1) / 2], values[values.size() / 2]});
}

/// `var_pop`, `var_samp`, `stddev_pop` or `stddev_samp`.
std::string spread(std::string_view function, const Values& values) {
  const std::size_t degrees = values.size() - (function.ends_with("samp") ? 1 : 0);
  if (degrees == 0) return "NULL";
  const double centre = mean(values);
  double squares = 0;
  for (const Number value : values) squares += std::pow(static_cast<double>(value) - centre, 2);
  const double variance = squares / static_cast<double>(degrees);
  return real_cell(function.starts_with("var") ? variance : std::sqrt(variance));
}

std::string aggregate_values(std::string_view function, const Values& values) {
  const std::set<Number> distinct(values.begin(), values.end());
  if (function == "count") return cell(std::ssize(values));
  if (function == "count_if")
    return cell(std::count_if(values.begin(), values.end(), [](Number v) { return v > 2; }));
  if (function == "count_distinct") return cell(std::ssize(distinct));
  if (function == "list") return list_cell(values);
  if (function == "set") return list_cell({distinct.begin(), distinct.end()});
  if (values.empty()) return "NULL";
  if (function == "sum") return cell(sum(values));
  if (function == "min") return cell(*distinct.begin());
  if (function == "max") return cell(*distinct.rbegin());
  if (function == "first") return cell(values.front());
  if (function == "last") return cell(values.back());
  if (function == "avg") return real_cell(mean(values));
  if (function == "median") return real_cell(median(values));
  return spread(function, values);
}

/// The rows are in the order of their arrival.
std::string aggregate_rows(std::string_view function, Rows rows) {
  if (function == "count_rows") return cell(std::ssize(rows));
  std::stable_sort(rows.begin(), rows.end(), [](const Row* a, const Row* b) { return a->time < b->time; });
  if (function == "first_note") return rows.empty() ? "NULL" : text_cell(rows.front()->note);
  if (function == "max_note") {
    std::optional<std::string> greatest;
    for (const Row* row : rows) greatest = std::max(greatest.value_or(""), row->note);
    return text_cell(greatest);
  }
  Values values;
  for (const Row* row : rows) {
    if (row->value) values.push_back(*row->value);
  }
  return aggregate_values(function, values);
}

bool stands_alone(const Arrival& arrival) { return arrival.late || !arrival.row.key || !arrival.row.time; }

bool in_range(const Step& step, Number length, const Arrival& row, const Arrival& other) {
  if (&row == &other) return true;
  const Number end = *row.row.time;
  return *other.row.time <= end && *other.row.time >= round_down(end - length, step.slice.value_or(1));
}

std::string aggregate_result(const Step& step, KeyType key_type, const Arrival& arrival,
                             const std::vector<Arrival*>& seen) {
  std::vector<std::string> cells{text_cell(side_name(arrival.side)), cell(arrival.row.time)};
  if (key_type != KeyType::composite) cells.push_back(key_cells(key_type, arrival.row.key).front());
  if (step.single_sided) cells.push_back(cell(arrival.row.id));
  for (const Aggregate& aggregate : step.aggregates) {
    Rows rows;
    for (const Arrival* other : seen) {
      if (other->side == aggregate.side &&
          in_range(step, aggregate.length.value_or(step.length), arrival, *other)) {
        rows.push_back(&other->row);
      }
    }
    cells.push_back(aggregate_rows(aggregate.function, rows));
  }
  return joined(cells);
}

}  // namespace

std::vector<std::string> join_aggregates(const Step& step, KeyType key_type, Arrivals& arrivals) {
  std::map<Maybe, std::vector<Arrival*>> by_key;
  for (Arrival& arrival : arrivals) {
    arrival.late = arrival.is_below(arrival.stamp());
    if (!stands_alone(arrival)) by_key[arrival.row.key].push_back(&arrival);
  }

  std::vector<std::string> results;
  for (Arrival& arrival : arrivals) {
    if ((step.single_sided && arrival.side != 0) || (arrival.late && step.on_late == "drop")) continue;
    std::vector<Arrival*> seen;
    if (stands_alone(arrival)) {
      seen.push_back(&arrival);
    } else {
      for (Arrival* other : by_key[arrival.row.key]) {
        if (in_range(step, step.length, arrival, *other) && comes_in_time(step, arrival, *other))
          seen.push_back(other);
      }
    }
    for (Arrival* other : seen) {
      if (other->side == arrival.side) continue;
      arrival.matched = true;
      if (step.single_sided) other->matched = true;
    }
    results.push_back(aggregate_result(step, key_type, arrival, seen));
  }
  return results;
}

std::vector<std::string> group_in_windows(const Step& step, KeyType key_type, Arrivals& arrivals) {
  std::map<std::pair<Number, Maybe>, Rows> groups;
  for (Arrival& arrival : arrivals) {
    if (!arrival.row.time) continue;
    const std::vector<Number> starts = open_windows(step.windows, *arrival.row.time, arrival.stamp());
    for (const Number start : starts) groups[{start, key_of(step, arrival.row)}].push_back(&arrival.row);
    arrival.late = starts.empty();
  }

  std::vector<std::string> results;
  for (const auto& [group, rows] : groups) {
    const auto& [start, key] = group;
    std::vector<std::string> cells{cell(start), cell(start + step.windows.size)};
    if (step.key_test != KeyTest::none) cells.push_back(joined(key_cells(key_type, key)));
    for (const Aggregate& aggregate : step.aggregates)
      cells.push_back(aggregate_rows(aggregate.function, rows));
    results.push_back(joined(cells));
  }
  return results;
}

}  // namespace tenon::property
