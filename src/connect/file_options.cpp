#include "connect/file_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/descriptor.h"
#include "base/names.h"
#include "connect/option_values.h"

namespace tenon::connect {
namespace {

using plan::Option;
using plan::OptionError;

std::string extension_of(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  return dot == std::string_view::npos || path[dot] == '/' ? "" : lower_case(path.substr(dot + 1));
}

std::string extension_inside_archive(std::string_view path) {
  if (compression_of_path(path) != Compression::none) path = path.substr(0, path.rfind('.'));
  return extension_of(path);
}

const Option& path_option(const plan::Options& options) {
  const Option* path = find_option(options, "path");
  if (path == nullptr || path->values.empty()) {
    throw OptionError("path", "a path is needed, as in WITH (path = 'orders.csv')");
  }
  return *path;
}

Compression compression_option(const Option& option) {
  const std::string name = lower_case(only_value(option));
  if (name == "gzip") return Compression::gzip;
  if (name == "zstd") return Compression::zstd;
  if (name != "none") refuse_value(option, "'gzip', 'zstd' or 'none'");
  return Compression::none;
}

FileFormat output_format(const plan::Options& options, const std::string& path) {
  if (const Option* option = find_option(options, "format")) {
    const auto named = format_named(only_value(*option));
    if (!named) refuse_value(*option, "'csv', 'tsv', 'jsonl', 'parquet', 'excel' or 'table'");
    return *named;
  }
  // CSV under one of these names would be a nasty surprise.
  constexpr std::array<std::string_view, 11> foreign = {"arrow",  "avro", "bz2",  "feather", "lz4", "orc",
                                                        "sqlite", "xls",  "xlsx", "xz",      "zip"};
  if (const std::string extension = extension_inside_archive(path);
      std::ranges::count(foreign, extension) != 0) {
    throw OptionError(
        "path",
        fmt::format(
            "cannot write {}: Tenon writes .parquet, and .csv, .tsv and .jsonl, plain or as .gz or .zst. "
            "For a spreadsheet, write a .csv in the format excel",
            quoted_path(path)));
  }
  return format_of_path(path).value_or(FileFormat::csv);
}

void apply(const Option& option, format::ReadOptions& to) {
  try {
    format::set_read_option(to, option.name, option.values);
  } catch (const UsageError& error) {
    throw OptionError(option.name, error.what());
  }
}

format::ReadOptions reader_defaults(FileFormat file_format) {
  format::ReadOptions options;
  if (file_format == FileFormat::jsonl) options.format = format::InputFormat::jsonl;
  if (file_format == FileFormat::tsv) options.separator = '\t';
  return options;
}

}  // namespace

bool names_files(const plan::Options& options) {
  const Option* connector = find_option(options, "connector");
  return connector == nullptr || same_name(only_value(*connector), "file") ||
         same_name(only_value(*connector), "filesystem");
}

void check_file_has_no_key(bool has_primary_key) {
  if (has_primary_key)
    throw UsageError("a file can't replace or delete a row, so its sink takes no PRIMARY KEY");
}

std::optional<FileFormat> format_named(std::string_view name) {
  const std::string lower = lower_case(name);
  if (lower == "csv") return FileFormat::csv;
  if (lower == "tsv") return FileFormat::tsv;
  if (lower == "jsonl" || lower == "json" || lower == "ndjson") return FileFormat::jsonl;
  if (lower == "parquet") return FileFormat::parquet;
  if (lower == "excel") return FileFormat::excel;
  return lower == "table" ? std::optional(FileFormat::table) : std::nullopt;
}

std::optional<FileFormat> format_of_path(std::string_view path) {
  const auto named = format_named(extension_inside_archive(path));
  return named >= FileFormat::excel ? std::nullopt : named;
}

Compression compression_of_path(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == "gz" || extension == "gzip") return Compression::gzip;
  return extension == "zst" || extension == "zstd" ? Compression::zstd : Compression::none;
}

InputOptions::InputOptions(const plan::Options& options) {
  std::vector<std::string> known = format::read_option_names();
  known.insert(known.begin(), {"path", "format", "connector", "follow", "max_jump", "idle_timeout"});
  check_names(options, "a file", known);
  paths = path_option(options).values;
  for (const Option& option : options) {
    if (option.name == "format") {
      format = format_named(only_value(option));
      if (!format || format >= FileFormat::excel) refuse_value(option, "'csv', 'tsv', 'jsonl' or 'parquet'");
    } else if (option.name == "follow") {
      follow = flag_value(option);
    } else if (option.name != "path" && option.name != "connector") {
      rest.push_back(option);
    }
  }
}

format::ReadOptions InputOptions::for_reader(FileFormat file_format) const {
  format::ReadOptions options = reader_defaults(file_format);
  for (const Option& option : rest) apply(option, options);
  return options;
}

OutputOptions::OutputOptions(const plan::Options& options) {
  check_names(options, "a sink",
              {"path", "format", "connector", "compression", "separator", "decimal_separator", "header"});
  path = only_value(path_option(options));
  const Option* chosen_compression = find_option(options, "compression");
  compression =
      chosen_compression != nullptr ? compression_option(*chosen_compression) : compression_of_path(path);

  const FileFormat file_format = output_format(options, path);
  if (file_format == FileFormat::jsonl) writer.format = format::OutputFormat::jsonl;
  if (file_format == FileFormat::table) writer.format = format::OutputFormat::table;
  if (file_format == FileFormat::parquet) writer.format = format::OutputFormat::parquet;
  if (file_format == FileFormat::parquet && compression != Compression::none)
    throw OptionError("path", "Parquet is compressed within, so it takes no .gz, .zst or compression");
  writer.is_for_spreadsheet = file_format == FileFormat::excel;
  // These are spelled as for reading.
  format::ReadOptions dialect = reader_defaults(file_format);
  for (const Option& option : options) {
    if (option.name != "separator" && option.name != "decimal_separator" && option.name != "header") continue;
    if (writer.format != format::OutputFormat::csv) {
      throw OptionError(option.name,
                        fmt::format("{} is an option of CSV, which this sink does not write", option.name));
    }
    apply(option, dialect);
    // Numbers and times are never quoted.
    if (std::string_view(",;\t|^~").find(dialect.separator.value_or(',')) == std::string_view::npos) {
      refuse_value(option, "',', ';', '|', '^', '~' or a tab");
    }
  }
  writer.decimal_mark = dialect.decimal_mark.value_or('.');
  writer.separator = dialect.separator.value_or(writer.decimal_mark == ',' ? ';' : ',');
  if (writer.separator == writer.decimal_mark)
    throw OptionError("decimal_separator",
                      "with a decimal comma, the fields need another separator, such as ';'");
  writer.header = dialect.header.value_or(true);
}

}  // namespace tenon::connect
