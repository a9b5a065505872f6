// SQLite's types and statements.

#include "stores/sqlite.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "base/descriptor.h"
#include "base/names.h"
#include "stores/records.h"
#include "stores/sqlite_connection.h"

namespace tenon::stores {
namespace {

using Statement = SqliteConnection::Statement;
using Stored = SqliteConnection::Stored;

/// A number with more digits would be rounded to a double.
constexpr int exact_digits = 15;
constexpr int sampled_rows = 1000;

/// SQLite takes any words for a type, and goes by the pieces in them. So does this.
Type type_declared_as(const std::string& declared) {
  const std::string name = lower_case(declared);
  const auto has = [&name](std::string_view piece) { return name.find(piece) != std::string::npos; };
  int precision = -1;
  int scale = 0;
  if (has("(")) std::sscanf(name.c_str() + name.find('('), "( %3d , %3d", &precision, &scale);
  if (has("bool")) return Type::boolean();
  if (has("timestamp") || has("datetime")) {
    const int digits = precision >= 0 && precision <= 9 ? precision : 6;
    return has("tz") || has("with time") ? Type::timestamptz(digits) : Type::timestamp(digits);
  }
  if (name == "date") return Type::date();
  if (name == "time") return Type::time();
  if (name == "interval") return Type::interval();
  if (has("int")) return Type::integer();
  const bool is_exact = has("dec") || has("numeric");
  if (is_exact && precision >= 1 && precision <= Type::max_decimal_digits && scale >= 0 && scale <= precision)
    return Type::decimal(precision, scale);
  return is_exact || has("real") || has("floa") || has("doub") ? Type::real() : Type::string();
}

/// Gives the columns that declare no type that of their first values.
void sample_types(Statement& rows, std::vector<TableColumn>& columns) {
  std::vector<Stored> widest(columns.size(), Stored::null);
  for (int row = 0; row < sampled_rows && rows.step(); ++row) {
    for (int i = 0; i < rows.width(); ++i) widest[i] = std::max(widest[i], rows.stored(i));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].native_type.empty()) continue;
    if (widest[i] == Stored::integer) columns[i].field.type = Type::integer();
    if (widest[i] == Stored::real) columns[i].field.type = Type::real();
  }
}

// With no table before it, a name that is no column's would be taken for a string.
std::string qualified(const Binding& column) { return "t." + quoted_name(column.stored.field.name); }

std::string select_sql(const Table& table, const Bindings& columns) {
  const std::string list = joined(columns.size(), ", ", [&](std::size_t i) { return qualified(columns[i]); });
  return fmt::format("SELECT {} FROM {} AS t", list.empty() ? "NULL" : list, table.relation);
}

std::string statement_for(const Target& target) {
  const auto parameter = [](std::size_t i) { return fmt::format("?{}", i + 1); };
  return insert_sql(target, fmt::format("VALUES ({})", joined(target.columns.size(), ", ", parameter)));
}

class Sqlite final : public Database {
 public:
  Sqlite(const std::string& path, const Purpose& purpose, const std::stop_token& stop)
      : connection_(path, purpose, stop) {}

  std::optional<Table> describe(const std::string& relation) override {
    std::optional<Statement> rows;
    try {
      rows.emplace(connection_, "SELECT * FROM " + relation);
    } catch (const Failure& failure) {
      if (!is_query(relation) && std::string_view(failure.what()).starts_with("no such table"))
        return std::nullopt;
      throw;
    }
    Table table{relation};
    for (int i = 0; i < rows->width(); ++i)
      table.columns.push_back(
          {{rows->name(i), type_declared_as(rows->declared_type(i))}, rows->declared_type(i)});
    if (std::ranges::count(table.columns, "", &TableColumn::native_type) > 0)
      sample_types(*rows, table.columns);
    if (!is_query(relation)) table.primary_key = primary_key_of(relation);
    return table;
  }

  std::vector<std::string> table_names() override {
    std::vector<std::string> names;
    for (Statement rows(connection_, "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')");
         rows.step();)
      names.emplace_back(rows.text(0));
    return names;
  }

  void look_up(const Table& table, const Bindings& columns, const Bindings& key, const Batch& keys,
               std::span<run::Answer> answers) override {
    const std::string condition = joined(key.size(), " AND ", [&](std::size_t i) {
      // SQLite would take the text '007' for the number 7.
      const bool is_number_as_text =
          key[i].field.type.kind() == Kind::string && key[i].stored.field.type.is_number();
      return fmt::format(
          fmt::runtime(is_number_as_text ? "{0} = CAST(?{1} AS NUMERIC) AND CAST({0} AS TEXT) = ?{1}"
                                         : "{0} = ?{1}"),
          qualified(key[i]), i + 1);
    });
    connection_.start_clock();
    // One transaction takes the file's lock once.
    connection_.execute("BEGIN");
    Statement rows(connection_, select_sql(table, columns) + " WHERE " + condition);
    const std::vector<std::string> labels = labels_of(columns);
    for (std::size_t row = 0; row < keys.rows; ++row) {
      for (rows.bind(keys, row); rows.step();) answers[row].records += record_of(rows, labels);
    }
    connection_.execute("COMMIT");
  }

