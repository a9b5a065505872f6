#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "data/column.h"
#include "stores/database.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tenon::stores {

/// An open SQLite file. One thread at a time. All of it throws a Failure.
class SqliteConnection {
 public:
  /// What a value is stored as, whatever its column declares.
  enum class Stored : std::uint8_t { null, integer, real, other };

  /// The connection outlives it.
  class Statement {
   public:
    Statement(SqliteConnection& connection, const std::string& sql);

    /// Starts it again, with a row's values as the parameters `?1` and on.
    void bind(const Batch& batch, std::size_t row);
    void bind_text(int parameter, std::string_view text);
    /// False after the last row.
    bool step();

    int width() const;
    std::string name(int column) const;
    /// Empty for an expression.
    std::string declared_type(int column) const;
    Stored stored(int column) const;
    /// It lasts until the next call. Bytes are written as PostgreSQL does, in hexadecimal after `\x`.
    std::string_view text(int column);

   private:
    void bind_value(int parameter, const Column& column, std::size_t row);

    SqliteConnection& connection_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
    std::string text_;
  };

  SqliteConnection(const std::string& path, const Purpose& purpose, std::stop_token stop);
  SqliteConnection(const SqliteConnection&) = delete;
  SqliteConnection& operator=(const SqliteConnection&) = delete;

  /// The time-out counts from here.
  void start_clock() { started_ = std::chrono::steady_clock::now(); }
  void execute(const std::string& sql);

 private:
  static int wait_for_lock(void* connection, int earlier_waits);
  static int should_interrupt(void* connection);
  void check(int code) const;

  const std::optional<std::chrono::nanoseconds> timeout_;
  const std::stop_token stop_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace tenon::stores
