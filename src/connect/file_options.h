#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connect/compression.h"
#include "format/read_options.h"
#include "format/row_encoder.h"
#include "plan/options.h"

// What `WITH (...)` and a file's name say about an input or an output. A wrong option throws an OptionError.
namespace tenon::connect {

/// The last two are only written.
enum class FileFormat : std::uint8_t { csv, tsv, jsonl, parquet, excel, table };

/// Whether the options are for files, and not for another connector.
bool names_files(const plan::Options& options);

/// Of a sink. Throws a UsageError.
void check_file_has_no_key(bool has_primary_key);

std::optional<FileFormat> format_named(std::string_view name);

/// By the extension, which may stand before that of an archive: `a.csv.gz`.
std::optional<FileFormat> format_of_path(std::string_view path);

struct InputOptions {
  explicit InputOptions(const plan::Options& options);

  format::ReadOptions for_reader(FileFormat file_format) const;

  std::vector<std::string> paths;
  std::optional<FileFormat> format;
  std::optional<bool> follow;
  /// Those that only a reader understands.
  plan::Options rest;
};

struct OutputOptions {
  explicit OutputOptions(const plan::Options& options);

  std::string path;
  format::WriteOptions writer;
  Compression compression = Compression::none;
};

Compression compression_of_path(std::string_view path);

}  // namespace tenon::connect
