#include "stores/sqlite_connection.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cmath>

#include "base/names.h"
#include "base/sleep.h"
#include "connect/shared_library.h"
#include "data/text.h"

namespace tenon::stores {
namespace {

using Outlook = Failure::Outlook;

/// A lock that is held for longer is reported as an outage, and then waited for again.
constexpr int waits_for_lock = 200;
constexpr std::chrono::milliseconds each_wait(5);
constexpr int steps_between_checks = 10'000;

struct Libsqlite : connect::SharedLibrary {
  Libsqlite() : SharedLibrary({"libsqlite3.so.0", "SQLite", "libsqlite3-0"}) {}

  TENON_IMPORT(sqlite3_open_v2);
  TENON_IMPORT(sqlite3_close_v2);
  TENON_IMPORT(sqlite3_errmsg);
  TENON_IMPORT(sqlite3_busy_handler);
  TENON_IMPORT(sqlite3_progress_handler);
  TENON_IMPORT(sqlite3_prepare_v2);
  TENON_IMPORT(sqlite3_finalize);
  TENON_IMPORT(sqlite3_reset);
  TENON_IMPORT(sqlite3_step);
  TENON_IMPORT(sqlite3_bind_null);
  TENON_IMPORT(sqlite3_bind_int64);
  TENON_IMPORT(sqlite3_bind_double);
  TENON_IMPORT(sqlite3_bind_text64);
  TENON_IMPORT(sqlite3_column_count);
  TENON_IMPORT(sqlite3_column_name);
  TENON_IMPORT(sqlite3_column_decltype);
  TENON_IMPORT(sqlite3_column_type);
  TENON_IMPORT(sqlite3_column_double);
  TENON_IMPORT(sqlite3_column_blob);
  TENON_IMPORT(sqlite3_column_text);
  TENON_IMPORT(sqlite3_column_bytes);
};

const Libsqlite& sqlite() {
  static const Libsqlite library;
  return library;
}

}  // namespace

SqliteConnection::SqliteConnection(const std::string& path, const Purpose& purpose, std::stop_token stop)
    : timeout_(purpose.timeout), stop_(std::move(stop)), handle_(nullptr, sqlite().sqlite3_close_v2) {
  // A name such as `:memory:` or `file:a` would mean something else.
  const std::string file = path.starts_with('/') ? path : "./" + path;
  const int access = purpose.writes ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  sqlite3* handle = nullptr;
  const int code = sqlite().sqlite3_open_v2(file.c_str(), &handle, access | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(code);
  sqlite().sqlite3_busy_handler(handle, wait_for_lock, this);
  sqlite().sqlite3_progress_handler(handle, steps_between_checks, should_interrupt, this);
  // Opening reads nothing, so any file would pass for a database.
  execute("PRAGMA schema_version");
}

int SqliteConnection::wait_for_lock(void* connection, int earlier_waits) {
  auto& self = *static_cast<SqliteConnection*>(connection);
  self.started_ += each_wait;
  return earlier_waits < waits_for_lock && sleep_unless_stopped(each_wait, self.stop_) ? 1 : 0;
}

int SqliteConnection::should_interrupt(void* connection) {
  const auto& self = *static_cast<const SqliteConnection*>(connection);
  const bool is_overdue = self.timeout_ && std::chrono::steady_clock::now() - self.started_ > *self.timeout_;
  return is_overdue || self.stop_.stop_requested() ? 1 : 0;
}

void SqliteConnection::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  if (code == SQLITE_INTERRUPT)
    throw stop_.stop_requested() ? Failure::interrupted() : Failure::timed_out(*timeout_);
  throw Failure(code == SQLITE_BUSY ? Outlook::gone : Outlook::final,
                printable(sqlite().sqlite3_errmsg(handle_.get()), 400));
}

void SqliteConnection::execute(const std::string& sql) {
  for (Statement statement(*this, sql); statement.step();) {
  }
}

SqliteConnection::Statement::Statement(SqliteConnection& connection, const std::string& sql)
    : connection_(connection), statement_(nullptr, sqlite().sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  connection.check(
      sqlite().sqlite3_prepare_v2(connection.handle_.get(), sql.c_str(), -1, &statement, nullptr));
  statement_.reset(statement);
}

void SqliteConnection::Statement::bind(const Batch& batch, std::size_t row) {
  sqlite().sqlite3_reset(statement_.get());
  int parameter = 0;
  for (const ColumnPtr& column : batch.columns) bind_value(++parameter, *column, row);
}

void SqliteConnection::Statement::bind_value(int parameter, const Column& column, std::size_t row) {
  sqlite3_stmt* statement = statement_.get();
  const Kind kind = column.type.kind();
  int code = SQLITE_OK;
  if (kind == Kind::null || column.is_null(row)) {
    code = sqlite().sqlite3_bind_null(statement, parameter);
  } else if (kind == Kind::boolean) {
    code = sqlite().sqlite3_bind_int64(statement, parameter, column.values<std::uint8_t>()[row]);
  } else if (kind == Kind::integer && (!column.type.is_uint64() || column.values<std::int64_t>()[row] >= 0)) {
    code = sqlite().sqlite3_bind_int64(statement, parameter, column.values<std::int64_t>()[row]);
  } else if (kind == Kind::real && !std::isnan(column.values<double>()[row])) {
    code = sqlite().sqlite3_bind_double(statement, parameter, column.values<double>()[row]);
  } else {
    bind_text(parameter, value_text(column, row));
  }
  connection_.check(code);
}

void SqliteConnection::Statement::bind_text(int parameter, std::string_view text) {
  connection_.check(sqlite().sqlite3_bind_text64(statement_.get(), parameter, text.data(), text.size(),
                                                 SQLITE_TRANSIENT, SQLITE_UTF8));
}

bool SqliteConnection::Statement::step() {
  const int code = sqlite().sqlite3_step(statement_.get());
  connection_.check(code);
  return code == SQLITE_ROW;
}

int SqliteConnection::Statement::width() const { return sqlite().sqlite3_column_count(statement_.get()); }

std::string SqliteConnection::Statement::name(int column) const {
  return sqlite().sqlite3_column_name(statement_.get(), column);
}

std::string SqliteConnection::Statement::declared_type(int column) const {
  const char* type = sqlite().sqlite3_column_decltype(statement_.get(), column);
  return type != nullptr ? type : "";
}

SqliteConnection::Stored SqliteConnection::Statement::stored(int column) const {
  switch (sqlite().sqlite3_column_type(statement_.get(), column)) {
    case SQLITE_NULL: return Stored::null;
    case SQLITE_INTEGER: return Stored::integer;
    case SQLITE_FLOAT: return Stored::real;
    default: return Stored::other;
  }
}

std::string_view SqliteConnection::Statement::text(int column) {
  sqlite3_stmt* statement = statement_.get();
  const int type = sqlite().sqlite3_column_type(statement, column);
  // SQLite's own text for a double has only 15 digits.
  if (type == SQLITE_FLOAT)
    return text_ = fmt::format("{}", sqlite().sqlite3_column_double(statement, column));
  const auto* start =
      reinterpret_cast<const char*>(type == SQLITE_BLOB ? sqlite().sqlite3_column_blob(statement, column)
                                                        : sqlite().sqlite3_column_text(statement, column));
  const std::string_view bytes(start,
                               static_cast<std::size_t>(sqlite().sqlite3_column_bytes(statement, column)));
  if (type != SQLITE_BLOB) return bytes;
  text_ = "\\x";
  for (const unsigned char byte : bytes) text_ += fmt::format("{:02x}", byte);
  return text_;
}

}  // namespace tenon::stores
