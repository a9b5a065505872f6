#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace tenon::serve {

struct Request {
  std::string method;
  /// Before and after the `?`, as they were sent.
  std::string path;
  std::string query;
  /// By their names in lower case.
  std::map<std::string, std::string> headers;
  std::string body;

  /// Each is empty if it is not there.
  std::string header(const std::string& name) const;
  std::string parameter(std::string_view name) const;
  /// The parts between the path's slashes, decoded.
  std::vector<std::string> path_parts() const;
};

struct Response {
  unsigned status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::map<std::string, std::string> headers;
  /// If it is open, the body is what this file holds now, and is sent a piece at a time.
  Descriptor file;
};

/// Answers HTTP/1.1 for as long as it lives. A client that is slow or silent holds no thread.
class HttpServer {
 public:
  struct Settings {
    /// An IP address, or `localhost`.
    std::string address = "127.0.0.1";
    /// 0 for any that is free.
    std::uint16_t port = 0;
    std::size_t body_bytes = std::size_t{1} << 10;
    /// How many calls of the handler may be under way at once.
    std::size_t threads = 1;
  };

  /// Throws a UsageError if it can't listen there. If the handler throws, the answer has the status 500.
  HttpServer(const Settings& settings, std::function<Response(const Request&)> handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  std::uint16_t port() const;
  /// Such as `http://127.0.0.1:9090`.
  std::string url() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon::serve
