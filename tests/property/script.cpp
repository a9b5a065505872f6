#include "property/script.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include "base/time.h"
#include "property/answer.h"

namespace tenon::property {
namespace {

using Parts = std::vector<std::string>;

Parts key_columns(KeyType type) { return type == KeyType::composite ? Parts{"k", "k2"} : Parts{"k"}; }

std::string column_names(KeyType type) { return "id, " + joined(key_columns(type)) + ", ts, v, pk, note"; }

std::string timestamp_cell(const Encoding& encoding, Maybe time) {
  if (!time) return "NULL";
  const Number ns = *time * encoding.unit_ns;
  const std::time_t seconds = floor_div(ns, ns_per_second);
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 32> clock{};
  std::strftime(clock.data(), clock.size(), "%Y-%m-%d %H:%M:%S", &fields);
  const std::string fraction = fmt::format("{:09}", ns - (seconds * ns_per_second));
  return fmt::format("'{}.{}'", clock.data(), fraction.substr(0, encoding.precision));
}

std::string row_cells(const Encoding& encoding, const Row& row) {
  return joined({cell(row.id), joined(key_cells(encoding.key_type, row.key)),
                 timestamp_cell(encoding, row.time), cell(row.value), cell(row.primary_key),
                 text_cell(row.note)});
}

std::string aggregate_call(const Step& step, const Aggregate& aggregate) {
  const std::string side = side_name(aggregate.side);
  const std::string_view function = aggregate.function;
  if (function == "count_rows") return step.family == Family::group ? "count(*)" : "count(" + side + ".*)";
  if (function == "count_distinct") return "count(DISTINCT " + side + ".v)";
  if (function == "count_if") return "count_if(" + side + ".v > 2)";
  if (function == "first_note") return "first(" + side + ".note)";
  if (function == "max_note") return "max(" + side + ".note)";
  return fmt::format("{}({}.v)", function, side);
}

/// The SQL of one step.
class StepWriter {
 public:
  StepWriter(const Scenario& scenario, const Step& step) : scenario_(scenario), step_(step) {}

  std::string select() const { return "SELECT " + joined(columns()) + "\n" + from(); }

  std::string from() const {
    if (step_.family == Family::group) {
      return "FROM " + table(0) + " GROUP BY " + joined(group_columns()) + options("\nSETTINGS ", "");
    }
    std::string text = "FROM " + table(0);
    for (std::size_t side = 1; side < step_.inputs.size(); ++side) {
      text += fmt::format(" {} JOIN {}\nON {}", join_words(), table(side), joined(conditions(side), " AND "));
    }
    if (step_.family == Family::aggregate) text += " WITHIN " + span(step_.length);
    return text + options("\nWITH (", ")");
  }

 private:
  std::string span(Number units) const { return fmt::format("{}{}", units, scenario_.encoding.unit); }

  std::string shifted_time(Number units) const {
    return units == 0 ? "l.ts" : fmt::format("l.ts {} {}", units < 0 ? '-' : '+', span(std::abs(units)));
  }

  Parts group_columns() const {
    Parts parts{"window_start", "window_end"};
    if (step_.key_test != KeyTest::none) parts.push_back(joined(key_columns(scenario_.encoding.key_type)));
    return parts;
  }

  Parts columns() const {
    Parts parts;
    if (step_.family == Family::group) {
      parts = group_columns();
    } else if (step_.family == Family::aggregate) {
      parts = {"branch", "event_time"};
      if (scenario_.encoding.key_type != KeyType::composite) parts.emplace_back("key");
      if (step_.single_sided) parts.emplace_back("l.id");
    } else {
      Parts names{"id", "ts", "v", "note"};
      if (step_.family == Family::window) names.insert(names.end(), {"window_start", "window_end"});
      for (const char* side : {"l", "r"}) {
        for (const std::string& name : names) parts.push_back(fmt::format("{0}.{1} AS {0}_{1}", side, name));
      }
    }
    for (const Aggregate& aggregate : step_.aggregates) {
      const std::string length = aggregate.length ? " WITHIN " + span(*aggregate.length) : "";
      parts.push_back(fmt::format("{}{} AS {}_{}", aggregate_call(step_, aggregate), length,
                                  aggregate.function, parts.size()));
    }
    return parts;
  }

