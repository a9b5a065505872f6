// PostgreSQL's statements. Values go in as one array of text for each column, so that a batch of any size is
// one statement, and no value is ever part of the SQL.

#include "stores/postgres.h"

#include <fmt/core.h>

#include <charconv>

#include "stores/postgres_connection.h"
#include "stores/postgres_types.h"
#include "stores/records.h"

namespace tenon::stores {
namespace {

using Parameters = PostgresConnection::Parameters;

std::string qualified(const TableColumn& column) { return "t." + quoted_name(column.field.name); }

/// Whether a nested value is to be fetched as JSON, and not parsed from the column's text.
bool comes_as_json(const Binding& column) {
  const std::string& type = column.stored.native_type;
  return column.field.type.is_nested() && type != "text" && type != "character varying";
}

/// Each with a comma after it.
std::string select_list(const Bindings& columns) {
  return joined(columns.size(), "", [&](std::size_t i) {
    const std::string name = qualified(columns[i].stored);
    return (comes_as_json(columns[i]) ? "to_jsonb(" + name + ")" : name) + ", ";
  });
}

/// The parameters as a table `v`, with the columns `c0` and on, and the rows' numbers from 1 as `n`.
std::string parameter_table(std::size_t width) {
  return fmt::format("unnest({}) WITH ORDINALITY AS v({}, n)",
                     joined(width, ", ", [](std::size_t i) { return fmt::format("${}::text[]", i + 1); }),
                     joined(width, ", ", [](std::size_t i) { return fmt::format("c{}", i); }));
}

std::string key_value(const Bindings& key, std::size_t part) {
  return fmt::format("v.c{}::{}", part, key_type(key[part].stored));
}

std::string key_condition(const Bindings& key) {
  return joined(key.size(), " AND ",
                [&](std::size_t i) { return qualified(key[i].stored) + " = " + key_value(key, i); });
}

std::string write_sql(const Target& target) {
  const std::size_t width = target.columns.size();
  const auto value = [&](std::size_t i) {
    return fmt::format("v.c{}::{}", i, target.columns[i].stored.native_type);
  };
  return insert_sql(target,
                    fmt::format("SELECT {} FROM {}", joined(width, ", ", value), parameter_table(width)));
}

bool is_about_data(const PostgresRefusal& refusal) { return refusal.state.starts_with("22"); }

/// The keys of one question.
struct Keys {
  const Bindings& columns;
  const Batch& values;
  /// Those that are no value of their column's type, and so are misses.
  std::vector<bool> is_left_out = std::vector<bool>(values.rows);

  Parameters parameters(std::size_t first, std::size_t end) const {
    Parameters arrays;
    for (std::size_t i = 0; i < columns.size(); ++i)
      arrays.push_back(key_array(*values.columns[i], columns[i].stored, first, end, is_left_out));
    return arrays;
  }
};

class Postgres final : public Database {
 public:
  Postgres(const PostgresAddress& address, const Purpose& purpose, const std::stop_token& stop)
      : connection_(address, purpose.timeout, stop) {}

  std::optional<Table> describe(const std::string& relation) override {
    if (!is_query(relation) && !connection_.execute("SELECT to_regclass($1)", {relation}).value(0, 0))
      return std::nullopt;
    const PostgresRows shape = connection_.execute(fmt::format("SELECT * FROM {} AS t LIMIT 0", relation));
    const std::string types = joined(
        shape.width(), ",", [&](std::size_t i) { return std::to_string(shape.type(static_cast<int>(i))); });
    const PostgresRows names = connection_.execute(
        "SELECT format_type(type, -1) FROM unnest($1::oid[]) WITH ORDINALITY AS v(type, n) ORDER BY n",
        {"{" + types + "}"});
    Table table{relation};
    for (int i = 0; i < shape.width(); ++i)
      table.columns.push_back(
          {{shape.name(i), type_of_postgres(names.text(i, 0), shape.modifier(i))}, names.text(i, 0)});
    if (is_query(relation)) return table;
    table.primary_key = texts(
        "SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY AS k(number, n), pg_attribute"
        " WHERE conrelid = $1::regclass AND contype = 'p' AND attrelid = conrelid AND attnum = number ORDER "
        "BY n",
        {relation});
    return table;
  }

