#include "library/sql_results.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "library/values.h"

namespace tenon {

struct SqlBatch::Rows {
  /// A column is converted whole, when it is first read as another type.
  const Column& column_as(std::size_t row, std::size_t column, const Type& type) {
    if (row >= batch.rows || column >= batch.columns.size()) {
      throw Error(fmt::format("the batch has {} rows and {} columns, so there is none at row {}, column {}",
                              batch.rows, batch.columns.size(), row, column));
    }
    if (batch.columns[column]->type == type) return *batch.columns[column];
    conversions.resize(batch.columns.size());
    for (const ColumnPtr& known : conversions[column]) {
      if (known->type == type) return *known;
    }
    return *conversions[column].emplace_back(
        detail::converted(batch.columns[column], type, heading->columns[column].name));
  }

  std::shared_ptr<const detail::SqlResults::Heading> heading;
  Batch batch;
  std::vector<std::vector<ColumnPtr>> conversions;
};

std::size_t SqlBatch::size() const { return rows_->batch.rows; }
const std::vector<SqlColumn>& SqlBatch::columns() const { return rows_->heading->columns; }

std::size_t SqlBatch::column(std::string_view name) const {
  if (const std::optional<std::size_t> found = find_field(rows_->heading->schema, name)) return *found;
  std::vector<std::string> names;
  for (const SqlColumn& known : columns()) names.push_back(known.name);
  throw Error(
      fmt::format("The results have no column \"{}\".{}", printable(name), did_you_mean(name, names)));
}

template <SqlResultType T>
std::optional<T> SqlBatch::get(std::size_t row, std::size_t column) const {
  const Column& values = rows_->column_as(row, column, detail::type_of<T>());
  if (values.is_null(row)) return std::nullopt;
  if constexpr (std::is_same_v<T, bool>) {
    return values.values<std::uint8_t>()[row] != 0;
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return values.text(row);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return values.values<T>()[row];
  } else {
    return T(Duration(values.values<std::int64_t>()[row]));
  }
}

template std::optional<bool> SqlBatch::get(std::size_t, std::size_t) const;
template std::optional<std::int64_t> SqlBatch::get(std::size_t, std::size_t) const;
template std::optional<std::uint64_t> SqlBatch::get(std::size_t, std::size_t) const;
template std::optional<double> SqlBatch::get(std::size_t, std::size_t) const;
template std::optional<std::string_view> SqlBatch::get(std::size_t, std::size_t) const;
template std::optional<Timestamp> SqlBatch::get(std::size_t, std::size_t) const;
template std::optional<Duration> SqlBatch::get(std::size_t, std::size_t) const;

namespace detail {

SqlResults::SqlResults(const Schema& schema, std::function<void(const SqlBatch&)> receive)
    : receive_(std::move(receive)) {
  Heading heading{schema};
  for (const Field& field : schema) heading.columns.push_back({field.name, field.type.name()});
  heading_ = std::make_shared<const Heading>(std::move(heading));
}

void SqlResults::write(run::Encoded encoded) {
  receive_(SqlBatch(std::make_shared<SqlBatch::Rows>(SqlBatch::Rows{heading_, std::move(encoded.batch)})));
}

}  // namespace detail
}  // namespace tenon
