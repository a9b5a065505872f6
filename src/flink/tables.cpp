#include "flink/tables.h"

#include <algorithm>

#include "base/names.h"
#include "base/time.h"
#include "flink/placeholders.h"
#include "flink/refusal.h"
#include "kafka/metadata_columns.h"

namespace tenon::flink {
namespace {

using From = plan::SourceColumn::From;

Endpoint endpoint_of(const std::string& name, const plan::Options& options, bool is_sink, Script& script) {
  Endpoint end = {fmt::format("The {} {}", is_sink ? "sink" : "stream", shown(name)),
                  without_secrets(options, name)};
  end.is_sink = is_sink;
  if (has_placeholder(end.options)) script.note(Difference::placeholders);
  return end;
}

Endpoint endpoint_of(const plan::Source& source, Script& script) {
  Endpoint end = endpoint_of(source.name, source.options.value(), /*is_sink=*/false, script);
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    if (source.columns[i].from != From::record) continue;
    if (std::ranges::count(source.primary_key, i) > 0) end.primary_key.push_back(end.columns.size());
    end.columns.push_back(source.columns[i].field);
  }
  if (source.changes && end.primary_key.size() != source.primary_key.size())
    refuse(end.subject, "Its PRIMARY KEY has a computed column, and Flink's may not.");
  return end;
}

std::string column_type_sql(const Table& table, const Type& type, Script& script) {
  if (type.kind() == Kind::time) script.note(Difference::time_of_day);
  return table.has_zones || type.kind() == Kind::interval ? stored_type_sql(type) : type_sql(type);
}

std::string declare_table(const std::string& wanted, std::vector<std::string> lines, const Table& table,
                          const Endpoint& end, Script& script) {
  std::vector<std::string> key;
  for (const std::size_t column : end.primary_key) key.push_back(name_sql(end.columns[column].name));
  if (table.has_primary_key) lines.push_back(fmt::format("PRIMARY KEY ({}) NOT ENFORCED", joined(key)));
  std::vector<std::string> options;
  for (const auto& [name, value] : table.options)
    options.push_back(fmt::format("{} = {}", text_sql(name), text_sql(value)));
  std::string name = name_sql(script.take_name(wanted));
  script.declare(fmt::format("CREATE TEMPORARY TABLE {} (\n  {}\n) WITH (\n  {}\n)", name,
                             joined(lines, ",\n  "), joined(options, ",\n  ")));
  return name;
}

/// A table as Flink reads it, and a view that gives its rows the source's columns if they differ.
class SourceWriter {
 public:
  SourceWriter(const plan::Source& source, Endpoint end, Table table, Uses uses, Script& script)
      : source_(source),
        end_(std::move(end)),
        table_(std::move(table)),
        uses_(std::move(uses)),
        script_(script) {}

  Select run() {
    const Uses wanted = uses_;
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      if (wanted[i] == Use::none || !source_.columns[i].expression) continue;
      expr::for_each_column(*source_.columns[i].expression,
                            [&](std::size_t read) { uses_[read] = std::max(uses_[read], Use::value); });
    }
    for (const std::string& field : table_.fields) declare(field, "STRING");
    for (std::size_t i = 0; i < uses_.size(); ++i) rows_.add(source_.columns[i].field.name, stored_value(i));
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      if (uses_[i] != Use::none && source_.columns[i].expression)
        rows_.columns[i] = value_of(*source_.columns[i].expression, rows_.columns, script_);
    }
    if (table_.has_header) rows_.where.push_back(fmt::format("NOT ({})", header_test()));
    if (source_.watermark && uses_[source_.watermark->column] == Use::event_time)
      add_watermark(*source_.watermark);

