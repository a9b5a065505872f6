#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "plan/options.h"
#include "stores/link.h"

struct pg_conn;
struct pg_result;

namespace tenon::stores {

/// libpq's keywords and their values. Of two for one keyword the later holds.
using PostgresAddress = std::vector<std::pair<std::string, std::string>>;

/// Throws an OptionError, which shows nothing of the URL.
PostgresAddress postgres_address(const plan::Options& options, bool is_confined);

/// The server has refused a statement.
class PostgresRefusal : public Failure {
 public:
  PostgresRefusal(std::string sql_state, const std::string& message);

  std::string state;
};

class PostgresRows {
 public:
  explicit PostgresRows(pg_result* result);

  int size() const;
  int width() const;
  std::string name(int column) const;
  unsigned type(int column) const;
  /// Its length or precision, as the type encodes that; -1 if it has none.
  int modifier(int column) const;
  /// Nothing for NULL.
  std::optional<std::string_view> value(int row, int column) const;
  std::string text(int row, int column) const { return std::string(value(row, column).value_or("")); }

 private:
  friend class PostgresConnection;

  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
};

/// A session in UTC and UTF-8, none of whose waits outlasts the token. One thread at a time. All of it throws
/// a Failure; after a refusal it can still be used.
class PostgresConnection {
 public:
  using Parameters = std::vector<std::string>;

  PostgresConnection(const PostgresAddress& address, std::optional<std::chrono::nanoseconds> timeout,
                     std::stop_token stop);

  /// One statement.
  PostgresRows execute(const std::string& sql, const Parameters& parameters = {});
  /// Gives the rows one by one, as they come.
  void stream(const std::string& sql, const Parameters& parameters,
              FunctionRef<void(const PostgresRows&)> visit);

 private:
  using Clock = std::chrono::steady_clock;

  void connect(const PostgresAddress& address);
  void send(const std::string& sql, const Parameters& parameters);
  /// Nothing once the statement is over.
  std::optional<PostgresRows> next_result();
  /// False once so long has passed since the start, with `time_to_report` on top.
  bool wait(short events, std::optional<std::chrono::nanoseconds> patience);
  void exchange(short events);
  [[noreturn]] void fail_as_gone() const;
  [[noreturn]] void refuse(const PostgresRows& result);

  const std::optional<std::chrono::nanoseconds> timeout_;
  const std::stop_token stop_;
  Clock::time_point started_ = Clock::now();
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace tenon::stores
