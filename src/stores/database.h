#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plan/store.h"
#include "run/store.h"
#include "stores/link.h"

// What PostgreSQL and SQLite have in common.
namespace tenon::stores {

struct TableColumn {
  /// Its name in the database, and the type that holds its values.
  Field field;
  /// As the database spells its type, with no length or precision.
  std::string native_type;
};

/// A table, a view, or the result of a query.
struct Table {
  /// As SQL: a quoted name, or a query in parentheses.
  std::string relation;
  std::vector<TableColumn> columns;
  std::vector<std::string> primary_key;

  /// Throws a UsageError, which names what is there, if there is none.
  const TableColumn& column(std::string_view name) const;
};

/// A column of the script, and the table's that it stands for.
struct Binding {
  Field field;
  TableColumn stored;
};
using Bindings = std::vector<Binding>;

/// Where a sink's rows go.
struct Target {
  std::string relation;
  Bindings columns;
  /// Among the columns.
  std::vector<std::size_t> key;
};

/// One connection. One thread at a time. Its calls throw a Failure.
class Database {
 public:
  virtual ~Database() = default;

  /// Nothing if there is no table of that name.
  virtual std::optional<Table> describe(const std::string& relation) = 0;
  /// For suggestions.
  virtual std::vector<std::string> table_names() = 0;

  /// Adds to each answer the records whose `key` columns equal its key.
  virtual void look_up(const Table& table, const Bindings& columns, const Bindings& key, const Batch& keys,
                       std::span<run::Answer> answers) = 0;

  /// Gives the records of a whole table. Where a reading can be taken up again, it keeps the key of the last
  /// record given in `position`, and starts after the one that is there.
  virtual void read(const Table& table, const Bindings& columns, std::vector<std::string>& position,
                    FunctionRef<void(std::string_view record)> give) = 0;

  /// How to declare a column that is to hold such values.
  virtual std::string column_type(const Type& type) const = 0;
  /// Runs a statement that gives no rows.
  virtual void execute(const std::string& sql) = 0;
  /// Runs a statement whose parameters `$1` and on come in that order. Empty if it gives no row.
  virtual std::vector<std::string> first_row(const std::string& sql,
                                             const std::vector<std::string>& parameters) = 0;
  /// Fails as `write` would for lack of a right or a unique index, and changes nothing.
  virtual void check_write(const Target& target) = 0;
  virtual void begin() = 0;
  /// Begins a transaction once any other under that lock is over, and ends one that a lost connection has
  /// left open. It sees all that they have committed, and its own commit outlasts a crash.
  virtual void begin_alone(std::uint64_t lock) = 0;
  /// In a transaction: deletes the rows of some keys, and then inserts or replaces rows. The
  /// deletes have a column for each part of the key.
  virtual void write(const Target& target, const Batch& rows, const Batch& deletes) = 0;
  /// Before it throws, it calls `on_doubt` if the transaction may have taken effect all the same.
  virtual void commit(FunctionRef<void()> on_doubt) = 0;
};

/// What a connection is for.
struct Purpose {
  bool writes = false;
  /// For each statement.
  std::optional<std::chrono::nanoseconds> timeout;
};

/// A database, as the options of a stream or a sink name it.
struct Server {
  /// "PostgreSQL" or "SQLite".
  std::string kind;
  plan::Asking asking;
  /// Whether it is there. One that is not is created by the first connection that writes.
  bool exists = true;
  std::function<std::unique_ptr<Database>(const Purpose&, const std::stop_token&)> connect;

  Link<Database>::Connect for_purpose(Purpose purpose) const;
};

inline bool is_query(std::string_view relation) { return relation.starts_with('('); }

/// Runs a CREATE TABLE. It is no fault if another pipeline or job has been quicker.
void create_table(Database& database, const std::string& relation, const std::string& definition);

/// For a RecordWriter.
std::vector<std::string> labels_of(const Bindings& columns);

std::string quoted_name(std::string_view name);

/// The texts for 0 to `count - 1`, with a separator between them.
std::string joined(std::size_t count, std::string_view separator, FunctionRef<std::string(std::size_t)> text);

/// `INSERT INTO ... (...)`, the values as given, and what makes it replace the row of a key.
std::string insert_sql(const Target& target, std::string_view values);

}  // namespace tenon::stores
