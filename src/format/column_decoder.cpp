#include "format/column_decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "base/names.h"
#include "format/inference.h"
#include "format/json_objects.h"
#include "format/json_scan.h"

namespace tenon::format {
namespace {

template <class Cells>
std::size_t total_bytes(Cells cells) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) bytes += cells[i].size;
  return bytes;
}

/// Any value can be text: a number or a nested one is as it was written.
class TextDecoder final : public ColumnDecoder {
 public:
  using ColumnDecoder::ColumnDecoder;

 private:
  void decode(std::span<Cell> cells, std::vector<Misfit>& /*misfits*/) override { copy(cells); }
  bool decode_plain(PlainCells cells, std::vector<Misfit>& /*misfits*/) override {
    copy(cells);
    return true;
  }

  template <class Cells>
  void copy(const Cells cells) {
    const std::size_t bytes = total_bytes(cells);
    checked_offset(column_.data.size() + bytes);
    char* const out = column_.data.room(bytes);
    std::uint32_t* const offsets = column_.offsets.room(cells.size());
    prefetch_stretch_to_write(out, bytes);
    prefetch_stretch_to_write(offsets, cells.size() * sizeof(*offsets));
    char* const start = column_.data.data();
    auto end = static_cast<std::uint32_t>(column_.data.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const Cell cell = cells[i];
      copy_padded(start + end, cell.start, cell.size);
      offsets[i] = end += cell.size;
      if (cell.form == Form::null) [[unlikely]] {
        column_.set_null(column_.size + i);
      }
    }
    column_.data.set_end(out + bytes);
    column_.offsets.set_end(offsets + cells.size());
    column_.size += cells.size();
  }
};

/// Takes JSON apart one level at a time: the items of a run of values become runs of cells for the children.
class NestedDecoder : public ColumnDecoder {
 public:
  using ColumnDecoder::ColumnDecoder;

 protected:
  /// Leaves each cell NULL, or valid JSON that starts with the bracket.
  void expect(char bracket, std::span<Cell> cells, std::vector<Misfit>& misfits) {
    embedded_.reset(total_bytes(cells) + cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      Cell& cell = cells[i];
      const std::string_view text = cell.text();
      if (cell.form != Form::nested && is_null_word(trim_spaces(text))) {
        cell = {};
        column_.set_null(column_.size + i);
        continue;
      }
      const bool is_json =
          cell.form == Form::nested || (!origin_.inferred && json::scan_embedded(text, embedded_, cell));
      if (is_json && cell.form == Form::nested && *cell.start == bracket) continue;
      misfits.push_back({.cell = i, .problem = not_of_type(text)});
      cell = {};
    }
  }

 private:
  Scratch embedded_;
};

class RowDecoder final : public NestedDecoder {
 public:
  RowDecoder(Column& column, const Origin& origin)
      : NestedDecoder(column, origin),
        sorter_(column.type.children(), std::vector<bool>(column.children.size(), true)) {
    for (const auto& child : column.children) fields_.push_back(make_decoder(*child, origin));
  }

 private:
  void decode(std::span<Cell> cells, std::vector<Misfit>& misfits) override {
    expect('{', cells, misfits);
    objects_.resize(cells.size());
    std::ranges::transform(cells, objects_.begin(),
                           [](Cell cell) { return cell.form == Form::null ? nullptr : cell.start; });
    const auto outcomes = sorter_.read(objects_, total_bytes(cells));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const ObjectSorter::Outcome outcome = outcomes[i];
      if (outcome.repeated != nullptr) {
        misfits.push_back({.cell = i, .path = '.' + outcome.repeated->name, .problem = "it is given twice"});
      } else if (outcome.has_others && origin_.inferred) {
        misfits.push_back({.cell = i, .problem = not_of_type(cells[i].text())});
      }
    }
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const std::size_t known = misfits.size();
      fields_[field]->append(sorter_.cells(field, cells.size()), misfits);
      for (Misfit& misfit : std::span(misfits).subspan(known)) {
        misfit.path.insert(0, '.' + column_.type.children()[field].name);
      }
    }
    column_.size += cells.size();
  }

  ObjectSorter sorter_;
  Buffer<const char*> objects_;
  std::vector<std::unique_ptr<ColumnDecoder>> fields_;
};

