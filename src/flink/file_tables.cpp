// Files, for Flink's filesystem connector; and the formats that files share with topics.

#include <algorithm>
#include <array>

#include "base/names.h"
#include "connect/byte_streams.h"
#include "connect/file_options.h"
#include "flink/refusal.h"
#include "flink/tables.h"
#include "format/csv_layout.h"

namespace tenon::flink {
namespace {

using connect::FileFormat;

void set_path(Table& table, const std::string& path, Script& script) {
  table.set("connector", "filesystem");
  table.set("path", path);
  if (!path.starts_with('/') && !path.starts_with("${") && path.find("://") == std::string::npos)
    script.note(Difference::relative_paths);
}

void set_parquet(Table& table, Script& script) {
  script.need("flink-sql-parquet with Hadoop's client");
  table.set("format", "parquet");
  table.set("parquet.utc-timezone", "true");
}

/// Flink takes a folder, and a regular expression for the whole paths of its files.
void set_input_path(Table& table, const Endpoint& file, const std::string& path, Script& script) {
  const std::size_t wildcard = path.find_first_of("*?[");
  if (wildcard == std::string::npos) return set_path(table, path, script);
  const std::string folder = connect::folder_of(path);
  if (folder.empty() || wildcard < folder.size() || path.find('[') != std::string::npos ||
      path.find("**") != std::string::npos)
    refuse(file.subject, "Its glob must be a folder and a name with * or ?, as in 'orders/*.csv'.");
  const std::string_view parent = std::string_view(folder).substr(0, folder.size() - 1);
  const std::string last = std::string(parent.substr(parent.rfind('/') + 1));
  std::string pattern =
      last.starts_with('.') || last.find("${") != std::string::npos ? ".*/\\Q" : ".*/\\Q" + last + "/";
  for (const char c : path.substr(folder.size()))
    pattern += c == '*' ? "\\E[^/]*\\Q" : c == '?' ? "\\E[^/]\\Q" : std::string(1, c);
  set_path(table, folder, script);
  table.set("source.path.regex-pattern", pattern + "\\E");
  // It reads one file after another, under one watermark.
  table.is_in_order = false;
}

format::CsvLayout csv_layout_of(const connect::InputFile& file, const format::ReadOptions& reading,
                                const Schema& columns) {
  format::Cutter cutter(format::TextStream(
      file.name, connect::decompressed(file.name, connect::stream_stored_file(file)), reading));
  return format::read_csv_layout(cutter, reading, columns);
}

/// Flink takes fields by their order, so the table needs those of the file.
char take_csv_layout(Table& table, const Endpoint& file, std::span<const connect::InputFile> files,
                     Script& script) {
  constexpr std::size_t most_compared = 16;
  std::optional<format::CsvLayout> first;
  for (const connect::InputFile& stored : files.first(std::min(files.size(), most_compared))) {
    const format::CsvLayout layout = csv_layout_of(stored, table.reading, file.columns);
    if (layout.names.empty()) continue;
    if (!first) first = layout;
    if (layout.names != first->names || layout.dialect.separator != first->dialect.separator)
      refuse(file.subject,
             "Its files differ in their columns or separators, and Flink reads all in one way.");
    if (layout.dialect.spaced || layout.has_extra_separator)
      refuse(file.subject,
             "Its file has a space after each separator, or a separator at the end of each row.");
  }
  table.has_header = first ? first->has_header : table.reading.header.value_or(true);
  if (first && table.reading.header != false) {
    table.fields = first->names;
  } else {
    for (const Field& column : file.columns) table.fields.push_back(column.name);
  }
  if (first) return first->dialect.separator;
  script.note(fmt::format(
      "{} is taken to have exactly the declared columns, in their order, as its file was not there to see.",
      file.subject));
  return table.reading.separator.value_or(',');
}

}  // namespace

void check_reading(const Endpoint& input, bool is_csv_file) {
  constexpr auto harmless =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"time_zone", "utc"},
                                                                    {"date_order", ""},
                                                                    {"decimal_separator", "."},
                                                                    {"skip_lines", "0"},
                                                                    {"encoding", "utf-8"},
                                                                    {"time_unit", "ms"},
                                                                    {"time_unit", "s"},
                                                                    {"skip_blank_rows", "false"},
                                                                    {"nulls", ""}});
  for (const plan::Option& option : input.options) {
    const auto has_name = [&](const auto& entry) { return entry.first == option.name; };
    const auto is_it = [&](const auto& entry) {
      return has_name(entry) && option.values.size() == 1 && same_name(entry.second, option.values[0]);
    };
    if (std::ranges::none_of(harmless, has_name) || std::ranges::any_of(harmless, is_it)) continue;
    if (option.name != "nulls" || !is_csv_file)
      refuse(input.subject, fmt::format("Flink has no equal of its option {}.", option.name));
  }
}

