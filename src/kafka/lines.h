#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "format/debezium.h"
#include "format/reader.h"
#include "kafka/layout.h"
#include "kafka/messages.h"

namespace tenon::kafka {

/// Makes the keys or the values of some messages into one text, for the decoders that files have: CSV for
/// CSV, and JSON Lines for every other format. No payload can reach into the record of another.
class Lines {
 public:
  struct Form {
    /// Unset for a key that is read as what it looks like.
    std::optional<Format> format;
    bool is_key = false;
    bool is_debezium = false;
    format::ReadOptions reading;
    /// As the payload names them, and those of them that are read.
    Schema fields;
    Schema wanted;
  };

  /// Both outlive it.
  Lines(const Form& form, const Messages& messages)
      : form_(form), messages_(messages), debezium_(form.wanted) {}

  /// Adds the record of the message at this position. Throws a BadMessage, and adds nothing, if the payload
  /// is not one record. Only a change event has a Change that says something.
  format::Change add(std::uint32_t message, std::string_view payload);

  const format::Chunk& chunk() const { return chunk_; }
  std::uint32_t message_at(std::uint64_t line) const { return owners_[line - chunk_.first_line]; }

 private:
  Format format_of(std::string_view payload) const;
  format::Change append(std::string_view payload);
  void append_json(std::string_view payload);
  void append_avro(std::string_view payload, Buffer<char>& out) const;
  void append_raw(std::string_view payload);
  void open_only_field();
  /// Returns the lines that it takes.
  std::size_t check_csv() const;

  const Form& form_;
  const Messages& messages_;
  format::DebeziumUnwrapper debezium_;
  Buffer<char> event_;
  format::Chunk chunk_{.first_line = 1};
  /// The message of each line.
  Buffer<std::uint32_t> owners_;
  /// Where the last record starts.
  std::size_t last_byte_ = 0;
};

/// A reader that is ready to decode the chunks of such Lines. It has no name, so a place is `:line`.
format::Reader reader_of_lines(const Lines::Form& form, format::Request request);

/// The columns that the records show.
Schema infer_columns(const Lines::Form& form, const Lines& lines, const std::string& name);

}  // namespace tenon::kafka