    bool is_plain = !table_.has_header;
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      if (wanted[i] == Use::none) rows_.columns[i] = {};
      is_plain = is_plain && (wanted[i] == Use::none || rows_.columns[i].sql == name_sql(rows_.names[i]));
    }
    rows_.label = source_.name;
    rows_.from = declare_table(source_.name + (is_plain ? "" : "_raw"), lines_, table_, end_, script_);
    return is_plain ? rows_ : make_view(rows_, script_);
  }

 private:
  std::string declare(const std::string& wanted, const std::string& rest) {
    names_.take(wanted);
    lines_.push_back(fmt::format("{} {}", name_sql(wanted), rest));
    return name_sql(wanted);
  }

  const std::string* csv_field(const std::string& name) const {
    const auto found =
        std::ranges::find_if(table_.fields, [&](const std::string& field) { return same_name(field, name); });
    return found == table_.fields.end() ? nullptr : &*found;
  }

  Value stored_value(std::size_t index) {
    const auto& [name, type] = source_.columns[index].field;
    const bool is_used = uses_[index] != Use::none;
    if (source_.columns[index].from == From::expression) return {};
    if (source_.columns[index].from == From::metadata) return is_used ? metadata_value(name, type) : Value();
    if (table_.text == Table::Text::all) {
      if (is_used && csv_field(name) == nullptr)
        refuse(end_.subject, fmt::format("Its file has no column {}.", shown(name)));
      if (!is_used) return {};
      const std::string& field = *csv_field(name);
      // Flink may convert a field before it has dropped the header.
      const bool may_be_name = table_.has_header && type.kind() != Kind::string;
      return parsed(
          may_be_name ? fmt::format("NULLIF({}, {})", name_sql(field), text_sql(field)) : name_sql(field),
          type);
    }
    if (table_.text == Table::Text::timestamps && type.is_timestamp())
      return parsed(declare(name, "STRING"), type);
    return typed(name, type, "");
  }

  Value typed(const std::string& name, const Type& type, const std::string& suffix) {
    const std::string stored = column_type_sql(table_, type, script_);
    const std::string column = declare(name, stored + suffix);
    return {stored == type_sql(type) ? column : fmt::format("CAST({} AS {})", column, type_sql(type))};
  }

  Value metadata_value(const std::string& name, const Type& type) {
    if (name != kafka::timestamp_column && name != "_topic" && name != "_partition" && name != "_offset")
      refuse(fmt::format("The hidden column {} of {}", shown(name), shown(source_.name)),
             "Flink has no equal of it.");
    return typed(name, type, fmt::format(" METADATA FROM '{}' VIRTUAL", name.substr(1)));
  }

  Value parsed(std::string text, const Type& type) {
    if (type.is_nested())
      refuse(end_.subject, "It has a nested column, which Flink does not read from JSON in CSV.");
    for (const std::string& word : table_.reading.nulls)
      text = fmt::format("NULLIF({}, {})", text, text_sql(word));
    if (type.kind() == Kind::string) return {text};
    const std::optional<format::TimeUnit>& unit = table_.reading.time_unit;
    if (!unit || !type.is_instant())
      return cast_value({text}, Type::string(), type, /*tries=*/false, script_);
    return {fmt::format("CAST(TO_TIMESTAMP_LTZ(CAST({} AS BIGINT), {}) AS {})", text,
                        unit == format::TimeUnit::seconds ? 0 : 3, type_sql(type))};
  }

  /// Flink knows no header, and reads it as a row. A column that is no text can't hold its own name.
  std::string header_test() const {
    std::vector<std::string> tests;
    for (const Field& column : end_.columns) {
      const std::string* field = csv_field(column.name);
      if (field == nullptr) continue;
      const bool is_ascii =
          std::ranges::all_of(*field, [](char c) { return static_cast<unsigned char>(c) < 128; });
      const std::string name =
          is_ascii ? text_sql(lower_case(*field)) : fmt::format("LOWER({})", text_sql(*field));
      std::string test = fmt::format("LOWER(TRIM({})) IS NOT DISTINCT FROM {}", name_sql(*field), name);
      // A field that the header leaves empty has a name of Tenon's making.
      if (field->starts_with("column") && end_.columns.size() > 1) continue;
      if (column.type.kind() != Kind::string) return test;
      tests.push_back(test);
    }
    if (tests.empty()) refuse(end_.subject, "Its header can't be told from its rows.");
    return joined(tests, " AND ");
  }

  void add_watermark(const plan::Watermark& watermark) {
    if (script_.is_batch() || !table_.is_in_order) return;
    const auto& [name, type] = source_.columns[watermark.column].field;
    Value& time = rows_.columns[watermark.column];
    const bool is_exact = type.is_timestamp() && type.precision() <= 3;
    time.clock = time.sql;
    if (time.sql != name_sql(name) || type != Type::timestamp(3)) {
      std::string sql = time.sql.ends_with(" AS TIMESTAMP(3))") && time.grip == Grip::atom
                            ? time.sql
                            : fmt::format("CAST({} AS TIMESTAMP(3))", time.sql);
      if (table_.has_header)
        sql = fmt::format("CASE WHEN {}\n    THEN TIMESTAMP '0001-01-01 00:00:00.000' ELSE {} END",
                          header_test(), sql);
      time.clock = declare(names_.take(name + "_rowtime"), "AS " + sql);
      if (is_exact) time = {.sql = time.clock, .clock = time.clock};
    }
    // Flink's watermark promises that no row of its own time follows either.
    const std::int64_t delay_ms =
        (watermark.delay_ns / ns_per_ms) + (watermark.delay_ns % ns_per_ms != 0 ? 1 : 0);
    lines_.push_back(fmt::format("WATERMARK FOR {} AS {}", time.clock,
                                 shifted_sql(shifted_sql(time.clock, -delay_ms * ns_per_ms), -ns_per_ms)));
    script_.note(Difference::null_times);
    if (source_.max_jump_ns) script_.note(Difference::max_jump);
    if (connector_of(end_.options, end_.subject) != Connector::topic) return;
    script_.note(Difference::partitions);
    if (source_.idle_timeout_ns)
      table_.set("scan.watermark.idle-timeout", fmt::format("{} ms", *source_.idle_timeout_ns / ns_per_ms));
  }

  const plan::Source& source_;
  Endpoint end_;
  Table table_;
  Uses uses_;
  Script& script_;
  Names names_;
  std::vector<std::string> lines_;
  Select rows_;
};

}  // namespace

