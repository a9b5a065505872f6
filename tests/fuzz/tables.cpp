#include "fuzz/tables.h"

#include <fmt/core.h>

#include <map>

#include "data/batch_bytes.h"
#include "data/text.h"
#include "format/json_tree.h"
#include "format/memory_stream.h"
#include "format/row_encoder.h"
#include "format/unicode.h"
#include "fuzz/targets.h"

namespace tenon::fuzz {
namespace {

void check_as_json(const format::Reader& reader, std::string_view record) {
  const std::string json = reader.record_as_json(record);
  const auto brackets = std::ranges::count(json, '[') + std::ranges::count(json, '{');
  constexpr int surely_shallow = 60;
  require(brackets > surely_shallow || format::JsonTree::parse(json), "a record is given as valid JSON",
          json);
}

void check_through(format::OutputFormat output, const Batch& rows, const Schema& columns) {
  const format::RowEncoder encoder(columns, {.format = output});
  Buffer<char> text;
  text.append(encoder.header());
  encoder.encode(rows, text);
  TableFile file{.bytes = {text.data(), text.size()}};
  if (output == format::OutputFormat::jsonl) file.options.format = format::InputFormat::jsonl;
  const Table back = read_table(file, columns);
  const std::string written = rows_text(rows);
  const std::string read = rows_text(back.rows);
  if (written != read)
    require_same(written, fmt::format("{}{}from\n{}", read, back.places, file.bytes), "rows read back");
}

}  // namespace

const std::vector<Type>& sample_types() {
  static const std::vector<Type> types = {
      Type::boolean(),
      Type::integer(),
      Type::integer(8),
      Type::integer(64, false),
      Type::real(),
      Type::decimal(9, 2),
      Type::decimal(38, 10),
      Type::string(),
      Type::date(),
      Type::time(),
      Type::timestamp(3),
      Type::timestamp(9),
      Type::timestamptz(),
      Type::interval(),
      Type::array(Type::integer()),
      Type::array(Type::array(Type::string())),
      Type::row({{"a", Type::real()}, {"b", Type::array(Type::date())}}),
      Type::map(Type::string(), Type::integer()),
      Type::map(Type::integer(), Type::row({{"a", Type::string()}})),
  };
  return types;
}

format::Reader TableFile::open() const {
  return {"t", std::make_unique<format::testing::MemoryStream>(bytes, step, is_pipe), options};
}

Table read_table(const TableFile& file, const Schema& columns, bool inferred) {
  format::Reader reader = file.open();
  reader.start({.columns = columns,
                .wanted = std::vector(columns.size(), true),
                .inferred = inferred,
                .records = true});
  std::vector<std::shared_ptr<Column>> all;
  for (const Field& column : columns) all.push_back(make_column(column.type));
  std::map<std::uint64_t, std::string> places;
  Table table;
  for (format::Chunk chunk; !(chunk = reader.next(file.step)).empty();) {
    const format::Rows rows = reader.decode(chunk);
    for (std::size_t i = 0; i < all.size() && rows.batch.rows > 0; ++i)
      all[i]->append_rows(*rows.batch.columns[i], 0, rows.batch.rows);
    if (table.rows.rows == 0 && rows.batch.rows > 0) check_as_json(reader, rows.records->text(0));
    table.rows.rows += rows.batch.rows;
    for (const std::uint64_t line : rows.lines) places[line] += '.';
    for (const format::BadRow& bad : rows.bad) {
      places[bad.line] += '!';
      require(format::is_utf8(bad.message), "a message is UTF-8", bad.message);
    }
    if (!rows.bad.empty()) check_as_json(reader, rows.bad[0].text);
  }
  table.rows.columns.assign(all.begin(), all.end());
  for (const auto& [line, what] : places) table.places += fmt::format("{}{}\n", line, what);
  return table;
}

std::string rows_text(const Batch& rows) {
  Buffer<char> text;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    for (const ColumnPtr& column : rows.columns) {
      if (column != nullptr) append_json(*column, row, text);
      text.push_back('|');
    }
    text.push_back('\n');
  }
  require(format::is_utf8({text.data(), text.size()}), "values are UTF-8", {text.data(), text.size()});
  return {text.begin(), text.end()};
}

void check_round_trips(const Batch& rows) {
  Schema columns;
  for (const ColumnPtr& column : rows.columns)
    columns.push_back({fmt::format("c{}", columns.size()), column->type});
  try {
    check_through(format::OutputFormat::csv, rows, columns);
    check_through(format::OutputFormat::jsonl, rows, columns);
    ByteWriter saved;
    write_batch(rows, saved);
    ByteReader loaded(saved.view());
    require_same(rows_text(rows), rows_text(read_batch(loaded)), "a saved batch loads");
  } catch (const Error& error) {
    require(false, "what Tenon wrote can be read", error.what());
  }
}

}  // namespace tenon::fuzz
