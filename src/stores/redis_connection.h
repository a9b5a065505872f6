#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "plan/options.h"

struct redisContext;  // NOLINT(readability-identifier-naming)

namespace tenon::stores {

struct RedisAddress {
  /// Throws an OptionError.
  explicit RedisAddress(const plan::Options& options);

  std::string host;
  int port = 6379;
  std::string user;
  std::string password;
  std::string database;
};

struct RedisReply {
  /// A string, or the elements of an array. None for nil.
  std::vector<std::string> texts;
  std::optional<std::string> error;
};

/// One thread at a time. All of it throws a Failure, after which it can't be used.
class RedisConnection {
 public:
  /// Signs in, and chooses the database.
  RedisConnection(const RedisAddress& address, std::chrono::nanoseconds timeout, const std::stop_token& stop);

  /// Commands leave together, at the next `receive`.
  void send(const std::vector<std::string_view>& command);
  /// The reply to the oldest command that has had none.
  RedisReply receive();

 private:
  void greet(const RedisAddress& address);

  std::chrono::nanoseconds timeout_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace tenon::stores