  void read(const Table& table, const Bindings& columns, std::vector<std::string>& /*position*/,
            FunctionRef<void(std::string_view)> give) override {
    const std::vector<std::string> labels = labels_of(columns);
    for (Statement rows(connection_, select_sql(table, columns)); rows.step();) give(record_of(rows, labels));
  }

  std::string column_type(const Type& type) const override {
    switch (type.kind()) {
      case Kind::integer: return type.is_uint64() ? "TEXT" : "INTEGER";
      case Kind::real: return "REAL";
      case Kind::decimal: return type.precision() <= exact_digits ? type.name() : "TEXT";
      case Kind::timestamp: return fmt::format("TIMESTAMP({})", type.precision());
      case Kind::timestamptz: return fmt::format("TIMESTAMPTZ({})", type.precision());
      case Kind::boolean:
      case Kind::date:
      case Kind::time:
      case Kind::interval: return type.name();
      default: return "TEXT";
    }
  }

  void execute(const std::string& sql) override { connection_.execute(sql); }

  std::vector<std::string> first_row(const std::string& sql,
                                     const std::vector<std::string>& parameters) override {
    Statement rows(connection_, sql);
    for (int i = 0; i < std::ssize(parameters); ++i) rows.bind_text(i + 1, parameters[i]);
    std::vector<std::string> values;
    if (!rows.step()) return values;
    for (int i = 0; i < rows.width(); ++i) values.emplace_back(rows.text(i));
    return values;
  }

  void check_write(const Target& target) override {
    const Statement compiles(connection_, statement_for(target));
  }

  void begin() override { connection_.execute("BEGIN IMMEDIATE"); }
  /// A file has one writer at a time, and its lock ends with the process.
  void begin_alone(std::uint64_t /*lock*/) override { begin(); }

  void write(const Target& target, const Batch& rows, const Batch& deletes) override {
    const auto is_key = [&](std::size_t i) {
      return fmt::format("{} = ?{}", qualified(target.columns[target.key[i]]), i + 1);
    };
    if (deletes.rows > 0) {
      run_for_each(fmt::format("DELETE FROM {} AS t WHERE {}", target.relation,
                               joined(target.key.size(), " AND ", is_key)),
                   deletes);
    }
    run_for_each(statement_for(target), rows);
  }

  void commit(FunctionRef<void()> /*on_doubt*/) override { connection_.execute("COMMIT"); }

 private:
  std::vector<std::string> primary_key_of(const std::string& relation) {
    // The file's only schema is `main`, which may be named.
    const std::size_t dot = relation.find("\".\"");
    Statement columns(connection_, fmt::format("PRAGMA table_info({})",
                                               relation.substr(dot == std::string::npos ? 0 : dot + 2)));
    constexpr int name = 1;
    constexpr int place_in_key = 5;
    std::vector<std::string> key;
    while (columns.step()) {
      const std::size_t place = std::stoul(std::string(columns.text(place_in_key)));
      key.resize(std::max(key.size(), place));
      if (place > 0) key[place - 1] = columns.text(name);
    }
    return key;
  }

  std::string_view record_of(Statement& row, const std::vector<std::string>& labels) {
    for (int i = 0; i < std::ssize(labels); ++i) {
      if (row.stored(i) != Stored::null) writer_.add_text(labels[i], row.text(i));
    }
    return writer_.finish();
  }

  void run_for_each(const std::string& sql, const Batch& rows) {
    Statement statement(connection_, sql);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      statement.bind(rows, row);
      statement.step();
    }
  }

  SqliteConnection connection_;
  RecordWriter writer_;
};

}  // namespace

Server sqlite_server(const std::string& path) {
  return {.kind = "SQLite",
          .asking = {.batch_size = 1000, .concurrency = 2},
          .exists = status_of(path).has_value(),
          .connect = [path](const Purpose& purpose, const std::stop_token& stop) {
            return std::make_unique<Sqlite>(path, purpose, stop);
          }};
}

void allow_reading_while_writing(const Server& sqlite) {
  try {
    sqlite.connect({.writes = true}, {})->execute("PRAGMA journal_mode = WAL");
  } catch (const Failure& failure) {
    throw Error(fmt::format("cannot both read and write one SQLite file: {}", failure.what()));
  }
}

}  // namespace tenon::stores