Select source_table(const plan::Source& source, const Uses& uses, const Outside& outside, Script& script) {
  Endpoint end = endpoint_of(source, script);
  const Connector connector = connector_of(end.options, end.subject);
  Table table = connector == Connector::file    ? file_input_table(end, outside, script)
                : connector == Connector::topic ? topic_table(end, script)
                                                : database_table(end, nullptr, script);
  return SourceWriter(source, std::move(end), std::move(table), uses, script).run();
}

Select lookup_table(const plan::Lookup& lookup, Script& script) {
  Endpoint end = endpoint_of(lookup.store, script);
  Table table = database_table(end, &lookup.asking, script);
  Uses uses;
  for (const plan::SourceColumn& column : lookup.store.columns)
    uses.push_back(column.from == From::record ? Use::value : Use::none);
  return SourceWriter(lookup.store, std::move(end), std::move(table), std::move(uses), script).run();
}

void write_sink(const plan::Sink& sink, const Schema& schema, const Select& rows, Script& script) {
  Table table;
  Endpoint end;
  if (sink.options) {
    end = endpoint_of(sink.name, *sink.options, /*is_sink=*/true, script);
    end.columns = schema;
    end.primary_key = sink.primary_key;
    const Connector connector = connector_of(end.options, end.subject);
    table = connector == Connector::file    ? file_output_table(end, script)
            : connector == Connector::topic ? topic_table(end, script)
                                            : database_table(end, nullptr, script);
    if (table.has_primary_key) script.allow_upserts();
    if (!rows.traits.retracted_by.empty() && !table.has_primary_key) {
      refuse(
          end.subject,
          fmt::format(
              "{} makes Flink take rows back, and this sink can only add rows. Write to a topic or a table "
              "with a PRIMARY KEY, or use an interval, window, ASOF or lookup join.",
              rows.traits.retracted_by));
    }
  }
  std::vector<std::string> lines;
  std::vector<std::string> items;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const auto& [name, type] = schema[i];
    const std::string stored = column_type_sql(table, type, script);
    const Value value = without_clock(rows.columns[i]);
    const bool has_type = stored == type_sql(type) && (!value.is_loose || sink.options);
    items.push_back(item_sql(has_type ? value.sql : fmt::format("CAST({} AS {})", value.sql, stored), name));
    lines.push_back(fmt::format("{} {}", name_sql(name), stored));
  }
  if (!sink.options) return script.select(rows.text(items));
  script.insert(fmt::format("INSERT INTO {}\n{}", declare_table(sink.name, lines, table, end, script),
                            rows.text(items)));
}

}  // namespace tenon::flink