  std::string table(std::size_t side) const {
    const std::size_t input = step_.inputs[side];
    std::string name = "results";
    if (input != first_results)
      name = input_name(input) + (scenario_.inputs[input].filtered ? "_filtered" : "");
    if (step_.family == Family::window || step_.family == Family::group) {
      const auto [size, slide, offset] = step_.windows;
      Parts arguments{name, "ts"};
      if (slide != size) arguments.push_back(span(slide));
      arguments.push_back(span(size));
      if (offset != 0) arguments.push_back(span(offset));
      name = fmt::format("{}({})", slide == size ? "tumble" : "hop", joined(arguments));
    }
    return name + " " + side_name(side);
  }

  std::string join_words() const {
    const std::string type(step_.type.words);
    switch (step_.family) {
      case Family::aggregate: return step_.single_sided ? "LEFT AGGREGATE" : "FULL AGGREGATE";
      case Family::asof: return type + " ASOF";
      case Family::latest: return type + " LATEST";
      case Family::all: return type + " ALL";
      default: return step_.one_to_one ? type + " ONE TO ONE" : type;
    }
  }

  Parts conditions(std::size_t side) const {
    Parts parts;
    if (step_.key_test != KeyTest::none) {
      const char* const test = step_.key_test == KeyTest::equal ? "=" : "IS NOT DISTINCT FROM";
      for (const std::string& column : key_columns(scenario_.encoding.key_type)) {
        parts.push_back(fmt::format("l.{0} {1} {2}.{0}", column, test, side_name(side)));
      }
    }
    if (step_.family == Family::interval) {
      parts.push_back(
          fmt::format("r.ts {} {}", step_.lower.open ? ">" : ">=", shifted_time(step_.lower.gap)));
      parts.push_back(
          fmt::format("{} {} r.ts", shifted_time(step_.upper.gap), step_.upper.open ? ">" : ">="));
    }
    if (step_.family == Family::asof) {
      parts.push_back(fmt::format("{} {}{} r.ts", shifted_time(step_.shift),
                                  step_.direction == Direction::ahead ? "<" : ">", step_.strict ? "" : "="));
    }
    if (step_.tests_left) parts.emplace_back("l.v <> 0");
    if (step_.tests_right) parts.emplace_back("r.v <> 1");
    if (step_.pair_test == PairTest::values) parts.emplace_back("(l.v + r.v) % 3 <> 0");
    if (step_.pair_test == PairTest::time_order) parts.emplace_back("l.ts <= r.ts");
    return parts;
  }

  /// Only those that differ from their defaults, so that the defaults are tested too.
  std::string options(const std::string& before, const std::string& after) const {
    Parts parts;
    if (step_.on_late != "unmatched") parts.push_back(fmt::format("on_late = '{}'", step_.on_late));
    if (step_.on_duplicate != "drop") parts.push_back(fmt::format("on_duplicate = '{}'", step_.on_duplicate));
    if (step_.max_capacity) parts.push_back("max_capacity = " + cell(step_.max_capacity));
    if (step_.max_matched_keys) parts.push_back("max_matched_keys = " + cell(step_.max_matched_keys));
    if (step_.keep_versions) parts.push_back("keep_versions = " + cell(step_.keep_versions));
    if (step_.tolerance) parts.push_back("tolerance = " + span(*step_.tolerance));
    if (step_.slice) parts.push_back("slice = " + span(*step_.slice));
    if (step_.direction == Direction::nearest) parts.emplace_back("direction = 'nearest'");
    if (step_.waits_for_watermark != (step_.direction != Direction::back)) {
      parts.emplace_back(step_.waits_for_watermark ? "wait = 'watermark'" : "wait = 'caught_up'");
    }
    return parts.empty() ? "" : before + joined(parts) + after;
  }

