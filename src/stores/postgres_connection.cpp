#include "stores/postgres_connection.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <limits>
#include <new>

#include "base/names.h"
#include "base/time.h"
#include "connect/shared_library.h"
#include "stores/options.h"

namespace tenon::stores {
namespace {

using namespace std::chrono_literals;
using Outlook = Failure::Outlook;

constexpr std::chrono::seconds longest_connecting(10);
/// The server ends a statement at the time-out. One that has not said so by then has stopped answering.
constexpr std::chrono::seconds time_to_report(1);
constexpr int between_looks_at_stop_ms = 50;

struct Libpq : connect::SharedLibrary {
  Libpq() : SharedLibrary({"libpq.so.5", "PostgreSQL", "libpq5"}) {}

  // NOLINTBEGIN(readability-identifier-naming): the names are the library's.
  TENON_IMPORT(PQconninfoParse);
  TENON_IMPORT(PQconninfoFree);
  TENON_IMPORT(PQconnectStartParams);
  TENON_IMPORT(PQconnectPoll);
  TENON_IMPORT(PQfinish);
  TENON_IMPORT(PQstatus);
  TENON_IMPORT(PQsocket);
  TENON_IMPORT(PQerrorMessage);
  TENON_IMPORT(PQsetnonblocking);
  TENON_IMPORT(PQsetNoticeProcessor);
  TENON_IMPORT(PQsendQueryParams);
  TENON_IMPORT(PQsetSingleRowMode);
  TENON_IMPORT(PQflush);
  TENON_IMPORT(PQconsumeInput);
  TENON_IMPORT(PQisBusy);
  TENON_IMPORT(PQgetResult);
  TENON_IMPORT(PQresultStatus);
  TENON_IMPORT(PQresultErrorField);
  TENON_IMPORT(PQclear);
  TENON_IMPORT(PQntuples);
  TENON_IMPORT(PQnfields);
  TENON_IMPORT(PQfname);
  TENON_IMPORT(PQftype);
  TENON_IMPORT(PQfmod);
  TENON_IMPORT(PQgetisnull);
  TENON_IMPORT(PQgetvalue);
  TENON_IMPORT(PQgetlength);
  // NOLINTEND(readability-identifier-naming)
};

const Libpq& pq() {
  static const Libpq library;
  return library;
}

/// The later lines of libpq's messages are guesses at the cause.
std::string first_line(std::string_view message) {
  return printable(message.substr(0, message.find('\n')), 400);
}

Outlook outlook_of(std::string_view state) {
  // A broken connection, a server that shuts down or starts, and one that has become a standby.
  if (state.starts_with("08") || state.starts_with("57P") || state == "25006") return Outlook::gone;
  // A deadlock, a lack of room, a time-out or a cancellation, and a lock that was not granted.
  const bool may_pass =
      state.starts_with("40") || state.starts_with("53") || state == "57014" || state == "55P03";
  return may_pass ? Outlook::passing : Outlook::final;
}

/// libpq also takes these settings from its environment.
bool names_file(std::string_view keyword) {
  constexpr auto starts =
      std::to_array<std::string_view>({"passfile", "service", "sslcert", "sslcrl", "sslkey", "sslrootcert"});
  return std::ranges::any_of(starts,
                             [keyword](std::string_view start) { return keyword.starts_with(start); });
}

// libpq would take the rest of such a password for the host or the database, and show it in its messages.
bool has_unescaped_password(std::string_view url) {
  const std::size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return false;
  url.remove_prefix(scheme + 3);
  url = url.substr(0, url.find('=', url.find('?')));
  const std::size_t at = url.find('@');
  return at != std::string_view::npos && (at != url.rfind('@') || url.find('/') < at);
}

}  // namespace

PostgresAddress postgres_address(const plan::Options& options, bool is_confined) {
  std::string url = required(options, {"url"}, "url = 'postgresql://user@localhost/shop'").values.front();
  if (url.starts_with("jdbc:")) url.erase(0, std::string_view("jdbc:").size());
  if (url.starts_with("postgresql:") && !url.starts_with("postgresql://"))
    url.insert(url.find(':') + 1, "//localhost/");
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(
      pq().PQconninfoParse(url.c_str(), nullptr), pq().PQconninfoFree);
  if (!parsed || has_unescaped_password(url)) {
    throw plan::OptionError(
        "url",
        "url must be postgresql://[user[:password]@]host[:port]/database[?name=value], with only "
        "parameters that libpq knows, and any @, / or % in the password percent-encoded");
  }
  // A host that vanishes is noticed within half a minute.
  PostgresAddress address = {{"fallback_application_name", "tenon"},
                             {"keepalives_idle", "10"},
                             {"keepalives_interval", "5"},
                             {"keepalives_count", "4"},
                             {"tcp_user_timeout", "30000"}};
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    if (is_confined && names_file(option->keyword)) {
      throw plan::OptionError(
          "url",
          fmt::format(
              "a url can't set {} here. Start the server with libpq's variables, such as PGSSLROOTCERT",
              option->keyword));
    }
    address.emplace_back(option->keyword, option->val);
  }
  // libpq passes over an empty value.
  address.emplace_back("user", text_of(options, {"user", "username"}));
  address.emplace_back("password", text_of(options, {"password"}));
  address.emplace_back("client_encoding", "UTF8");
  return address;
}

PostgresRefusal::PostgresRefusal(std::string sql_state, const std::string& message)
    : Failure(outlook_of(sql_state), message), state(std::move(sql_state)) {}

