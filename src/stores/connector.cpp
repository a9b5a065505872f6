// Chooses among the stores, and is the connector of those that speak SQL.

#include "stores/connector.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/names.h"
#include "connect/option_values.h"
#include "connect/paths.h"
#include "stores/checkpoint_table.h"
#include "stores/http.h"
#include "stores/options.h"
#include "stores/postgres.h"
#include "stores/redis.h"
#include "stores/sqlite.h"
#include "stores/table_input.h"
#include "stores/table_sink.h"

namespace tenon::stores {
namespace {

using plan::Option;
using plan::OptionError;
using plan::Options;

constexpr std::string_view jdbc_sqlite = "jdbc:sqlite:";
/// For the questions about a table's columns.
constexpr std::chrono::seconds describing_timeout(30);

bool names_sqlite(const Options& options) {
  const std::string connector = lower_case(text_of(options, {"connector"}));
  if (connector != "jdbc") return connector == "sqlite";
  const std::string& url =
      required(options, {"url"}, "url = 'jdbc:postgresql://localhost/shop'").values.front();
  if (!url.starts_with(jdbc_sqlite) && !url.starts_with("jdbc:postgresql:"))
    throw OptionError("url", "a JDBC url must start with jdbc:postgresql: or jdbc:sqlite:");
  return url.starts_with(jdbc_sqlite);
}

std::vector<std::string> option_names(const Options& options) {
  if (same_name(text_of(options, {"connector"}), "sqlite")) return {"path", "table", "table-name"};
  return {"url", "table", "table-name", "user", "username", "password", "driver"};
}

/// A dot within double quotes is part of a name.
std::vector<std::string> name_parts(const Option& option) {
  std::vector<std::string> parts(1);
  bool is_quoted = false;
  const std::string& text = connect::only_value(option);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '.' && !is_quoted) {
      parts.emplace_back();
    } else if (text[at] == '"' && (is_quoted ? text[at + 1] != '"' : parts.back().empty())) {
      is_quoted = !is_quoted;
    } else {
      parts.back() += text[at];
      at += is_quoted && text[at] == '"' ? 1 : 0;
    }
  }
  if (is_quoted || std::ranges::count(parts, "") > 0)
    connect::refuse_value(option, "a name such as 'orders' or 'shop.orders'");
  return parts;
}

/// `"shop"."orders"`.
std::string quoted_table(const std::vector<std::string>& parts) {
  return joined(parts.size(), ".", [&](std::size_t i) { return quoted_name(parts[i]); });
}

/// Both are in one schema, which may be the only one that the user can write to.
SinkTables sink_tables(const Option& option) {
  std::vector<std::string> parts = name_parts(option);
  SinkTables tables{quoted_table(parts)};
  parts.back() = CheckpointTable::name;
  tables.checkpoints = quoted_table(parts);
  return tables;
}

const Option& table_option(const Options& options) {
  return required(options, {"table", "table-name", "query"}, "table = 'customers'");
}

std::string relation_of(const Option& option) {
  if (option.name != "query") return quoted_table(name_parts(option));
  const std::string& query = connect::only_value(option);
  // The line end closes a comment.
  return "(" + query.substr(0, query.find_last_not_of("; \t\r\n") + 1) + "\n)";
}

class DatabaseConnector final : public connect::Connector {
 public:
  explicit DatabaseConnector(connect::Surroundings surroundings) : surroundings_(std::move(surroundings)) {}

  plan::InputDescription describe_input(const Options& options, const Schema& declared) override {
    std::vector<std::string> names = option_names(options);
    names.emplace_back("query");
    check_input_names(options, "a database table", std::move(names));
    const Server server = server_of(options, false);
    const Option& option = table_option(options);
    const Table& table =
        tables_.emplace_back(options, describe(*first_connection(server, options), option)).second;
    if (names_sqlite(options)) files_read_.push_back(sqlite_path(options));

    plan::InputDescription input{.columns = declared, .primary_key = table.primary_key};
    for (const Field& field : declared) table.column(field.name);
    for (std::size_t i = 0; declared.empty() && i < table.columns.size(); ++i)
      input.columns.push_back(table.columns[i].field);
    input.store = {.description = option.name == "query" ? "a query in " + server.kind
                                                         : fmt::format("the {} table {}", server.kind,
                                                                       printable(table.relation)),
                   .asking = asking_in(options, server.asking)};
    return input;
  }

