#include "flink/differences.h"

namespace tenon::flink {

std::string_view difference_text(Difference difference) {
  switch (difference) {
    case Difference::batch:
      return "This is a batch job, since all inputs end and a streaming job would lack a watermark or take "
             "rows "
             "back. Results appear at the end, and no row is late.";
    case Difference::placeholders:
      return "Flink does not fill placeholders. Replace each one before you submit the script.";
    case Difference::late_rows:
      return "Late rows: Flink drops them, or still matches them in an interval join, and counts none in a "
             "ledger. "
             "It moves its watermarks by the clock, so which rows are late can vary from run to run.";
    case Difference::null_times: return "A row whose event time is NULL fails the job.";
    case Difference::null_window_times:
      return "A row whose time is NULL is in no window and gives no result.";
    case Difference::partitions:
      return "Watermarks: each partition of a topic has its own, as in Tenon. But Flink does not read them "
             "in step, "
             "so a backlog takes more state, and it finds a partition idle by the clock alone.";
    case Difference::max_jump: return "max_jump is left out: one stray time far ahead makes later rows late.";
    case Difference::result_timing:
      return "ASOF and aggregate joins answer a row only once all watermarks have passed it, as with wait = "
             "'watermark'. A quiet input holds their results back, and their order is not kept.";
    case Difference::retractions:
      return "Retractions: Flink gives some rows early, and takes them back or updates them later. The rows "
             "that remain are the result.";
    case Difference::state:
      return "State: a join or group with no time bound, or a SEMI interval join, keeps its rows for ever. "
             "table.exec.state.ttl would bound that, and lose matches.";
    case Difference::revised_pairs:
      return "Joins with a table: Tenon loads the stored right rows first, and answers each left row once. "
             "Flink "
             "keeps the left rows, and revises their results whenever the right side changes.";
    case Difference::arrival_order:
      return "The last row of a key is the last to reach Flink, which is sure only within one file or "
             "partition "
             "that one task reads.";
    case Difference::open_duplicates:
      return "If several rows of a table have one primary key, Flink keeps any one of them, and Tenon the "
             "last.";
    case Difference::tied_versions:
      return "Of several versions with one key and time, Flink may take any, and Tenon takes the last.";
    case Difference::tied_values: return "first, last and list may take the values of one time in any order.";
    case Difference::milliseconds:
      return "ASOF and aggregate joins compare times to the millisecond, though these columns can hold more.";
    case Difference::time_of_day: return "A TIME has at most milliseconds.";
    case Difference::early_times: return "Flink's date functions can be wrong for times before 1970.";
    case Difference::lookup_failures:
      return "Lookups go one key at a time, with no time-out, and fail the job once their retries are used "
             "up.";
    case Difference::arithmetic:
      return "An integer that overflows wraps around, where Tenon has a bad row. NaN equals nothing, and an "
             "integer meets a DOUBLE as a DOUBLE.";
    case Difference::double_sums: return "The last digits of floating-point aggregates may differ.";
    case Difference::exact_distinct: return "approx_count_distinct is exact at any size.";
    case Difference::patterns: return "Regular expressions are Java's, not RE2's.";
    case Difference::text_values:
      return "Flink reads text by its own rules. It fails on spellings such as NA, 31.01.2025 or a time with "
             "an "
             "offset, and cuts a fraction from what should be an integer.";
    case Difference::csv_nulls: return "In CSV, Flink does not tell an empty string from NULL.";
    case Difference::json_keys: return "A JSON key must have the case of its column, or the value is NULL.";
    case Difference::relative_paths:
      return "Paths are as the script has them. On a cluster, make them absolute, and reachable from each "
             "node.";
    case Difference::part_files:
      return "A file sink is a folder of part files, with no header line. Flink adds to it, spells values in "
             "its "
             "own way, and shows the parts of a streaming job only at checkpoints and at the end.";
    case Difference::topic_formats:
      return "Flink spells times in messages in its own way, and delivers at least once only with "
             "checkpoints.";
    case Difference::avro_times:
      return "Flink takes each Avro timestamp for milliseconds, and registers schemas under its own names.";
    case Difference::debezium:
      return "Debezium's updates and deletes must have the whole row in \"before\". For JSON events that "
             "come "
             "with their schema, add 'debezium-json.schema-include' = 'true'.";
    case Difference::database_url:
      return "A placeholder that stands for a whole url needs JDBC's form: "
             "jdbc:postgresql://host:port/database?user=...&password=...";
    case Difference::database_tables:
      return "Flink creates no table, converts no column to another type, and folds column names to lower "
             "case.";
    case Difference::dead_letters: break;
  }
  return "The sink for dead letters is left out: a bad row fails the job.";
}

}  // namespace tenon::flink
