#include "data/gather.h"

#include <algorithm>
#include <cstring>

namespace tenon {
namespace {

struct Cell {
  const Column* column;
  std::uint32_t row;
};

// The loads of one pass do not depend on each other, so the processor overlaps their cache misses.
template <class T, class Locate>
void copy_values(Column& out, std::size_t count, Locate locate) {
  T* values = out.resize<T>(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Cell cell = locate(i);
    prefetch_to_write(values + i);
    values[i] = cell.column->values<T>()[cell.row];
  }
}

template <class Locate>
void copy_texts(Column& out, std::size_t count, Locate locate) {
  auto starts = Buffer<const char*>::scratch();
  starts.resize(count);
  out.offsets.resize(count + 1);
  const char** sources = starts.data();
  std::uint32_t* offsets = out.offsets.data();
  std::size_t total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Cell cell = locate(i);
    const std::string_view text = cell.column->text(cell.row);
    prefetch_to_write(sources + i);
    sources[i] = text.data();
    total += text.size();
    offsets[i + 1] = static_cast<std::uint32_t>(total);
  }
  out.data.resize(checked_offset(total));
  out.size = count;
  char* bytes = out.data.data();
  for (std::size_t i = 0; i < count; ++i) {
    prefetch_to_write(bytes + offsets[i]);
    copy_padded(bytes + offsets[i], sources[i], offsets[i + 1] - offsets[i]);
  }
}

template <class IsNull>
void fill_validity(Column& out, IsNull is_null) {
  const std::size_t count = out.size;
  out.validity.resize((count + 63) / 64);
  std::uint64_t any_null = 0;
  for (std::size_t first = 0; first < count; first += 64) {
    const std::size_t bits = std::min<std::size_t>(64, count - first);
    std::uint64_t nulls = 0;
    for (std::size_t i = 0; i < bits; ++i) nulls |= std::uint64_t{is_null(first + i)} << i;
    out.validity[first / 64] = ~nulls;
    any_null |= nulls;
  }
  if (any_null == 0) out.validity.clear();
}

// Copies all but the validity, for a type that is not nested.
template <class Locate>
void copy_flat(Column& out, std::size_t count, Locate locate) {
  switch (out.type.layout()) {
    case Layout::byte: copy_values<std::uint8_t>(out, count, locate); break;
    case Layout::wide: copy_values<Int128>(out, count, locate); break;
    case Layout::text: copy_texts(out, count, locate); break;
    default: copy_values<std::int64_t>(out, count, locate);
  }
}

void copy_cells(Column& out, std::span<const Cell> cells);

void copy_fields(Column& out, std::span<const Cell> cells) {
  Buffer<Cell> fields(cells.size());
  for (std::size_t field = 0; field < out.children.size(); ++field) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      fields[i] = {cells[i].column->children[field].get(), cells[i].row};
    copy_cells(*out.children[field], fields);
  }
  out.size = cells.size();
}

void copy_lists(Column& out, std::span<const Cell> cells) {
  std::size_t total = 0;
  for (const auto& [column, row] : cells) out.offsets.push_back(checked_offset(total += column->length(row)));
  Buffer<Cell> elements(total);
  Cell* next = elements.data();
  for (const auto& [column, row] : cells) {
    for (std::uint32_t at = column->offsets[row]; at < column->offsets[row + 1]; ++at)
      *next++ = {column->children[0].get(), at};
  }
  copy_cells(*out.children[0], elements);
  out.size = cells.size();
}

// A nested value goes a field at a time, as flat ones go a column at a time.
void copy_cells(Column& out, std::span<const Cell> cells) {
  switch (out.type.layout()) {
    case Layout::fields: copy_fields(out, cells); break;
    case Layout::list: copy_lists(out, cells); break;
    default: copy_flat(out, cells.size(), [cells](std::size_t i) { return cells[i]; });
  }
  fill_validity(out, [cells](std::size_t i) { return cells[i].column->is_null(cells[i].row); });
}

/// For any type. A cell with no column is NULL.
template <class Locate>
void copy_any(Column& out, std::size_t count, Locate locate) {
  const ColumnPtr null = null_column(out.type, 1);
  Buffer<Cell> cells(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Cell cell = locate(i);
    cells[i] = cell.column != nullptr ? cell : Cell{null.get(), 0};
  }
  copy_cells(out, cells);
}