PostgresRows::PostgresRows(pg_result* result) : result_(result, pq().PQclear) {}

int PostgresRows::size() const { return pq().PQntuples(result_.get()); }
int PostgresRows::width() const { return pq().PQnfields(result_.get()); }
std::string PostgresRows::name(int column) const { return pq().PQfname(result_.get(), column); }
unsigned PostgresRows::type(int column) const { return pq().PQftype(result_.get(), column); }
int PostgresRows::modifier(int column) const { return pq().PQfmod(result_.get(), column); }

std::optional<std::string_view> PostgresRows::value(int row, int column) const {
  const auto length = static_cast<std::size_t>(pq().PQgetlength(result_.get(), row, column));
  if (length == 0 && pq().PQgetisnull(result_.get(), row, column) != 0) return std::nullopt;
  return std::string_view(pq().PQgetvalue(result_.get(), row, column), length);
}

PostgresConnection::PostgresConnection(const PostgresAddress& address,
                                       std::optional<std::chrono::nanoseconds> timeout, std::stop_token stop)
    : timeout_(timeout), stop_(std::move(stop)), connection_(nullptr, pq().PQfinish) {
  connect(address);
  const auto timeout_ms =
      std::min<std::int64_t>(std::chrono::ceil<std::chrono::milliseconds>(timeout.value_or(0s)).count(),
                             std::numeric_limits<int>::max());
  execute(
      "SELECT set_config('TimeZone', 'UTC', false), set_config('DateStyle', 'ISO', false),"
      " set_config('IntervalStyle', 'postgres', false), set_config('extra_float_digits', '3', false),"
      " set_config('bytea_output', 'hex', false), set_config('statement_timeout', $1, false)",
      {std::to_string(timeout_ms)});
}

void PostgresConnection::connect(const PostgresAddress& address) {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : address) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  connection_.reset(pq().PQconnectStartParams(keywords.data(), values.data(), 0));
  if (!connection_) throw std::bad_alloc();
  pq().PQsetNoticeProcessor(connection_.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  for (auto state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;
       state = pq().PQconnectPoll(connection_.get())) {
    if (state == PGRES_POLLING_FAILED || pq().PQstatus(connection_.get()) == CONNECTION_BAD) fail_as_gone();
    if (!wait(state == PGRES_POLLING_READING ? POLLIN : POLLOUT, longest_connecting))
      throw Failure(Outlook::gone,
                    fmt::format("there was no connection within {} s", longest_connecting.count()));
  }
  pq().PQsetnonblocking(connection_.get(), 1);
}

bool PostgresConnection::wait(short events, std::optional<std::chrono::nanoseconds> patience) {
  pollfd socket{pq().PQsocket(connection_.get()), events, 0};
  if (socket.fd < 0) fail_as_gone();
  while (true) {
    if (stop_.stop_requested()) throw Failure::interrupted();
    if (poll(&socket, 1, between_looks_at_stop_ms) > 0) return true;
    if (patience && Clock::now() - started_ - time_to_report > *patience) return false;
  }
}

void PostgresConnection::exchange(short events) {
  if (!wait(events, timeout_)) throw Failure::timed_out(*timeout_);
  if (pq().PQconsumeInput(connection_.get()) == 0) fail_as_gone();
}

void PostgresConnection::fail_as_gone() const {
  throw Failure(Outlook::gone, first_line(pq().PQerrorMessage(connection_.get())));
}

void PostgresConnection::send(const std::string& sql, const Parameters& parameters) {
  std::vector<const char*> values;
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  started_ = Clock::now();
  if (pq().PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                             values.data(), nullptr, nullptr, 0) == 0)
    fail_as_gone();
}

std::optional<PostgresRows> PostgresConnection::next_result() {
  while (pq().PQisBusy(connection_.get()) != 0) {
    const int unsent = pq().PQflush(connection_.get());
    if (unsent < 0) fail_as_gone();
    exchange(unsent > 0 ? POLLIN | POLLOUT : POLLIN);
  }
  PGresult* next = pq().PQgetResult(connection_.get());
  if (next == nullptr) return std::nullopt;
  PostgresRows result(next);
  if (pq().PQresultStatus(next) == PGRES_FATAL_ERROR) refuse(result);
  return result;
}

void PostgresConnection::refuse(const PostgresRows& result) {
  const char* state = pq().PQresultErrorField(result.result_.get(), PG_DIAG_SQLSTATE);
  const char* message = pq().PQresultErrorField(result.result_.get(), PG_DIAG_MESSAGE_PRIMARY);
  if (state == nullptr || message == nullptr) fail_as_gone();
  const PostgresRefusal refusal(state, printable(message, 400));
  if (refusal.state == "57014" && timeout_ && Clock::now() - started_ >= *timeout_)
    throw Failure::timed_out(*timeout_);
  while (refusal.outlook != Outlook::gone && next_result()) {
  }
  throw PostgresRefusal(refusal);
}

PostgresRows PostgresConnection::execute(const std::string& sql, const Parameters& parameters) {
  send(sql, parameters);
  std::optional<PostgresRows> rows = next_result();
  if (!rows) fail_as_gone();
  while (next_result()) {
  }
  return std::move(*rows);
}

void PostgresConnection::stream(const std::string& sql, const Parameters& parameters,
                                FunctionRef<void(const PostgresRows&)> visit) {
  send(sql, parameters);
  pq().PQsetSingleRowMode(connection_.get());
  while (const std::optional<PostgresRows> rows = next_result()) {
    if (rows->size() > 0) visit(*rows);
  }
}

}  // namespace tenon::stores
