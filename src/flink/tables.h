#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "flink/outside.h"
#include "flink/select.h"
#include "flink/uses.h"
#include "format/read_options.h"

// Sources and sinks as Flink's tables.
namespace tenon::flink {

/// Each declares what it needs, and gives the source's columns.
Select source_table(const plan::Source& source, const Uses& uses, const Outside& outside, Script& script);
Select inserted_rows(const plan::Plan& plan, std::size_t source, const Uses& uses, Script& script);
/// Only the columns that are not computed.
Select lookup_table(const plan::Lookup& lookup, Script& script);

void write_sink(const plan::Sink& sink, const Schema& schema, const Select& rows, Script& script);

/// What a connector makes of a table.
struct Table {
  /// Which columns Flink reads as text, because its format would not take what Tenon's does.
  enum class Text : std::uint8_t { none, timestamps, all };

  void set(std::string name, std::string value) { options.emplace_back(std::move(name), std::move(value)); }

  std::vector<std::pair<std::string, std::string>> options;
  Text text = Text::none;
  format::ReadOptions reading;
  /// For a CSV file: all its fields, in its order.
  std::vector<std::string> fields;
  bool has_header = false;
  /// Whether rows come in an order that a watermark can follow.
  bool is_in_order = true;
  bool has_zones = true;
  bool has_primary_key = false;
};

/// A stream or a sink, as its connector sees it.
struct Endpoint {
  /// As the subject of a sentence.
  std::string subject;
  /// With placeholders for its secrets.
  plan::Options options;
  /// Those that are in its records.
  Schema columns;
  std::vector<std::size_t> primary_key;
  bool is_sink = false;
};

Table file_input_table(const Endpoint& file, const Outside& outside, Script& script);
Table file_output_table(const Endpoint& file, Script& script);
Table topic_table(const Endpoint& topic, Script& script);
/// `asking` is null unless a lookup asks it.
Table database_table(const Endpoint& database, const plan::Asking* asking, Script& script);

/// Refuses the ways of spelling values that Flink does not read.
void check_reading(const Endpoint& input, bool is_csv_file);
/// The options of `csv` or `json` for a file or a message. `prefix` is `key.`, `value.` or empty.
void set_text_format(Table& table, const Endpoint& end, const std::string& prefix,
                     std::optional<char> csv_separator, Script& script);

}  // namespace tenon::flink
