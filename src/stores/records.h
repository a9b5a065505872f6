#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/reader.h"
#include "plan/plan.h"
#include "run/source.h"

// Every store gives its rows as JSON Lines, so that values are read by the same rules as those of a file.
namespace tenon::stores {

/// Writes one record at a time.
class RecordWriter {
 public:
  /// A name as `add_text` and `add_json` take it.
  static std::string label(std::string_view name);

  /// The text may spell a value of any type.
  void add_text(std::string_view label, std::string_view text);
  /// Valid JSON, on one line.
  void add_json(std::string_view label, std::string_view json);
  /// The record, with its line end. It lasts until the next is begun.
  std::string_view finish();

 private:
  void start_member(std::string_view label);

  Buffer<char> text_;
  bool is_open_ = false;
};

/// The records in a JSON document: an object, each element of an array, or none for `null`. Throws a Failure
/// for anything else.
std::string records_in(std::string_view document);

/// Makes rows of a source's records. Any thread.
class RecordDecoder {
 public:
  /// The source's options may say how to read times.
  RecordDecoder(const plan::Source& source, const run::Wanted& wanted);

  run::Decoded decode(Buffer<char> records, std::uint64_t first_line) const;
  std::string record_as_json(std::string_view text) const { return reader_.record_as_json(text); }

 private:
  format::Reader reader_;
};

/// The options that say how to read times. Throws an OptionError for a wrong one.
format::ReadOptions time_options(const plan::Options& options);
std::vector<std::string> time_option_names();

}  // namespace tenon::stores
