#include "run/piece.h"

#include <fmt/core.h>

#include "base/names.h"
#include "data/text.h"

namespace tenon::run {

ColumnPtr records_as_json(const plan::Source& source, const Batch& rows) {
  Schema fields;
  for (const plan::SourceColumn& column : source.columns) fields.push_back(column.field);
  Column whole(Type::row(std::move(fields)));
  for (std::size_t i = 0; i < source.columns.size(); ++i)
    whole.children[i]->append_rows(*rows.columns[i], 0, rows.rows);
  whole.size = rows.rows;
  auto records = make_column(Type::string());
  for (std::size_t row = 0; row < rows.rows; ++row) records->append_text(value_text(whole, row));
  return records;
}

PieceMaker::PieceMaker(const plan::Source& source, Needs needs, bool keeps_records)
    : source_(source), needs_(std::move(needs)), wanted_{std::vector<bool>(source.columns.size())} {
  for (const std::size_t column : source.primary_key) needs_.add(column);
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    if (needs_.has(i)) needs_.add(source.columns[i].expression);
  }
  for (std::size_t i = 0; i < source.columns.size(); ++i)
    wanted_.columns[i] = needs_.has(i) && !source.columns[i].expression;
  wanted_.records = keeps_records && (needs_.has(needs_.slots().record()) || !source.primary_key.empty());
}

Piece PieceMaker::from_block(Decoded decoded, std::size_t partition) const {
  Piece piece{std::move(decoded.batch), std::move(decoded.bad)};
  Batch& batch = piece.batch;
  batch.columns.resize(needs_.slots().count());
  batch.columns[needs_.slots().record()] = std::move(decoded.records);
  batch.columns[needs_.slots().deletes()] = std::move(decoded.deletes);
  add_origins(batch, std::move(decoded.lines), partition);
  if (batch.rows == 0) return piece;
  for (std::size_t i = 0; i < source_.columns.size(); ++i) {
    const expr::ExprPtr& expression = source_.columns[i].expression;
    if (expression && needs_.has(i)) batch.columns[i] = expr::evaluate(*expression, batch, piece.bad_rows);
  }
  check_primary_key(piece);
  return piece;
}

Piece PieceMaker::from_change(const plan::Change& change, std::size_t partition) const {
  const Slots slots = needs_.slots();
  Piece piece{change.rows};
  Batch& batch = piece.batch;
  batch.columns.resize(slots.count());
  Buffer<std::uint64_t> lines(change.lines.size());
  std::ranges::copy(change.lines, lines.begin());
  add_origins(batch, std::move(lines), partition);
  if (wanted_.records) batch.columns[slots.record()] = records_as_json(source_, change.rows);
  if (change.deletes) {
    auto deletes = make_column(Type::boolean());
    std::fill_n(deletes->resize<std::uint8_t>(batch.rows), batch.rows, 1);
    batch.columns[slots.deletes()] = std::move(deletes);
  } else {
    check_primary_key(piece);
  }
  return piece;
}

void PieceMaker::add_origins(Batch& batch, Buffer<std::uint64_t> lines, std::size_t partition) const {
  auto origins = make_column(Type::integer());
  for (std::uint64_t& line : lines) line = static_cast<std::uint64_t>(origin_at(partition, line));
  origins->data = std::move(lines).into_bytes();
  origins->resize<Origin>(batch.rows);
  batch.columns[needs_.slots().origin()] = std::move(origins);
}

void PieceMaker::check_primary_key(Piece& piece) const {
  for (const std::size_t index : source_.primary_key) {
    const Column& column = *piece.batch.columns[index];
    for (std::uint32_t row = 0; column.may_have_nulls() && row < column.size; ++row) {
      if (!column.is_null(row)) continue;
      piece.bad_rows.push_back(
          {row, fmt::format("column \"{}\" is NULL, but it is the primary key or part of it",
                            printable(source_.columns[index].field.name))});
    }
  }
}

}  // namespace tenon::run
