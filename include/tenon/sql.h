#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tenon/error.h"
#include "tenon/options.h"
#include "tenon/report.h"

// Runs what `tenon run` does inside your program. Link tenon::sql.
namespace tenon {

class SqlValue;

namespace detail {

class SqlResults;
class SqlRun;

using MicrosecondTime = std::chrono::sys_time<std::chrono::microseconds>;
using SqlVariant = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string_view,
                                MicrosecondTime, Timestamp, Duration>;
const SqlVariant& variant_of(const SqlValue& value);

/// What would overflow becomes the longest span, which no column takes.
template <class To, class Span>
To saturated(Span span) {
  using Seconds = std::chrono::duration<double>;
  // Inside the range by more than a double's rounding.
  constexpr Seconds longest = Seconds(To::max()) * (1 - 1e-12);
  return span < longest && span > -longest ? To(span) : To::max();
}

/// In nanoseconds only if it needs them, since those span fewer years.
template <class Span>
auto sql_time(std::chrono::sys_time<Span> time) {
  using To =
      std::conditional_t<std::convertible_to<Span, std::chrono::microseconds>, MicrosecondTime, Timestamp>;
  return To(saturated<typename To::duration>(time.time_since_epoch()));
}

}  // namespace detail

/// One value of a row that is pushed. It is converted to its column's type as CAST would, so a text can stand
/// for a value of any type. It only points to a text.
class SqlValue {
 public:
  /// NULL.
  SqlValue(std::nullopt_t /*null*/ = std::nullopt) {}
  SqlValue(std::same_as<bool> auto value) : value_(value) {}
  SqlValue(std::signed_integral auto value) : value_(std::int64_t{value}) {}
  template <std::unsigned_integral T>
    requires(!std::same_as<T, bool>)
  SqlValue(T value) : value_(std::uint64_t{value}) {}
  SqlValue(std::floating_point auto value) : value_(static_cast<double>(value)) {}
  SqlValue(const char* text) : SqlValue(text == nullptr ? SqlValue() : SqlValue(std::string_view(text))) {}
  SqlValue(std::string_view text) : value_(text) {}
  SqlValue(const std::string& text) : value_(std::string_view(text)) {}
  template <class Span>
  SqlValue(std::chrono::sys_time<Span> time) : value_(detail::sql_time(time)) {}
  template <class Rep, class Period>
  SqlValue(std::chrono::duration<Rep, Period> span) : value_(detail::saturated<Duration>(span)) {}
  template <class T>
  SqlValue(const std::optional<T>& value) : SqlValue(value ? SqlValue(*value) : SqlValue()) {}

 private:
  friend const detail::SqlVariant& detail::variant_of(const SqlValue& value);

  detail::SqlVariant value_;
};

/// Puts rows into a stream of a script. Any number of threads may use it, and it may outlive the script.
///
/// Rows that are pushed before the run starts are stored rows, and never wait. Later ones are live. The
/// stream ends when `close` is called, or when the last copy of its SqlStream is destroyed.
class SqlStream {
 public:
  /// A value for each column that is not computed, in their order. Waits while too many rows are unread, and
  /// returns false if the stream is closed or the run is over. If a value does not fit its column, it throws
  /// an Error and pushes nothing.
  bool push(std::span<const SqlValue> row) const;
  bool push(std::initializer_list<SqlValue> row) const { return push(std::span(row.begin(), row.size())); }

  /// Never waits.
  [[nodiscard]] PushResult try_push(std::span<const SqlValue> row) const;
  [[nodiscard]] PushResult try_push(std::initializer_list<SqlValue> row) const {
    return try_push(std::span(row.begin(), row.size()));
  }

  void close() const;

 private:
  friend class SqlScript;
  struct Inlet;

  explicit SqlStream(std::shared_ptr<Inlet> inlet) : inlet_(std::move(inlet)) {}

  std::shared_ptr<Inlet> inlet_;
};

struct SqlColumn {
  std::string name;
  /// As SQL spells it.
  std::string type;
};

template <class T>
concept SqlResultType =
    std::same_as<T, bool> || std::same_as<T, std::int64_t> || std::same_as<T, std::uint64_t> ||
    std::same_as<T, double> || std::same_as<T, std::string_view> || std::same_as<T, Timestamp> ||
    std::same_as<T, Duration>;

/// Some results. It may be kept, and copied cheaply; one thread at a time may use it and its copies.
class SqlBatch {
 public:
  std::size_t size() const;
  const std::vector<SqlColumn>& columns() const;
  /// Its number. This and the next throw an Error if there is no such column or row.
  std::size_t column(std::string_view name) const;

  /// Empty for NULL. The value is converted as CAST would, and an Error is thrown if it can't be. A text
  /// lasts as long as the batch; a nested value's is JSON.
  template <SqlResultType T>
  std::optional<T> get(std::size_t row, std::size_t column) const;
  template <SqlResultType T>
  std::optional<T> get(std::size_t row, std::string_view name) const {
    return get<T>(row, column(name));
  }

 private:
  friend class detail::SqlResults;
  struct Rows;

  explicit SqlBatch(std::shared_ptr<Rows> rows) : rows_(std::move(rows)) {}

  std::shared_ptr<Rows> rows_;
};

/// A row that was set aside, as `--dead-letter` writes it.
struct SqlDeadLetter {
  std::string reason;
  std::string input;
  std::string place;
  std::string message;
  /// JSON.
  std::string row;
};

struct SqlOptions {
  /// For `${NAME}`. The environment is not read.
  std::map<std::string, std::string> variables{};
  /// With more than one, your functions are called on any of them, but each by one at a time.
  std::size_t threads = 1;
  /// What joins, groups and sorts may keep.
  std::optional<std::uint64_t> memory_bytes{};
  bool skip_bad_rows = false;
  /// If it is set, bad rows don't stop the run.
  std::function<void(const SqlDeadLetter&)> on_dead_letter{};
  /// By default, warnings go to standard error.
  std::function<void(std::string_view)> on_warning{};
  /// How many pushed rows may be unread, over all streams, before a push has to wait.
  std::size_t capacity = 65'536;
};

/// A script that has been checked. It runs once. Its paths are relative to the current folder.
class SqlScript {
 public:
  /// Throws a UsageError that shows each fault of the script, or an Error if an input can't be read.
  explicit SqlScript(std::string text, SqlOptions options = {});
  SqlScript(SqlScript&&) noexcept;
  SqlScript& operator=(SqlScript&&) noexcept;
  ~SqlScript();

  /// Before the run: a stream that has no WITH, and into which the script inserts nothing.
  [[nodiscard]] SqlStream stream(std::string_view name);

  /// Runs until every input has ended, or until it is asked to stop. The function gets the rows of the bare
  /// SELECT, in their order and as they arise; what it throws ends the run, and is thrown from here.
  Report run(const std::function<void(const SqlBatch&)>& on_results = {}, const std::stop_token& stop = {});

 private:
  std::unique_ptr<detail::SqlRun> run_;
};

}  // namespace tenon