  void check_sink(const Options& options, bool /*has_primary_key*/) override {
    std::vector<std::string> names = option_names(options);
    names.emplace_back("connector");
    for (std::string& name : Batching::option_names()) names.push_back(std::move(name));
    connect::check_names(options, "a database sink", names);
    [[maybe_unused]] const Batching checked(options);
    name_parts(table_option(options));
    if (const Server server = server_of(options, true); server.exists) first_connection(server, options);
  }

  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override {
    const Options& options = source.options.value();
    run::OpenSource open;
    open.partitions.push_back(
        read_table(server_of(options, false), table_of(options), source, wanted, surroundings_));
    return open;
  }

  std::unique_ptr<run::Store> open_store(const plan::Lookup& lookup,
                                         const std::vector<bool>& columns) override {
    const Options& options = lookup.store.options.value();
    return ask_table(server_of(options, false), table_of(options), lookup, columns, surroundings_);
  }

  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) override {
    const Options& options = sink.options.value();
    const Server server = server_of(options, true);
    if (names_sqlite(options) && is_read(sqlite_path(options))) allow_reading_while_writing(server);
    return write_table(server, sink_tables(table_option(options)), sink, schema, surroundings_);
  }

 private:
  std::string sqlite_path(const Options& options) const {
    const Option& option = required(options, {"path", "url"}, "path = 'shop.db'");
    const std::string& text = option.values.front();
    return surroundings_.folder.resolve(option.name,
                                        option.name == "url" ? text.substr(jdbc_sqlite.size()) : text);
  }

  bool is_read(const std::string& path) const {
    const auto own = status_of(path);
    return own && std::ranges::any_of(files_read_, [&](const std::string& other) {
             const auto status = status_of(other);
             return status && same_file(*own, *status);
           });
  }

  Server server_of(const Options& options, bool may_create) const {
    if (!names_sqlite(options)) return postgres_server(options, surroundings_.folder.is_confined());
    const std::string path = sqlite_path(options);
    Server server = sqlite_server(path);
    const std::string needed = may_create && !server.exists ? connect::folder_of(path) + '.' : path;
    if (!status_of(needed))
      throw OptionError(find_any(options, {"path", "url"})->name,
                        cannot(may_create ? "create" : "read", path));
    return server;
  }

  /// It is not retried: before the run, a wrong address is likelier than an outage.
  static std::unique_ptr<Database> first_connection(const Server& server, const Options& options) {
    try {
      return server.connect({.timeout = describing_timeout}, {});
    } catch (const Failure& failure) {
      throw OptionError(blamed_for(failure.what(), options),
                        fmt::format("cannot use {}: {}", server.kind, failure.what()));
    }
  }

  static Table describe(Database& database, const Option& option) {
    const std::string relation = relation_of(option);
    std::optional<Table> table;
    try {
      table = database.describe(relation);
    } catch (const Failure& failure) {
      throw OptionError(option.name, fmt::format("cannot read the {}: {}",
                                                 option.name == "query" ? "query" : "table", failure.what()));
    }
    if (!table) {
      throw OptionError(option.name,
                        fmt::format("the database has no table {}.{}", printable(relation),
                                    did_you_mean(connect::only_value(option), database.table_names())));
    }
    std::set<std::string> names;
    for (const TableColumn& column : table->columns) {
      if (names.insert(column.field.name).second) continue;
      throw OptionError(option.name, fmt::format("the query has two columns named \"{}\". Rename one with AS",
                                                 printable(column.field.name)));
    }
    return std::move(*table);
  }

  /// As it was described last.
  const Table& table_of(const Options& options) const {
    return std::find_if(tables_.rbegin(), tables_.rend(),
                        [&](const auto& known) { return known.first == options; })
        ->second;
  }

  const connect::Surroundings surroundings_;
  std::vector<std::pair<Options, Table>> tables_;
  std::vector<std::string> files_read_;
};

}  // namespace

bool is_database(std::string_view name) {
  return name == "postgres" || name == "postgresql" || name == "sqlite" || name == "jdbc";
}

std::unique_ptr<connect::Connector> make_connector(std::string_view name,
                                                   const connect::Surroundings& surroundings) {
  if (name == "redis") return make_redis_connector(surroundings);
  if (name == "http") return make_http_connector(surroundings);
  return is_database(name) ? std::make_unique<DatabaseConnector>(surroundings) : nullptr;
}

}  // namespace tenon::stores
