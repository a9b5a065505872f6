#include "stores/database.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "stores/records.h"

namespace tenon::stores {

const TableColumn& Table::column(std::string_view name) const {
  Schema fields;
  std::vector<std::string> names;
  for (const TableColumn& each : columns) {
    fields.push_back(each.field);
    names.push_back(each.field.name);
  }
  if (const std::optional<std::size_t> found = find_field(fields, name)) return columns[*found];
  std::string hint = did_you_mean(name, names);
  if (hint.empty())
    hint = " It has " + printable(joined(names.size(), ", ", [&](std::size_t i) { return names[i]; }), 400) +
           ".";
  throw UsageError(fmt::format("{} has no column \"{}\".{}",
                               is_query(relation) ? "the query" : "the table " + printable(relation),
                               printable(name), hint));
}

Link<Database>::Connect Server::for_purpose(Purpose purpose) const {
  return [open = connect, purpose](const std::stop_token& stop) { return open(purpose, stop); };
}

// IF NOT EXISTS would not do: PostgreSQL fails it if the other's transaction was still open.
void create_table(Database& database, const std::string& relation, const std::string& definition) {
  try {
    database.execute(definition);
  } catch (const Failure& failure) {
    if (failure.outlook != Failure::Outlook::final || !database.describe(relation)) throw;
  }
}

std::vector<std::string> labels_of(const Bindings& columns) {
  std::vector<std::string> labels;
  for (const Binding& column : columns) labels.push_back(RecordWriter::label(column.field.name));
  return labels;
}

std::string quoted_name(std::string_view name) { return between_quotes(name, '"'); }

std::string joined(std::size_t count, std::string_view separator,
                   FunctionRef<std::string(std::size_t)> text) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all.append(i == 0 ? "" : separator).append(text(i));
  return all;
}

std::string insert_sql(const Target& target, std::string_view values) {
  const auto name = [&target](std::size_t column) {
    return quoted_name(target.columns[column].stored.field.name);
  };
  std::string sql = fmt::format("INSERT INTO {} ({}) {}", target.relation,
                                joined(target.columns.size(), ", ", name), values);
  if (target.key.empty()) return sql;
  std::string updates;
  for (std::size_t column = 0; column < target.columns.size(); ++column) {
    if (std::ranges::count(target.key, column) == 0)
      updates += fmt::format("{0}{1} = excluded.{1}", updates.empty() ? "UPDATE SET " : ", ", name(column));
  }
  return fmt::format(
      "{} ON CONFLICT ({}) DO {}", sql,
      joined(target.key.size(), ", ", [&](std::size_t part) { return name(target.key[part]); }),
      updates.empty() ? "NOTHING" : updates);
}

}  // namespace tenon::stores