/// An ARRAY from an array, or a MAP from an object.
class ListDecoder final : public NestedDecoder {
 public:
  ListDecoder(Column& column, const Origin& origin)
      : NestedDecoder(column, origin), most_items_(most_list_values / least_values(column.type.element())) {
    Column& items = *column.children[0];
    if (column.type.kind() == Kind::map) key_decoder_ = make_decoder(*items.children[0], origin);
    value_decoder_ = make_decoder(key_decoder_ ? *items.children[1] : items, origin);
  }

 private:
  void decode(std::span<Cell> cells, std::vector<Misfit>& misfits) override {
    expect(key_decoder_ ? '{' : '[', cells, misfits);
    scratch_.reset(total_bytes(cells));
    keys_.clear();
    values_.clear();
    const std::size_t first_item = column_.offsets.back();
    const auto add_item = [&](Cell key, Cell value) {
      if (key_decoder_) keys_.push_back(key);
      values_.push_back(value);
    };
    for (const Cell& cell : cells) {
      const std::size_t before = values_.size();
      if (cell.form != Form::null) json::for_each_item(cell, scratch_, add_item);
      if (values_.size() - before > most_items_) [[unlikely]]
        refuse(static_cast<std::size_t>(&cell - cells.data()), before, misfits);
      column_.offsets.push_back(checked_offset(first_item + values_.size()));
    }

    const std::size_t known = misfits.size();
    if (key_decoder_) decode_keys(misfits);
    value_decoder_->append(values_, misfits);
    const std::span<const std::uint32_t> ends = std::span(column_.offsets).last(cells.size());
    for (Misfit& misfit : std::span(misfits).subspan(known)) {
      misfit.cell =
          static_cast<std::size_t>(std::ranges::upper_bound(ends, first_item + misfit.cell) - ends.begin());
    }
    column_.size += cells.size();
  }

  void refuse(std::size_t cell, std::size_t first_item, std::vector<Misfit>& misfits) {
    if (key_decoder_) keys_.resize(first_item);
    values_.resize(first_item);
    misfits.push_back(
        {.cell = cell,
         .problem = fmt::format("its elements pass the limit of {} values, with their NULL fields",
                                most_list_values)});
  }

  void decode_keys(std::vector<Misfit>& misfits) {
    Column& entries = *column_.children[0];
    key_decoder_->append(keys_, misfits);
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      if (entries.children[0]->is_null(entries.size + i)) {
        misfits.push_back({.cell = i, .problem = "a key of the map is NULL"});
      }
    }
    entries.size += keys_.size();
  }

  /// As many as the longest record can spell. Each `{}` stands for a NULL in every field.
  static constexpr std::size_t most_list_values = limits::record_bytes / 2;

  std::size_t most_items_;
  std::unique_ptr<ColumnDecoder> key_decoder_;
  std::unique_ptr<ColumnDecoder> value_decoder_;
  Buffer<Cell> keys_;
  Buffer<Cell> values_;
  Scratch scratch_;
};

}  // namespace

void ColumnDecoder::append(std::span<Cell> cells, std::vector<Misfit>& misfits) {
  if (!origin_.options.nulls.empty()) {
    for (Cell& cell : cells) {
      if (is_named_null(cell, origin_.options)) cell = {};
    }
  }
  decode(cells, misfits);
}

void ColumnDecoder::append(PlainCells cells, std::vector<Misfit>& misfits) {
  if (origin_.options.nulls.empty() && decode_plain(cells, misfits)) return;
  cells.list(listed_);
  append(listed_, misfits);
}

std::string ColumnDecoder::not_of_type(std::string_view text) const {
  const std::string type = printable(column_.type.name(), 200);
  return fmt::format("\"{}\" is not {} {}", printable(text), type[0] == 'A' || type[0] == 'I' ? "an" : "a",
                     type);
}

std::size_t least_values(const Type& type) {
  std::size_t values = 1;
  if (type.kind() != Kind::row) return values;
  for (const Field& field : type.children()) values += least_values(field.type);
  return values;
}

std::unique_ptr<ColumnDecoder> make_decoder(Column& column, const Origin& origin) {
  switch (column.type.layout()) {
    case Layout::text: return std::make_unique<TextDecoder>(column, origin);
    case Layout::fields: return std::make_unique<RowDecoder>(column, origin);
    case Layout::list: return std::make_unique<ListDecoder>(column, origin);
    default: return make_scalar_decoder(column, origin);
  }
}

}  // namespace tenon::format
