#include "kafka/message_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "format/avro_decoder.h"
#include "format/unicode.h"

namespace tenon::kafka {
namespace {

using format::BadMessage;
using From = plan::SourceColumn::From;

Placement place_source(const MessageLayout& layout, const plan::Source& source) {
  Schema columns;
  std::vector<std::size_t> stored;
  for (const plan::SourceColumn& column : source.columns) {
    if (column.from == From::record) stored.push_back(columns.size());
    columns.push_back(column.field);
  }
  // A change event has its whole row, even for a delete.
  const bool needs_no_key = layout.is_debezium && layout.value_has_key_fields;
  return place_columns(layout, columns, stored,
                       needs_no_key ? std::vector<std::size_t>() : source.primary_key);
}

/// What a dead letter shows of a payload: one that is not text, in Base64.
std::string shown(Payload payload) {
  if (!payload) return "";
  if (format::is_utf8(*payload) && !payload->starts_with('\0')) return std::string(*payload);
  Buffer<char> text;
  format::append_base64(*payload, text);
  return {text.begin(), text.end()};
}

}  // namespace

/// Keys and values are decoded apart, each as a text of its own, and then put together message by message.
class MessageDecoder::Decoding {
 public:
  Decoding(const MessageDecoder& decoder, const Messages& messages, const std::string& name)
      : decoder_(decoder),
        messages_(messages),
        name_(name),
        changes_(messages.list.size()),
        states_(messages.list.size(), {}),
        value_lines_(decoder.value_.form, messages) {
    if (decoder.key_) key_lines_.emplace(decoder.key_->form, messages);
  }

  run::Decoded run(const MessageOrigin& origin) {
    for (std::uint32_t i = 0; i < states_.size(); ++i) add(i);
    rows_[value] = decode_part(decoder_.value_, value_lines_, value);
    if (key_lines_) rows_[key] = decode_part(*decoder_.key_, *key_lines_, key);
    choose();
    run::Decoded decoded{.batch = {chosen_.size(), std::vector<ColumnPtr>(decoder_.source_.columns.size())}};
    for (std::size_t i = 0; i < decoded.batch.columns.size(); ++i) {
      if (decoder_.wanted_.columns[i]) decoded.batch.columns[i] = column(i, origin);
    }
    for (const std::uint32_t i : chosen_) decoded.lines.push_back(offset_of(i));
    if (decoder_.wanted_.records)
      decoded.records = merged(Type::string(), {rows_[value].records, rows_[key].records}, value);
    if (decoder_.source_.changes) decoded.deletes = deletes();
    std::ranges::sort(bad_, {}, &run::BadRecord::line);
    decoded.bad = std::move(bad_);
    return decoded;
  }

 private:
  enum Side : std::uint8_t { value, key };
  static constexpr std::uint32_t no_record = ~std::uint32_t{0};
  /// It has a record, which has not given a row yet.
  static constexpr std::uint32_t no_row = no_record - 1;

  struct State {
    std::array<std::uint32_t, 2> rows = {no_record, no_record};
    bool is_left_out = false;
  };

  std::uint64_t offset_of(std::uint32_t i) const {
    return static_cast<std::uint64_t>(messages_.list[i].offset);
  }

  void reject(std::uint32_t i, std::string message, std::string text) {
    if (!std::exchange(states_[i].is_left_out, true))
      bad_.push_back({offset_of(i), std::move(message), std::move(text)});
  }

  void add(std::uint32_t i) {
    const Messages::Message& message = messages_.list[i];
    const Payload payload = messages_[message.value];
    try {
      changes_[i] = {payload ? 'u' : 'd', message.time_ms()};
      payload ? add_value(i, *payload) : add_tombstone(i);
      if (!states_[i].is_left_out) add_key(i, messages_[message.key], !payload);
    } catch (const BadMessage& bad) {
      reject(i, bad.what(), shown(payload ? payload : messages_[message.key]));
    }
  }

  void add_value(std::uint32_t i, std::string_view payload) {
    const format::Change change = value_lines_.add(i, payload);
    states_[i].rows[value] = no_row;
    if (!decoder_.layout_.is_debezium) return;
    changes_[i] = change;
    states_[i].is_left_out = change.op == 'm';
    if (change.op == 't' && !decoder_.layout_.appends_changes) {
      throw BadMessage(
          "the table was truncated, which can't be applied here: the event has no keys, and no order among "
          "those of other partitions. Read a new snapshot, from a later offset");
    }
  }