void set_text_format(Table& table, const Endpoint& end, const std::string& prefix,
                     std::optional<char> csv_separator, Script& script) {
  table.set(prefix + "format", csv_separator ? "csv" : "json");
  const bool writes_decimals = end.is_sink && std::ranges::any_of(end.columns, [](const Field& column) {
                                 return column.type.kind() == Kind::decimal || column.type.is_nested();
                               });
  if (!csv_separator) {
    if (!end.is_sink) script.note(Difference::json_keys);
    if (writes_decimals) table.set(prefix + "json.encode.decimal-as-plain-number", "true");
    return;
  }
  if (end.is_sink &&
      std::ranges::any_of(end.columns, [](const Field& column) { return column.type.is_nested(); }))
    refuse(end.subject,
           "It has a nested column, which Flink does not write as JSON in CSV. Use JSON as the format.");
  script.note(Difference::csv_nulls);
  if (csv_separator != ',')
    table.set(prefix + "csv.field-delimiter", csv_separator == '\t' ? "\\t" : std::string(1, *csv_separator));
  if (!end.is_sink) table.set(prefix + "csv.null-literal", "");
  if (!table.reading.quoting) table.set(prefix + "csv.disable-quote-character", "true");
  if (writes_decimals) table.set(prefix + "csv.write-bigdecimal-in-scientific-notation", "false");
}

Table file_input_table(const Endpoint& file, const Outside& outside, Script& script) {
  const connect::InputOptions options(file.options);
  if (options.paths.size() != 1)
    refuse(file.subject, "It has several paths. Declare a stream for each, and use UNION ALL.");
  const std::vector<connect::InputFile> files = outside.files_of(file.options);
  const std::optional<FileFormat> format =
      options.format ? options.format
                     : connect::format_of_path(files.empty() ? options.paths[0] : files[0].name);
  if (!format) refuse(file.subject, "Its path does not show its format. Give it the option format.");
  Table table;
  set_input_path(table, file, options.paths[0], script);
  if (format == FileFormat::parquet) {
    set_parquet(table, script);
    return table;
  }
  const bool is_csv = format != FileFormat::jsonl;
  check_reading(file, is_csv);
  table.reading = options.for_reader(*format);
  table.text = is_csv ? Table::Text::all : Table::Text::timestamps;
  set_text_format(table, file, "",
                  is_csv ? std::optional(take_csv_layout(table, file, files, script)) : std::nullopt, script);
  return table;
}

Table file_output_table(const Endpoint& file, Script& script) {
  const connect::OutputOptions options(file.options);
  Table table;
  if (options.path == connect::standard_stream) {
    table.set("connector", "print");
    script.note("A sink on standard output prints to that of Flink's task managers, in Flink's own form.");
    return table;
  }
  if (options.compression != connect::Compression::none)
    refuse(file.subject, "Flink does not compress CSV or JSON files.");
  if (options.writer.is_for_spreadsheet || options.writer.format == format::OutputFormat::table)
    refuse(file.subject, "Flink has neither of the formats 'excel' and 'table'.");
  if (options.writer.decimal_mark != '.') refuse(file.subject, "Flink writes no decimal commas.");
  set_path(table, options.path, script);
  script.note(Difference::part_files);
  if (options.writer.format == format::OutputFormat::parquet) {
    set_parquet(table, script);
  } else {
    const bool is_csv = options.writer.format == format::OutputFormat::csv;
    set_text_format(table, file, "", is_csv ? std::optional(options.writer.separator) : std::nullopt, script);
  }
  return table;
}

}  // namespace tenon::flink
