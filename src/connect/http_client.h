#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace tenon::connect {

struct HttpSettings {
  /// Each as `Name: value`.
  std::vector<std::string> headers;
  /// For basic authentication, if there is a user.
  std::string user;
  std::string password;
  /// The authorities to trust in place of the system's, if not empty.
  std::string ca_file;
  /// For a whole request, with its connecting.
  std::chrono::nanoseconds timeout = std::chrono::seconds(30);
  std::size_t most_body_bytes = std::size_t{16} << 20;
};

struct HttpResponse {
  enum class Outcome : std::uint8_t {
    /// The server gave a status, which may be any: a redirect is not followed.
    answered,
    /// There was no connection, or it broke.
    unreachable,
    /// It was connected, and the answer did not come in time.
    timed_out,
    /// Asking again would not help: a malformed URL, a certificate that is not trusted, a body past the cap.
    refused,
    stopped,
  };

  Outcome outcome = Outcome::answered;
  /// Why it was not answered. It shows nothing of the URL.
  std::string problem;
  int status = 0;
  std::string body;
  /// From the header Retry-After; at most a minute.
  std::optional<std::chrono::seconds> retry_after;

  /// Whether the status says that asking again may help.
  bool is_passing_status() const { return status == 408 || status == 429 || status >= 500; }
};

/// Asks over HTTP or HTTPS, and keeps its connections for the next request. One thread at a time.
class HttpClient {
 public:
  /// Throws a UsageError if libcurl does not load, or a header is malformed.
  explicit HttpClient(const HttpSettings& settings);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  HttpResponse get(const std::string& url, const std::stop_token& stop = {});
  /// The body's Content-Type belongs among the settings' headers.
  HttpResponse post(const std::string& url, std::string_view body, const std::stop_token& stop = {});

 private:
  class Handles;

  std::unique_ptr<Handles> handles_;
};

/// Whether it has the form `Name: value`, on one line.
bool is_http_header(std::string_view header);

}  // namespace tenon::connect
