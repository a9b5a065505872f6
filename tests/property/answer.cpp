#include "property/answer.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>

namespace tenon::property {
namespace {

using Lines = std::vector<std::string>;

Lines sorted(Lines lines) {
  std::sort(lines.begin(), lines.end());
  return lines;
}

Lines distinct(Lines lines) {
  lines = sorted(std::move(lines));
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return lines;
}

/// Some of the lines that only the first has. Both are sorted.
std::string surplus(std::string_view title, const Lines& first, const Lines& second) {
  constexpr std::size_t shown = 10;
  Lines lines;
  std::set_difference(first.begin(), first.end(), second.begin(), second.end(), std::back_inserter(lines));
  const std::size_t count = lines.size();
  if (count == 0) return "";
  lines.resize(std::min(count, shown));
  return fmt::format("{} ({}):\n  {}\n", title, count, joined(lines, "\n  "));
}

std::string compare(const std::string& what, const Lines& expected, const Lines& actual) {
  return surplus("missing " + what, expected, actual) + surplus("extra " + what, actual, expected);
}

bool keeps_order(const Step& step, bool is_live) {
  if (step.family != Family::asof) {
    return step.family == Family::latest || step.family == Family::all || step.family == Family::current;
  }
  return !is_live || step.direction == Direction::back || step.tolerance;
}

/// An enrichment join keeps the order of each partition's left rows. A result starts with its left id.
std::string check_order(const Scenario& scenario, const Lines& results) {
  if (scenario.chain) return "";
  std::map<Number, std::size_t> partition_of;
  for (const Row& row : scenario.rows) {
    if (keeps_order(scenario.step, row.live || scenario.execution.delivery == Execution::Delivery::live))
      partition_of[row.id] = row.partition;
  }
  if (partition_of.empty()) return "";
  std::map<std::size_t, Number> last_id;
  for (const std::string& result : results) {
    const auto found = partition_of.find(std::stoll(result));
    if (found == partition_of.end()) continue;
    const auto [id, partition] = *found;
    if (id < last_id[partition]) return fmt::format("row {} came out after row {}\n", id, last_id[partition]);
    last_id[partition] = id;
  }
  return "";
}

bool reads_an_input_twice(const Step& step) {
  return std::count(step.inputs.begin(), step.inputs.end(), step.inputs.front()) > 1;
}

}  // namespace

std::string cell(Maybe number) { return number ? std::to_string(*number) : "NULL"; }

std::string real_cell(double number) {
  // Moves fractions such as 1/128 off the point where their rounding would turn on the last bit.
  constexpr double nudge = 1e-9;
  return fmt::format("{:.6f}", number + nudge);
}

std::string text_cell(const std::optional<std::string>& text) { return text ? "'" + *text + "'" : "NULL"; }

std::string joined(const Lines& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string list_cell(const std::vector<Number>& values) {
  std::vector<std::string> cells;
  for (const Number value : values) cells.push_back(cell(value));
  return "[" + joined(cells) + "]";
}

Maybe integer_part(KeyType type, Maybe key) {
  if (type == KeyType::composite) return key.value_or(0) / 2;
  return key && *key % 2 == 1 ? -*key : key;
}

std::optional<std::string> text_part(KeyType type, Maybe key) {
  if (!key) return std::nullopt;
  if (type == KeyType::composite) return *key % 2 == 0 ? "" : "odd";
  if (*key == 0) return "";
  return (type == KeyType::long_string ? "a key that is longer than two words: " : "") + cell(key);
}

Lines key_cells(KeyType type, Maybe key) {
  if (type == KeyType::integer) return {cell(integer_part(type, key))};
  if (type == KeyType::composite) return {cell(integer_part(type, key)), text_cell(text_part(type, key))};
  return {text_cell(text_part(type, key))};
}

std::string input_line(std::string_view name, std::uint64_t read, std::uint64_t rejected) {
  return fmt::format("input {}: read {}, rejected {}", name, read, rejected);
}

std::string join_line(std::string_view kind, std::uint64_t emitted, const std::vector<join::Counts>& sides) {
  std::string line = fmt::format("{} join: emitted {}", kind, emitted);
  for (const join::Counts& side : sides) {
    line += fmt::format("; rows {}, matched {}, unmatched {}, late {}, duplicate {}", side.rows, side.matched,
                        side.unmatched, side.late, side.duplicate);
  }
  return line;
}

std::string group_line(std::uint64_t rows, std::uint64_t late, std::uint64_t null_time,
                       std::uint64_t emitted) {
  return fmt::format("group: rows {}, late {}, no time {}, emitted {}", rows, late, null_time, emitted);
}

std::string dead_letter_line(std::string_view reason, std::string_view input, Number id) {
  return fmt::format("{} row {} of {}", reason, id, input);
}

std::string differences(const Scenario& scenario, const Answer& expected, const Answer& actual) {
  if (expected.failure) {
    if (actual.failure && actual.failure->find(*expected.failure) != std::string::npos) return "";
    return fmt::format("expected an error with '{}', got: {}\n", *expected.failure,
                       actual.failure.value_or("none"));
  }
  if (actual.failure) return "the run failed: " + *actual.failure + "\n";

  // Whether a row that is set aside on both sides of a join is written once or twice is not fixed.
  const auto letters = reads_an_input_twice(scenario.step) ? distinct : sorted;
  const std::string found =
      compare("rows", sorted(expected.rows), sorted(actual.rows)) +
      compare("counts", sorted(expected.ledger), sorted(actual.ledger)) +
      compare("dead letters", letters(expected.dead_letters), letters(actual.dead_letters));
  return found.empty() ? check_order(scenario, actual.rows) : found;
}

}  // namespace tenon::property