  std::vector<std::string> table_names() override {
    return texts(
        "SELECT relname FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND pg_table_is_visible(oid)"
        " AND relnamespace <> 'pg_catalog'::regnamespace",
        {});
  }

  void look_up(const Table& table, const Bindings& columns, const Bindings& key, const Batch& values,
               std::span<run::Answer> answers) override {
    if (!std::exchange(has_looked_up_, true)) {
      // At its default, which is for spinning disks, a thousand keys have a table of middling size read
      // whole.
      connection_.execute(
          "SELECT set_config('random_page_cost', '1.1', false), set_config('jit', 'off', false)");
    }
    Keys keys{key, values};
    const PostgresRows rows =
        ask(fmt::format("SELECT {}v.n FROM {} JOIN {} AS t ON {}", select_list(columns),
                        parameter_table(key.size()), table.relation, key_condition(key)),
            keys);
    const std::vector<std::string> labels = labels_of(columns);
    for (int row = 0, size = rows.size(), last = rows.width() - 1; row < size; ++row) {
      const std::string_view digits = rows.value(row, last).value();
      std::size_t number = 0;
      std::from_chars(digits.begin(), digits.end(), number);
      if (number - 1 >= answers.size())
        throw Failure(Failure::Outlook::final, "a row is for no key that was asked");
      answers[number - 1].records += record_of(rows, row, columns, labels);
    }
  }

  void read(const Table& table, const Bindings& columns, std::vector<std::string>& position,
            FunctionRef<void(std::string_view)> give) override {
    const std::size_t parts = table.primary_key.size();
    const std::string key =
        joined(parts, ", ", [&](std::size_t i) { return qualified(table.column(table.primary_key[i])); });
    std::string sql = fmt::format("SELECT {}{} FROM {} AS t", select_list(columns), parts == 0 ? "NULL" : key,
                                  table.relation);
    if (!position.empty()) {
      sql +=
          fmt::format(" WHERE ({}) > ({})", key, joined(parts, ", ", [&](std::size_t i) {
                        return fmt::format("${}::{}", i + 1, table.column(table.primary_key[i]).native_type);
                      }));
    }
    if (parts > 0) sql += " ORDER BY " + key;
    const std::vector<std::string> labels = labels_of(columns);
    connection_.stream(sql, Parameters(position), [&](const PostgresRows& row) {
      position.resize(parts);
      for (std::size_t i = 0; i < parts; ++i)
        position[i] = row.value(0, static_cast<int>(columns.size() + i)).value_or("");
      give(record_of(row, 0, columns, labels));
    });
  }

  std::string column_type(const Type& type) const override { return postgres_type(type); }
  void execute(const std::string& sql) override { connection_.execute(sql); }

  std::vector<std::string> first_row(const std::string& sql, const Parameters& parameters) override {
    const PostgresRows rows = connection_.execute(sql, parameters);
    std::vector<std::string> values;
    for (int i = 0; rows.size() > 0 && i < rows.width(); ++i) values.push_back(rows.text(0, i));
    return values;
  }

  void check_write(const Target& target) override {
    connection_.execute("EXPLAIN " + write_sql(target), Parameters(target.columns.size(), "{}"));
  }

  void begin() override { connection_.execute("BEGIN"); }