  void add_tombstone(std::uint32_t i) {
    // Debezium's follows the event that has told of the delete.
    states_[i].is_left_out = decoder_.layout_.is_debezium;
    if (decoder_.layout_.is_debezium || decoder_.layout_.appends_changes) return;
    if (!decoder_.source_.changes) {
      throw BadMessage(
          "the message has no value. To read it as a delete, declare a PRIMARY KEY; as a row, set changes = "
          "'append'");
    }
    if (!messages_[messages_.list[i].key]) throw BadMessage("the message has neither a key nor a value");
  }

  void add_key(std::uint32_t i, Payload payload, bool is_tombstone) {
    if (!payload) return;
    try {
      if (decoder_.key_column_ && !avro_key_schema(*payload) && !format::is_utf8(*payload))
        throw BadMessage(
            "it is not UTF-8, as _key must be. To read it as columns, set key_format and key_fields");
      if (decoder_.key_column_) keep_key_text(i, *payload);
      if (!key_lines_ || !(is_tombstone || decoder_.reads_every_key_)) return;
      key_lines_->add(i, *payload);
      states_[i].rows[key] = no_row;
    } catch (const BadMessage& bad) {
      throw BadMessage(in_key(bad.what()));
    }
  }

  static std::string in_key(std::string_view problem) { return fmt::format("in the key: {}", problem); }

  const format::AvroSchema* avro_key_schema(std::string_view payload) const {
    const std::optional<std::int32_t> id = schema_id_of(payload);
    const auto found = id ? messages_.schemas.find(*id) : messages_.schemas.end();
    return found == messages_.schemas.end() ? nullptr : found->second.schema.get();
  }

  /// A key in Avro is shown as JSON.
  void keep_key_text(std::uint32_t i, std::string_view payload) {
    if (const format::AvroSchema* schema = avro_key_schema(payload)) {
      key_json_.clear();
      format::append_avro_as_json(payload.substr(schema_id_bytes), schema->root(), key_json_);
      payload = {key_json_.data(), key_json_.size()};
      if (!format::is_utf8(payload)) throw BadMessage("a string is not UTF-8");
    }
    while (key_texts_.size < i) key_texts_.append_null();
    key_texts_.append_text(payload);
  }

  format::Rows decode_part(const Part& part, const Lines& lines, Side side) {
    if (lines.chunk().empty()) return {};
    format::Rows rows;
    try {
      rows = part.reader.decode(lines.chunk());
    } catch (const format::TypeTooNarrow& narrow) {
      throw plan::InferredTooNarrow({decoder_.source_.name, narrow.column, narrow.wider},
                                    at_offset(narrow.what(), lines));
    } catch (const Error& error) {
      throw Error(at_offset(error.what(), lines));
    }
    for (std::uint32_t row = 0; row < rows.lines.size(); ++row)
      states_[lines.message_at(rows.lines[row])].rows[side] = row;
    for (format::BadRow& bad : rows.bad) {
      const std::uint32_t i = lines.message_at(bad.line);
      if (!format::is_utf8(bad.text)) {
        bad.message = "the text is not UTF-8";
        bad.text = shown(messages_[side == key ? messages_.list[i].key : messages_.list[i].value]);
      }
      reject(i, side == key ? in_key(bad.message) : std::move(bad.message), std::move(bad.text));
    }
    return rows;
  }

  /// Puts the message's place for the `:line` that the reader's errors start with.
  std::string at_offset(std::string_view error, const Lines& lines) const {
    std::uint64_t line = 0;
    if (!error.starts_with(':')) return fmt::format("{}: {}", name_, error);
    const char* rest = std::from_chars(error.data() + 1, error.data() + error.size(), line).ptr;
    return fmt::format("{}:{}{}", name_, offset_of(lines.message_at(line)), rest);
  }

  void choose() {
    for (std::uint32_t i = 0; i < states_.size(); ++i) {
      const State& state = states_[i];
      // A reader passes over blank lines.
      if (state.rows[value] == no_row) reject(i, "the message is empty", "");
      if (state.rows[key] == no_row) reject(i, "the key is empty", shown(messages_[messages_.list[i].value]));
      if (state.is_left_out) continue;
      has_all_values_ = has_all_values_ && state.rows[value] == chosen_.size();
      chosen_.push_back(i);
    }
    has_all_values_ = has_all_values_ && chosen_.size() == rows_[value].batch.rows;
  }

  ColumnPtr part_column(const Part& part, Side side, std::size_t column) const {
    const auto found = std::ranges::find(part.columns, column);
    if (found == part.columns.end() || rows_[side].batch.columns.empty()) return nullptr;
    return rows_[side].batch.columns[static_cast<std::size_t>(found - part.columns.begin())];
  }

