#pragma once

#include <cstdint>
#include <string_view>

namespace tenon::flink {

/// How an export may still behave otherwise than its script. The export starts with those that apply to it.
enum class Difference : std::uint8_t {
  batch,
  placeholders,
  late_rows,
  null_times,
  null_window_times,
  partitions,
  max_jump,
  result_timing,
  retractions,
  state,
  revised_pairs,
  arrival_order,
  open_duplicates,
  tied_versions,
  tied_values,
  milliseconds,
  time_of_day,
  early_times,
  lookup_failures,
  arithmetic,
  double_sums,
  exact_distinct,
  patterns,
  text_values,
  csv_nulls,
  json_keys,
  relative_paths,
  part_files,
  topic_formats,
  avro_times,
  debezium,
  database_url,
  database_tables,
  dead_letters,
};

std::string_view difference_text(Difference difference);

}  // namespace tenon::flink