  void begin_alone(std::uint64_t lock) override {
    const Parameters key = {std::to_string(lock >> 1)};
    connection_.execute("BEGIN ISOLATION LEVEL READ COMMITTED");
    connection_.execute(
        "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = "
        "'off'");
    if (connection_.execute("SELECT pg_try_advisory_xact_lock($1)", key).text(0, 0) == "t") return;
    // The server may take hours to notice that the holder's client is gone. Another user's is waited for.
    connection_.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)"
        " WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | "
        "objid::bigint) = $1"
        " AND datname = current_database() AND usename = current_user",
        key);
    connection_.execute("SELECT pg_advisory_xact_lock($1)", key);
  }

  void write(const Target& target, const Batch& rows, const Batch& deletes) override {
    if (deletes.rows > 0) {
      Bindings key;
      for (const std::size_t part : target.key) key.push_back(target.columns[part]);
      connection_.execute(fmt::format("DELETE FROM {} AS t USING {} WHERE {}", target.relation,
                                      parameter_table(key.size()), key_condition(key)),
                          Keys{key, deletes}.parameters(0, deletes.rows));
    }
    if (rows.rows == 0) return;
    Parameters arrays;
    for (std::size_t i = 0; i < target.columns.size(); ++i)
      arrays.push_back(value_array(*rows.columns[i], target.columns[i].stored));
    connection_.execute(write_sql(target), arrays);
  }

  void commit(FunctionRef<void()> on_doubt) override {
    try {
      connection_.execute("COMMIT");
    } catch (const Failure& failure) {
      if (failure.outlook == Failure::Outlook::gone) on_doubt();
      throw;
    }
  }

 private:
  std::vector<std::string> texts(const std::string& sql, const Parameters& parameters) {
    const PostgresRows rows = connection_.execute(sql, parameters);
    std::vector<std::string> all;
    for (int row = 0; row < rows.size(); ++row) all.push_back(rows.text(row, 0));
    return all;
  }

  PostgresRows ask(const std::string& sql, Keys& keys) {
    const std::size_t count = keys.values.rows;
    try {
      return connection_.execute(sql, keys.parameters(0, count));
    } catch (const PostgresRefusal& refusal) {
      // The fault may as well be in the table's own query, and is then no miss.
      if (!is_about_data(refusal) || !leave_out_unparsable(keys, 0, count)) throw;
    }
    return connection_.execute(sql, keys.parameters(0, count));
  }

  /// Finds, by halving, the keys that the server can't parse. Returns whether there are any.
  bool leave_out_unparsable(Keys& keys, std::size_t first, std::size_t end) {
    const std::size_t parts = keys.columns.size();
    try {
      const std::string values =
          joined(parts, ", ", [&](std::size_t i) { return key_value(keys.columns, i); });
      connection_.execute(fmt::format("SELECT {} FROM {}", values, parameter_table(parts)),
                          keys.parameters(first, end));
      return false;
    } catch (const PostgresRefusal& refusal) {
      if (!is_about_data(refusal)) throw;
    }
    if (end - first == 1) {
      keys.is_left_out[first] = true;
    } else {
      leave_out_unparsable(keys, first, (first + end) / 2);
      leave_out_unparsable(keys, (first + end) / 2, end);
    }
    return true;
  }

  std::string_view record_of(const PostgresRows& rows, int row, const Bindings& columns,
                             const std::vector<std::string>& labels) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::optional<std::string_view> value = rows.value(row, static_cast<int>(i));
      if (!value) continue;
      if (comes_as_json(columns[i])) {
        writer_.add_json(labels[i], *value);
      } else {
        writer_.add_text(labels[i], *value);
      }
    }
    return writer_.finish();
  }

  PostgresConnection connection_;
  RecordWriter writer_;
  bool has_looked_up_ = false;
};

}  // namespace

Server postgres_server(const plan::Options& options, bool is_confined) {
  return {.kind = "PostgreSQL",
          .asking = {.batch_size = 1000, .concurrency = 4},
          .connect = [address = postgres_address(options, is_confined)](const Purpose& purpose,
                                                                        const std::stop_token& stop) {
            return std::make_unique<Postgres>(address, purpose, stop);
          }};
}

}  // namespace tenon::stores