  ColumnPtr column(std::size_t index, const MessageOrigin& origin) {
    const plan::SourceColumn& column = decoder_.source_.columns[index];
    if (index == decoder_.key_column_) {
      while (key_texts_.size < states_.size()) key_texts_.append_null();
      return take(key_texts_, chosen_);
    }
    if (column.from == From::metadata)
      return metadata_column(column.field, origin, messages_, changes_, chosen_);
    return merged(column.field.type,
                  {part_column(decoder_.value_, value, index),
                   decoder_.key_ ? part_column(*decoder_.key_, key, index) : nullptr},
                  key);
  }

  /// For each chosen message, what the preferred side has, else the other, else NULL.
  ColumnPtr merged(const Type& type, const std::array<ColumnPtr, 2>& sides, Side preferred) const {
    if (has_all_values_ && sides[value] && (preferred == value || !sides[key])) return sides[value];
    const std::array<const Column*, 3> parts = {sides[value].get(), sides[key].get(), nullptr};
    Buffer<RowAddress> addresses;
    for (const std::uint32_t i : chosen_) {
      const auto has = [&](Side side) { return sides[side] && states_[i].rows[side] != no_record; };
      const Side side = has(preferred) ? preferred : preferred == key ? value : key;
      addresses.push_back(has(side) ? row_address(side, states_[i].rows[side]) : row_address(2, 0));
    }
    return gather(type, parts, addresses, Nulls::anywhere);
  }

  ColumnPtr deletes() const {
    const auto is_delete = [&](std::uint32_t i) { return changes_[i].op == 'd'; };
    if (std::ranges::none_of(chosen_, is_delete)) return nullptr;
    const auto column = make_column(Type::boolean());
    std::ranges::transform(chosen_, column->resize<std::uint8_t>(chosen_.size()), is_delete);
    return column;
  }

  const MessageDecoder& decoder_;
  const Messages& messages_;
  const std::string& name_;
  /// For each message.
  Buffer<format::Change> changes_;
  Buffer<State> states_;
  Column key_texts_{Type::string()};
  Buffer<char> key_json_;

  Lines value_lines_;
  std::optional<Lines> key_lines_;
  std::array<format::Rows, 2> rows_;
  /// The messages that give a row, and whether the values' rows are just those.
  Buffer<std::uint32_t> chosen_;
  bool has_all_values_ = true;
  std::vector<run::BadRecord> bad_;
};

MessageDecoder::MessageDecoder(MessageLayout layout, const plan::Source& source, const run::Wanted& wanted)
    : layout_(std::move(layout)),
      source_(source),
      wanted_(wanted),
      placement_(place_source(layout_, source)),
      value_(make_part({.format = layout_.value_format,
                        .is_debezium = layout_.is_debezium,
                        .fields = placement_.value_fields},
                       placement_.value)) {
  if (!placement_.key.empty()) {
    key_ = make_part({.format = layout_.key_format, .is_key = true, .fields = placement_.key_fields},
                     placement_.key);
    reads_every_key_ = layout_.key_format || !layout_.key_fields.empty() ||
                       std::ranges::find(placement_.value, placement_.key[0]) == placement_.value.end();
  }
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    if (source.columns[i].from != From::metadata || !wanted.columns[i]) continue;
    if (source.columns[i].field.name == key_column) key_column_ = i;
    needs_headers_ = needs_headers_ || source.columns[i].field.name == headers_column;
  }
}

MessageDecoder::Part MessageDecoder::make_part(Lines::Form form, std::vector<std::size_t> columns) const {
  form.reading = layout_.reading;
  format::Request request{.columns = form.fields, .records = wanted_.records};
  // The types that a schema gave were not guessed.
  const bool may_widen = !form.is_key && (form.format == Format::json || form.format == Format::csv);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool is_inferred = may_widen && source_.columns[columns[i]].inferred;
    if (!is_inferred) request.settled.push_back(i);
    request.inferred = request.inferred || is_inferred;
    request.wanted.push_back(wanted_.columns[columns[i]]);
    if (request.wanted.back()) form.wanted.push_back(form.fields[i]);
  }
  format::Reader reader = reader_of_lines(form, std::move(request));
  return {std::move(form), std::move(reader), std::move(columns)};
}

run::Decoded MessageDecoder::decode(const Messages& messages, const MessageOrigin& origin,
                                    const std::string& name) const {
  return Decoding(*this, messages, name).run(origin);
}

}  // namespace tenon::kafka
