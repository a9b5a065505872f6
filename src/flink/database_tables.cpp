// Tables of PostgreSQL, for Flink's JDBC connector.

#include <algorithm>
#include <cctype>

#include "base/names.h"
#include "base/time.h"
#include "connect/option_values.h"
#include "flink/placeholders.h"
#include "flink/refusal.h"
#include "flink/tables.h"
#include "stores/options.h"

namespace tenon::flink {
namespace {

bool is_plain_identifier(std::string_view name) {
  return std::ranges::all_of(
      name, [](char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; });
}

/// JDBC takes no login within its URL's address.
void set_address(Table& table, const Endpoint& database, Script& script) {
  std::string url =
      connect::only_value(stores::required(database.options, {"url"}, "url = 'postgresql://localhost/shop'"));
  std::string user = stores::text_of(database.options, {"user", "username"});
  std::string password = stores::text_of(database.options, {"password"});
  if (url.starts_with("postgres://") || url.starts_with("postgresql://")) {
    url.erase(0, url.find("//") + 2);
    if (const std::size_t at = url.rfind('@', url.find('/')); at != std::string::npos) {
      const std::size_t colon = std::min(url.find(':'), at);
      if (user.empty()) user = url.substr(0, colon);
      if (password.empty() && colon < at) password = url.substr(colon + 1, at - colon - 1);
      url.erase(0, at + 1);
    }
    if (url.find('/') == std::string::npos) url.insert(std::min(url.find('?'), url.size()), "/");
    url.insert(0, "jdbc:postgresql://");
  } else if (url.starts_with("${")) {
    script.note(Difference::database_url);
  } else if (!url.starts_with("jdbc:postgresql:")) {
    refuse(database.subject, "Its url must have the form postgresql://host:port/database.");
  }
  table.set("url", url);
  // Flink takes both or neither.
  if (user.empty() && password.empty()) return;
  table.set("username", user.empty() ? "${PGUSER}" : user);
  table.set("password", password.empty() ? "${PGPASSWORD}" : password);
  if (user.empty() || password.empty()) script.note(Difference::placeholders);
}

/// Flink puts the name into its statements as it is.
std::string table_name_sql(const Endpoint& database) {
  if (stores::find_any(database.options, {"query"}) != nullptr)
    refuse(database.subject, "It has a query. Make that a view in the database, and name it as the table.");
  const std::string name =
      connect::only_value(stores::required(database.options, {"table", "table-name"}, "table = 'orders'"));
  if (has_placeholder(name)) return name;
  std::vector<std::string> parts(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '"' && !(is_quoted && name[at + 1] == '"')) {
      is_quoted = !is_quoted;
    } else if (name[at] == '.' && !is_quoted) {
      parts.emplace_back();
    } else {
      parts.back() += name[at];
      if (name[at] == '"') ++at;
    }
  }
  for (std::string& part : parts) part = between_quotes(part, '"');
  return joined(parts, ".");
}

void set_asking(Table& table, const plan::Asking& asking) {
  table.set("lookup.max-retries", std::to_string(asking.retries));
  if (asking.cached_keys() == 0) return;
  table.set("lookup.cache", "PARTIAL");
  table.set("lookup.partial-cache.max-rows", std::to_string(asking.cached_keys()));
  if (asking.cache_ttl_ns)
    table.set("lookup.partial-cache.expire-after-write",
              fmt::format("{} ms", std::max<std::int64_t>(*asking.cache_ttl_ns / ns_per_ms, 1)));
  if (!asking.caches_misses) table.set("lookup.partial-cache.cache-missing-key", "false");
}

void set_batching(Table& table, const plan::Options& options) {
  if (const plan::Option* size = stores::find_any(options, {"batch_size", "sink.buffer-flush.max-rows"}))
    table.set("sink.buffer-flush.max-rows", connect::only_value(*size));
  if (const plan::Option* wait = stores::find_any(options, {"max_wait", "sink.buffer-flush.interval"}))
    table.set("sink.buffer-flush.interval",
              fmt::format("{} ms", connect::span_value(*wait).count() / ns_per_ms));
  if (const plan::Option* retries = stores::find_any(options, {"retries", "sink.max-retries"}))
    table.set("sink.max-retries", connect::only_value(*retries));
}

}  // namespace

Table database_table(const Endpoint& database, const plan::Asking* asking, Script& script) {
  check_reading(database, /*is_csv_file=*/false);
  if (stores::find_any(database.options, {"time_unit"}) != nullptr)
    refuse(database.subject, "Flink has no equal of its option time_unit.");
  for (const auto& [name, type] : database.columns) {
    if (!is_plain_identifier(name))
      refuse(database.subject,
             fmt::format("Flink does not quote names for PostgreSQL, so it can't use the column {}.",
                         shown(name)));
    if (type.kind() == Kind::row || type.kind() == Kind::map)
      refuse(
          database.subject,
          fmt::format("Its column {} is a ROW or a MAP, which Flink's JDBC connector lacks.", shown(name)));
    if (type.kind() == Kind::timestamptz)
      script.note("Flink's JVM must run in UTC, to read and write timestamptz.");
  }
  script.need("flink-connector-jdbc-postgres with PostgreSQL's driver");
  script.note(Difference::database_tables);
  Table table = {.is_in_order = false, .has_zones = false, .has_primary_key = !database.primary_key.empty()};
  table.set("connector", "jdbc");
  set_address(table, database, script);
  table.set("table-name", table_name_sql(database));
  if (asking != nullptr) set_asking(table, *asking);
  if (database.is_sink) set_batching(table, database.options);
  return table;
}

}  // namespace tenon::flink