  const Scenario& scenario_;
  const Step& step_;
};

std::string declaration(const Encoding& encoding, std::size_t number, const Input& input) {
  const bool text_key =
      encoding.key_type == KeyType::short_string || encoding.key_type == KeyType::long_string;
  Parts parts{"id BIGINT", text_key ? "k STRING" : "k BIGINT"};
  if (encoding.key_type == KeyType::composite) parts.emplace_back("k2 STRING");
  parts.push_back(fmt::format("ts TIMESTAMP({}), v BIGINT, pk BIGINT, note STRING", encoding.precision));
  if (input.delay) parts.push_back(fmt::format("WATERMARK FOR ts AS ts - {}{}", *input.delay, encoding.unit));
  if (input.has_primary_key) parts.emplace_back("PRIMARY KEY (pk)");

  const std::string name = input_name(number);
  std::string text = fmt::format("CREATE STREAM {} ({})", name, joined(parts));
  if (!input.scripted) {
    Parts files;
    for (std::size_t partition = 0; partition < input.partitions; ++partition) {
      files.push_back(text_cell(file_name(number, partition)));
    }
    const std::string jump =
        input.max_jump ? fmt::format(", max_jump = {}{}", *input.max_jump, encoding.unit) : "";
    text += fmt::format(" WITH (path = [{}]{})", joined(files), jump);
  }
  if (input.filtered) {
    text += fmt::format(";\nCREATE VIEW {0}_filtered AS SELECT * FROM {0} WHERE v IS DISTINCT FROM {1}", name,
                        filtered_value);
  }
  return text + ";\n";
}

std::string query(const Scenario& scenario) {
  const StepWriter first(scenario, scenario.step);
  if (!scenario.chain) return first.select() + ";\n";

  const std::string side = side_name(scenario.chain->carried_side);
  Parts columns{fmt::format("coalesce(l.id, 0) * {} + coalesce(r.id, 0) AS id", id_base)};
  // A missing side has the key and the note that a Row has by default.
  columns.push_back(scenario.encoding.key_type == KeyType::composite
                        ? fmt::format("coalesce({0}.k, 0) AS k, {0}.k2", side)
                        : side + ".k");
  columns.push_back(fmt::format("{0}.ts, {0}.v, coalesce({0}.note, '') AS note", side));
  return fmt::format("CREATE VIEW results AS SELECT {}\n{};\n{};\n", joined(columns), first.from(),
                     StepWriter(scenario, scenario.chain->step).select());
}

/// One row a line. Those that follow each other in one input share a statement.
void add_changes(const Scenario& scenario, bool live, Script& script) {
  Number line = std::count(script.text.begin(), script.text.end(), '\n');
  const Row* previous = nullptr;
  for (const Row& row : scenario.rows) {
    if (row.live != live || !scenario.inputs[row.input].scripted) continue;
    script.id_at_line[++line] = row.id;
    if (row.deletes) {
      script.text +=
          fmt::format("DELETE FROM {} WHERE pk = {};\n", input_name(row.input), cell(row.primary_key));
    } else if (previous != nullptr && !previous->deletes && previous->input == row.input) {
      script.text[script.text.size() - 2] = ',';
      script.text += fmt::format("  ({});\n", row_cells(scenario.encoding, row));
    } else {
      script.text += fmt::format("INSERT INTO {} ({}) VALUES ({});\n", input_name(row.input),
                                 column_names(scenario.encoding.key_type), row_cells(scenario.encoding, row));
    }
    previous = &row;
  }
}

}  // namespace

Script write_script(const Scenario& scenario) {
  Script script;
  for (std::size_t input = 0; input < scenario.inputs.size(); ++input) {
    script.text += declaration(scenario.encoding, input, scenario.inputs[input]);
  }
  add_changes(scenario, false, script);
  script.text += query(scenario);
  add_changes(scenario, true, script);
  return script;
}

std::string file_name(std::size_t input, std::size_t partition) {
  return fmt::format("{}{}.csv", input_name(input), partition);
}

std::string describe(const Scenario& scenario) {
  const auto [threads, shards, block_rows, delivery] = scenario.execution;
  std::string text = write_script(scenario).text;
  text += fmt::format("-- threads {}, shards {}, blocks of at most {} rows{}\n", threads, shards, block_rows,
                      std::array{"", ", as a backlog", ", live"}[static_cast<std::size_t>(delivery)]);
  text += fmt::format("-- Results give times in {} from 1970. Files have {}\n", scenario.encoding.unit,
                      column_names(scenario.encoding.key_type));
  for (const Row& row : scenario.rows) {
    if (scenario.inputs[row.input].scripted) continue;
    text +=
        fmt::format("-- {}: {}\n", file_name(row.input, row.partition), row_cells(scenario.encoding, row));
  }
  return text;
}

}  // namespace tenon::property
