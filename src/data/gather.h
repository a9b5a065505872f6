#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "data/column.h"

namespace tenon {

/// Rows by their positions in one column or batch, in any order and any number of times.
using Selection = std::span<const std::uint32_t>;

std::shared_ptr<Column> take(const Column& column, Selection rows);
Batch take(const Batch& batch, Selection rows);

Batch slice(const Batch& batch, std::size_t first, std::size_t count);

/// The batches have one schema. A column that only some of them have is NULL in the others' rows.
Batch concatenate(std::span<const Batch> batches);

/// The rows in which a boolean column is true.
Buffer<std::uint32_t> true_rows(const Column& condition);

/// A row of one of several parts: the part's number, then the position within it.
using RowAddress = std::uint64_t;

constexpr RowAddress row_address(std::size_t part, std::size_t row) { return (RowAddress{part} << 32) | row; }
constexpr std::uint32_t part_of(RowAddress address) { return static_cast<std::uint32_t>(address >> 32); }
constexpr std::uint32_t row_of(RowAddress address) { return static_cast<std::uint32_t>(address); }

/// What `gather` may assume about the parts that it is asked for, so as not to look at each row's validity.
enum class Nulls : std::uint8_t {
  none,
  only_address_zero,
  anywhere,  ///< A part may even be missing, which makes its rows NULL.
};

/// Takes rows from several parts of one column.
std::shared_ptr<Column> gather(const Type& type, std::span<const Column* const> parts,
                               std::span<const RowAddress> rows, Nulls nulls);

/// Rows that follow each other in one part.
struct RowRun {
  RowAddress first;
  std::size_t count;
};

/// The rows as runs, or nothing if those would be too short to be worth copying whole.
std::optional<Buffer<RowRun>> as_runs(std::span<const RowAddress> rows);

/// No part that it is asked for is missing.
std::shared_ptr<Column> gather(const Type& type, std::span<const Column* const> parts,
                               std::span<const RowRun> runs);

/// Takes rows from several batches of one schema.
Batch gather(std::span<const Batch> parts, std::span<const RowAddress> rows);

}  // namespace tenon