const Column* first_present(std::span<const Batch> batches, std::size_t column) {
  for (const Batch& batch : batches) {
    if (batch.columns[column]) return batch.columns[column].get();
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<Column> take(const Column& column, Selection rows) {
  auto out = make_column(column.type);
  const auto locate = [&column, rows](std::size_t i) { return Cell{&column, rows[i]}; };
  if (column.type.layout() == Layout::list) {
    copy_any(*out, rows.size(), locate);
    return out;
  }
  if (column.type.layout() == Layout::fields) {
    for (std::size_t i = 0; i < column.children.size(); ++i)
      out->children[i] = take(*column.children[i], rows);
    out->size = rows.size();
  } else {
    copy_flat(*out, rows.size(), locate);
  }
  if (column.may_have_nulls()) fill_validity(*out, [&](std::size_t i) { return column.is_null(rows[i]); });
  return out;
}

Batch take(const Batch& batch, Selection rows) {
  Batch out{rows.size(), batch.columns};
  for (ColumnPtr& column : out.columns) {
    if (column) column = take(*column, rows);
  }
  return out;
}

Batch slice(const Batch& batch, std::size_t first, std::size_t count) {
  if (count == batch.rows) return batch;
  Batch out{count, batch.columns};
  for (ColumnPtr& column : out.columns) {
    if (!column) continue;
    auto part = make_column(column->type);
    part->append_rows(*column, first, count);
    column = std::move(part);
  }
  return out;
}

Batch concatenate(std::span<const Batch> batches) {
  if (batches.size() <= 1) return batches.empty() ? Batch{} : batches[0];
  Batch out{0, std::vector<ColumnPtr>(batches[0].columns.size())};
  for (const Batch& batch : batches) out.rows += batch.rows;
  for (std::size_t i = 0; i < out.columns.size(); ++i) {
    const Column* sample = first_present(batches, i);
    if (sample == nullptr) continue;
    auto whole = make_column(sample->type);
    for (const Batch& batch : batches) {
      const ColumnPtr part = batch.columns[i] ? batch.columns[i] : null_column(sample->type, batch.rows);
      whole->append_rows(*part, 0, batch.rows);
    }
    out.columns[i] = std::move(whole);
  }
  return out;
}

Buffer<std::uint32_t> true_rows(const Column& condition) {
  Buffer<std::uint32_t> rows;
  std::uint32_t* out = rows.room(condition.size);
  const auto* values = condition.values<std::uint8_t>();
  for (std::uint32_t row = 0; row < condition.size; ++row) {
    *out = row;
    out += values[row];  // A NULL holds zero.
  }
  rows.set_end(out);
  return rows;
}

std::shared_ptr<Column> gather(const Type& type, std::span<const Column* const> parts,
                               std::span<const RowAddress> rows, Nulls nulls) {
  auto out = make_column(type);
  const auto locate = [parts, rows](std::size_t i) { return Cell{parts[part_of(rows[i])], row_of(rows[i])}; };
  const auto is_missing = [parts](RowAddress row) { return parts[part_of(row)] == nullptr; };
  if (type.is_nested() || (nulls == Nulls::anywhere && std::ranges::any_of(rows, is_missing))) {
    copy_any(*out, rows.size(), locate);
    return out;
  }
  copy_flat(*out, rows.size(), locate);
  if (nulls == Nulls::only_address_zero) {
    fill_validity(*out, [rows](std::size_t i) { return rows[i] == 0; });
  } else if (nulls == Nulls::anywhere) {
    fill_validity(*out, [&](std::size_t i) { return locate(i).column->is_null(row_of(rows[i])); });
  }
  return out;
}

std::optional<Buffer<RowRun>> as_runs(std::span<const RowAddress> rows) {
  constexpr std::size_t least_mean_rows = 32;
  constexpr std::size_t trial_runs = 4;
  Buffer<RowRun> runs;
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    if (runs.size() > trial_runs + (begin / least_mean_rows)) return std::nullopt;
    for (end = begin + 1; end < rows.size() && rows[end] == rows[end - 1] + 1;) ++end;
    runs.push_back({rows[begin], end - begin});
  }
  return runs;
}

std::shared_ptr<Column> gather(const Type& type, std::span<const Column* const> parts,
                               std::span<const RowRun> runs) {
  auto out = make_column(type);
  std::size_t rows = 0;
  for (const RowRun& run : runs) rows += run.count;
  out->reserve(rows);
  for (const RowRun& run : runs) out->append_rows(*parts[part_of(run.first)], row_of(run.first), run.count);
  return out;
}

Batch gather(std::span<const Batch> parts, std::span<const RowAddress> rows) {
  Batch out{rows.size(), std::vector<ColumnPtr>(parts.empty() ? 0 : parts[0].columns.size())};
  std::vector<const Column*> columns(parts.size());
  for (std::size_t i = 0; i < out.columns.size(); ++i) {
    const Column* sample = first_present(parts, i);
    if (sample == nullptr) continue;
    Nulls nulls = Nulls::none;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      columns[part] = parts[part].columns[i].get();
      if (columns[part] == nullptr || columns[part]->may_have_nulls()) nulls = Nulls::anywhere;
    }
    out.columns[i] = gather(sample->type, columns, rows, nulls);
  }
  return out;
}

}  // namespace tenon
