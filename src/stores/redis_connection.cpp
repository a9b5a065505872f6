#include "stores/redis_connection.h"

#include <fmt/core.h>
#include <hiredis/hiredis.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <new>

#include "base/names.h"
#include "base/percent_encoding.h"
#include "connect/shared_library.h"
#include "stores/link.h"
#include "stores/options.h"

// The layout of a reply differs between versions, so only the one of the header will do.
#define TENON_QUOTE(text) #text
#define TENON_HIREDIS_FILE(version) "libhiredis.so." TENON_QUOTE(version)

namespace tenon::stores {
namespace {

using Outlook = Failure::Outlook;

/// Connecting can't be interrupted, so it is kept short.
constexpr std::chrono::seconds connect_patience(3);

struct Hiredis : connect::SharedLibrary {
  Hiredis() : SharedLibrary({TENON_HIREDIS_FILE(HIREDIS_SONAME), "Redis", "libhiredis-dev"}) {}

  // NOLINTBEGIN(readability-identifier-naming): the names are the library's.
  TENON_IMPORT(redisConnectWithTimeout);
  TENON_IMPORT(redisSetTimeout);
  TENON_IMPORT(redisAppendCommandArgv);
  TENON_IMPORT(redisGetReply);
  TENON_IMPORT(freeReplyObject);
  TENON_IMPORT(redisFree);
  // NOLINTEND(readability-identifier-naming)
};

const Hiredis& hiredis() {
  static const Hiredis library;
  return library;
}

timeval as_timeval(std::chrono::nanoseconds span) {
  const auto microseconds = std::chrono::ceil<std::chrono::microseconds>(span).count();
  return {microseconds / 1'000'000, microseconds % 1'000'000};
}

[[noreturn]] void refuse_url() {
  throw plan::OptionError(
      "url",
      "url must be redis://[user:password@]host[:port][/database], with any / or % in the "
      "password percent-encoded. TLS (rediss://) is not supported");
}

template <class Number>
Number number_in(std::string_view text) {
  Number number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size()) refuse_url();
  return number;
}

std::string credential_in(std::string_view text) {
  std::optional<std::string> decoded = percent_decoded(text);
  if (!decoded) refuse_url();
  return std::move(*decoded);
}

/// Whether an error is about the server's state, and so holds for any command.
bool is_unavailable(std::string_view error) {
  return error.starts_with("LOADING") || error.starts_with("BUSY") || error.starts_with("MASTERDOWN") ||
         error.starts_with("ERR max number of clients");
}

}  // namespace

RedisAddress::RedisAddress(const plan::Options& options) {
  constexpr std::string_view scheme = "redis://";
  std::string_view rest = required(options, {"url"}, "url = 'redis://localhost:6379'").values.front();
  if (!rest.starts_with(scheme)) refuse_url();
  rest.remove_prefix(scheme.size());
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    const std::string_view credentials = rest.substr(0, at);
    const std::size_t colon = credentials.find(':');
    if (colon != std::string_view::npos) user = credential_in(credentials.substr(0, colon));
    password = credential_in(credentials.substr(colon + 1));
    rest.remove_prefix(at + 1);
  }
  if (const std::size_t slash = rest.find('/'); slash != std::string_view::npos) {
    if (slash + 1 < rest.size()) database = std::to_string(number_in<unsigned>(rest.substr(slash + 1)));
    rest = rest.substr(0, slash);
  }
  if (const std::size_t colon = rest.rfind(':'); colon != std::string_view::npos && !rest.ends_with(']')) {
    port = number_in<std::uint16_t>(rest.substr(colon + 1));
    rest = rest.substr(0, colon);
  }
  host = rest.starts_with('[') && rest.ends_with(']') ? rest.substr(1, rest.size() - 2) : rest;
  if (host.empty() || host.find('?') != std::string::npos) refuse_url();
  if (std::string given = text_of(options, {"user", "username"}); !given.empty()) user = std::move(given);
  if (std::string given = text_of(options, {"password"}); !given.empty()) password = std::move(given);
}

RedisConnection::RedisConnection(const RedisAddress& address, std::chrono::nanoseconds timeout,
                                 const std::stop_token& stop)
    : timeout_(timeout),
      context_(
          hiredis().redisConnectWithTimeout(address.host.c_str(), address.port, as_timeval(connect_patience)),
          hiredis().redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || hiredis().redisSetTimeout(context_.get(), as_timeval(timeout)) != REDIS_OK) {
    throw Failure(Outlook::gone, fmt::format("cannot connect to {}, port {}: {}", printable(address.host),
                                             address.port, context_->errstr));
  }
  on_stop_.emplace(stop, [socket = context_->fd] { shutdown(socket, SHUT_RDWR); });
  greet(address);
}

void RedisConnection::greet(const RedisAddress& address) {
  if (!address.password.empty()) {
    send(address.user.empty() ? std::vector<std::string_view>{"AUTH", address.password}
                              : std::vector<std::string_view>{"AUTH", address.user, address.password});
    // The server's own words may repeat the command.
    if (receive().error) throw Failure(Outlook::gone, "Redis does not accept the user and password");
  }
  send(address.database.empty() ? std::vector<std::string_view>{"PING"}
                                : std::vector<std::string_view>{"SELECT", address.database});
  const std::optional<std::string> error = receive().error;
  // A user who may only read keys is signed in all the same.
  if (!error || (address.database.empty() && error->starts_with("NOPERM"))) return;
  throw Failure(Outlook::gone, error->starts_with("NOAUTH") ? "Redis asks for a password" : *error);
}

void RedisConnection::send(const std::vector<std::string_view>& command) {
  std::vector<const char*> words;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  if (hiredis().redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(),
                                       sizes.data()) != REDIS_OK)
    throw std::bad_alloc();
}

RedisReply RedisConnection::receive() {
  void* received = nullptr;
  if (hiredis().redisGetReply(context_.get(), &received) != REDIS_OK) {
    if (context_->err != REDIS_ERR_EOF && errno == EAGAIN) throw Failure::timed_out(timeout_);
    throw Failure(Outlook::gone, context_->errstr);
  }
  const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(received),
                                                           hiredis().freeReplyObject);
  const auto text_in = [](const redisReply* part) {
    return part->str != nullptr ? std::string(part->str, part->len) : std::string();
  };
  RedisReply result;
  if (reply->type == REDIS_REPLY_ERROR) {
    result.error = printable(text_in(reply.get()), 200);
    if (is_unavailable(*result.error)) throw Failure(Outlook::gone, *result.error);
  } else if (reply->type == REDIS_REPLY_ARRAY) {
    std::ranges::transform(std::span(reply->element, reply->elements), std::back_inserter(result.texts),
                           text_in);
  } else if (reply->type != REDIS_REPLY_NIL) {
    result.texts.push_back(text_in(reply.get()));
  }
  return result;
}

}  // namespace tenon::stores
