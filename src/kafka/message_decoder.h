#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kafka/lines.h"
#include "kafka/metadata_columns.h"
#include "plan/plan.h"
#include "run/source.h"

namespace tenon::kafka {

/// Makes rows of the messages of one source. It knows nothing of where they come from. Any thread.
class MessageDecoder {
 public:
  /// The source outlives it. Throws an OptionError if its columns do not suit the layout.
  MessageDecoder(MessageLayout layout, const plan::Source& source, const run::Wanted& wanted);

  /// Each message gives a row or a bad record, at its offset; but Debezium's tombstones and messages that
  /// are about no table give nothing. `name` is the partition's.
  run::Decoded decode(const Messages& messages, const MessageOrigin& origin, const std::string& name) const;

  std::string record_as_json(std::string_view text) const { return value_.reader.record_as_json(text); }

  /// What need not be copied out of a message, if not.
  bool needs_keys() const { return key_.has_value() || key_column_.has_value(); }
  bool needs_headers() const { return needs_headers_; }

 private:
  /// The key or the value.
  struct Part {
    Lines::Form form;
    format::Reader reader;
    /// The source's column for each of the form's fields.
    std::vector<std::size_t> columns;
  };
  class Decoding;

  Part make_part(Lines::Form form, std::vector<std::size_t> columns) const;

  MessageLayout layout_;
  const plan::Source& source_;
  run::Wanted wanted_;
  Placement placement_;
  Part value_;
  std::optional<Part> key_;
  /// If not, the key's columns are in the value too, and only a tombstone needs it.
  bool reads_every_key_ = false;
  std::optional<std::size_t> key_column_;
  bool needs_headers_ = false;
};

}  // namespace tenon::kafka
