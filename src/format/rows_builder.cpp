#include "format/rows_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "data/gather.h"
#include "format/inference.h"
#include "format/unicode.h"

namespace tenon::format {
namespace {

std::string as_declared(const std::string& name, const Type& type) {
  return fmt::format("{0}{1}{0} {2}", is_plain_name(name) ? "" : "\"", printable(name),
                     printable(type.name(), 1000));
}

/// The wanted columns, one with a new type; if they are many, that one alone.
std::string declaration(const Request& request, std::size_t changed, const Type& type) {
  const std::string own = as_declared(request.columns[changed].name, type);
  if (std::ranges::count(request.wanted, true) > 20) return "..., " + own + ", ...";
  std::string text;
  for (std::size_t i = 0; i < request.columns.size(); ++i) {
    if (!request.wanted[i]) continue;
    if (!text.empty()) text += ", ";
    text += i == changed ? own : as_declared(request.columns[i].name, request.columns[i].type);
  }
  return text;
}

}  // namespace

RowsBuilder::RowsBuilder(const std::string& file, const Request& request, const ReadOptions& options,
                         const Conventions& conventions, const Chunk& chunk)
    : file_(file),
      request_(request),
      options_(options),
      conventions_(conventions),
      chunk_(chunk),
      decoders_(request.columns.size()),
      columns_(request.columns.size()) {
  // Lines may be blank, or many to a record, so their count is trusted only so far.
  const std::size_t rows = std::min<std::size_t>(chunk.lines, 64 * tile_rows);
  rows_.lines.reserve(rows);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!request.wanted[i]) continue;
    Column& column = *(columns_[i] = make_column(request.columns[i].type));
    if (!column.offsets.empty()) column.offsets.reserve(rows + 1);
    column.data.reserve(rows * value_bytes(column.type.layout()));
  }
  if (request.records) {
    records_ = make_column(Type::string());
    records_->data.reserve(chunk.text.size());
  }
}

void RowsBuilder::reject(std::uint64_t line, std::string_view text, std::string message) {
  rows_.bad.push_back({.line = line, .message = std::move(message), .text = std::string(text)});
}

void RowsBuilder::add_records(std::uint64_t first_line, std::size_t count,
                              FunctionRef<std::string_view(std::size_t)> text_of) {
  std::uint64_t* const lines = rows_.lines.room(count);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) lines[i] = first_line + i;
  rows_.lines.set_end(lines + count);
  tile_size_ = count;
  text_of_ = text_of;
}

void RowsBuilder::add_cells(std::size_t column, std::string_view name, std::span<Cell> cells) {
  // A nested decoder clears the cells that do not fit, which are those that show the wider type.
  const bool needs_copy = request_.inferred && request_.columns[column].type.is_nested();
  if (needs_copy) {
    listed_.clear();
    listed_.append(cells);
  }
  decode(column, name, cells);
  settle(column, name, needs_copy ? std::span(listed_) : cells);
}

void RowsBuilder::add_cells(std::size_t column, std::string_view name, PlainCells cells) {
  decode(column, name, cells);
  if (!misfits_.empty()) cells.list(listed_);
  settle(column, name, listed_);
}

template <class Cells>
void RowsBuilder::decode(std::size_t column, std::string_view name, Cells cells) {
  const Column& values = *columns_[column];
  prefetch_stretch_to_write(values.data.end(), tile_size_ * value_bytes(values.type.layout()));
  if (decoders_[column] == nullptr) {
    decoders_[column] =
        make_decoder(*columns_[column], {options_, conventions_, chunk_, name, request_.is_inferred(column)});
  }
  decoders_[column]->append(cells, misfits_);
}

void RowsBuilder::settle(std::size_t column, std::string_view name, std::span<const Cell> cells) {
  Column& values = *columns_[column];
  if (rows_before_tile() == 0 && tile_size_ == tile_rows && values.type.kind() == Kind::string) {
    // The first tile shows how much text to expect.
    values.data.reserve(std::min(chunk_.text.size(), values.data.size() * chunk_.lines / (tile_rows - 16)));
  }

  for (const Misfit& misfit : misfits_) {
    if (misfit.needs_option) {
      throw Error(fmt::format("{}:{}: {}", file_, line(misfit), message(column, misfit)));
    }
    if (request_.is_inferred(column)) widen(column, name, misfit, cells);
    if (std::exchange(is_spoiled_[misfit.cell], true)) continue;
    spoiled_.push_back(rows_before_tile() + misfit.cell);
    reject(line(misfit), text(misfit.cell), message(column, misfit));
  }
  misfits_.clear();
}

void RowsBuilder::end_tile() {
  if (records_ != nullptr) {
    for (std::size_t i = 0; i < tile_size_; ++i) records_->append_text(text(i));
  }
  prefetch_stretch_to_write(rows_.lines.end(), tile_rows * sizeof(std::uint64_t));
  if (!spoiled_.empty()) is_spoiled_.fill(false);
  tile_size_ = 0;
  text_of_.reset();
}

Rows RowsBuilder::finish() {
  rows_.batch = {.rows = rows_.lines.size(), .columns = {columns_.begin(), columns_.end()}};
  for (const std::size_t column : absent_) {
    rows_.batch.columns[column] = null_column(request_.columns[column].type, rows_.batch.rows);
    rows_.absent.push_back(request_.columns[column].name);
  }
  rows_.records = records_;
  std::ranges::sort(rows_.bad, {}, &BadRow::line);
  if (spoiled_.empty()) return std::move(rows_);

  // No row is on line 0.
  for (const std::size_t row : spoiled_) rows_.lines[row] = 0;
  Buffer<std::uint32_t> good;
  for (std::uint32_t row = 0; row < rows_.lines.size(); ++row) {
    if (rows_.lines[row] == 0) continue;
    rows_.lines[good.size()] = rows_.lines[row];
    good.push_back(row);
  }
  rows_.lines.resize(good.size());
  rows_.batch = take(rows_.batch, good);
  if (records_ != nullptr) rows_.records = take(*records_, good);
  return std::move(rows_);
}

std::string RowsBuilder::message(std::size_t column, const Misfit& misfit) const {
  return fmt::format("column \"{}\": {}", printable(request_.columns[column].name + misfit.path),
                     misfit.problem);
}

void RowsBuilder::widen(std::size_t column, std::string_view name, const Misfit& misfit,
                        std::span<const Cell> cells) const {
  const Field& field = request_.columns[column];
  const NumberStyle style = conventions_.number_style(name);
  Shape shape(field.type);
  for (const Cell& cell : cells) shape.add(cell, style, options_);
  Type wider = shape.type(options_);
  if (wider == field.type) wider = Type::string();
  throw TypeTooNarrow(
      field.name, wider,
      fmt::format(
          "{}:{}: {}, the type inferred from the first rows. Declare the columns: CREATE STREAM name ({}) "
          "WITH (...)",
          file_, line(misfit), message(column, misfit), declaration(request_, column, wider)));
}

std::string not_utf8_message(std::string_view text) {
  return fmt::format(
      "\"{}\" is not valid UTF-8. Save the file as UTF-8, or set encoding = 'windows-1252' or 'utf-16'",
      printable(repaired_utf8(text.substr(0, 1000))));
}

}  // namespace tenon::format
