#include "kafka/metadata_columns.h"

#include <algorithm>

#include "data/text_parse.h"
#include "format/unicode.h"

namespace tenon::kafka {
namespace {

void append_repaired(Payload text, Column& column) {
  if (!text) return column.append_null();
  if (format::is_utf8(*text)) return column.append_text(*text);
  column.append_text(format::repaired_utf8(*text));
}

void append_headers(const Messages& messages, std::size_t message, Column& map) {
  Column& entries = *map.children[0];
  const Messages::Header* end = messages.headers.begin() + messages.list[message].headers_end;
  const Messages::Header* header =
      messages.headers.begin() + (message == 0 ? 0 : messages.list[message - 1].headers_end);
  for (; header != end; ++header) {
    // A map has each name once, and Kafka's clients go by the last.
    const auto has_its_name = [&](Messages::Header later) {
      return messages[later.name] == messages[header->name];
    };
    if (std::any_of(header + 1, end, has_its_name)) continue;
    append_repaired(messages[header->name], *entries.children[0]);
    append_repaired(messages[header->value], *entries.children[1]);
    entries.finish_nested();
  }
  map.finish_nested();
}

void append_time(std::optional<std::int64_t> time_ms, Column& column) {
  const auto ticks = time_ms ? timestamp_ticks(Int128{*time_ms} * ns_per_ms, column.type) : std::nullopt;
  return ticks ? column.append_value(*ticks) : column.append_null();
}

MetadataColumns without(const Schema& own, MetadataColumns columns) {
  std::erase_if(columns, [&](const auto& column) { return find_field(own, column.field.name).has_value(); });
  return columns;
}

}  // namespace

MetadataColumns change_columns(const MessageLayout& layout, const Schema& own) {
  const Type time = Type::timestamptz(3);
  MetadataColumns columns = {{{"_op", Type::string()}}, {{"_source_time", time}}};
  // Flink's name for it.
  if (layout.is_debezium) columns.push_back({{"_value.source.timestamp", time}});
  if (layout.appends_changes) {
    columns.push_back({{"op", Type::string()}, false});
    columns.push_back({{"source_time", time}, false});
  }
  return without(own, std::move(columns));
}

MetadataColumns metadata_columns(const MessageLayout& layout, const Schema& own) {
  MetadataColumns columns = {
      {{std::string(key_column), Type::string()}},
      {{std::string(headers_column), Type::map(Type::string(), Type::string())}},
      {{std::string(timestamp_column), Type::timestamptz(3)}},
      {{"_topic", Type::string()}},
      {{"_partition", Type::integer(32)}},
      {{"_offset", Type::integer()}},
  };
  std::ranges::move(change_columns(layout, own), std::back_inserter(columns));
  return without(own, std::move(columns));
}

ColumnPtr metadata_column(const Field& field, const MessageOrigin& origin, const Messages& messages,
                          std::span<const format::Change> changes, Selection chosen) {
  if (field.name == "_topic") return repeated_text(origin.topic, chosen.size());
  const auto column = make_column(field.type);
  column->reserve(chosen.size());
  if (field.name == headers_column) {
    for (const std::uint32_t i : chosen) append_headers(messages, i, *column);
  } else if (field.name == "_partition") {
    std::fill_n(column->resize<std::int64_t>(chosen.size()), chosen.size(), origin.partition);
  } else if (field.name == "_offset") {
    for (const std::uint32_t i : chosen) column->append_value(messages.list[i].offset);
  } else if (field.name.ends_with("op")) {
    for (const std::uint32_t i : chosen) column->append_text({&changes[i].op, 1});
  } else if (field.name == timestamp_column) {
    for (const std::uint32_t i : chosen) append_time(messages.list[i].time_ms(), *column);
  } else {
    for (const std::uint32_t i : chosen) append_time(changes[i].source_ms, *column);
  }
  return column;
}

}  // namespace tenon::kafka
