#include "connect/http_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "base/error.h"
#include "connect/shared_library.h"

// curl.h wraps these in macros that count their arguments.
#undef curl_easy_setopt
#undef curl_easy_getinfo

namespace tenon::connect {
namespace {

using Outcome = HttpResponse::Outcome;

constexpr std::chrono::seconds longest_retry_after(60);
constexpr int poll_ms = 1000;

struct Libcurl : SharedLibrary {
  Libcurl() : SharedLibrary({"libcurl.so.4", "HTTP", "libcurl4"}) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw UsageError("libcurl does not start");
  }

  TENON_IMPORT(curl_global_init);
  TENON_IMPORT(curl_easy_init);
  TENON_IMPORT(curl_easy_cleanup);
  TENON_IMPORT(curl_easy_setopt);
  TENON_IMPORT(curl_easy_getinfo);
  TENON_IMPORT(curl_easy_strerror);
  TENON_IMPORT(curl_multi_init);
  TENON_IMPORT(curl_multi_cleanup);
  TENON_IMPORT(curl_multi_add_handle);
  TENON_IMPORT(curl_multi_remove_handle);
  TENON_IMPORT(curl_multi_perform);
  TENON_IMPORT(curl_multi_poll);
  TENON_IMPORT(curl_multi_wakeup);
  TENON_IMPORT(curl_multi_info_read);
  TENON_IMPORT(curl_slist_append);
  TENON_IMPORT(curl_slist_free_all);
};

const Libcurl& libcurl() {
  static const Libcurl library;
  return library;
}

bool is_letter_or_digit(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// libcurl would send even requests for this machine to the environment's proxy.
std::string hosts_without_proxy() {
  const char* listed = std::getenv("no_proxy");
  if (listed == nullptr) listed = std::getenv("NO_PROXY");
  const std::string others = listed != nullptr ? listed : "";
  return others == "*" ? others : "localhost,127.0.0.1,::1," + others;
}

Outcome outcome_of(CURLcode code, bool was_connected) {
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT: return was_connected ? Outcome::timed_out : Outcome::unreachable;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM: return Outcome::unreachable;
    default: return Outcome::refused;
  }
}

}  // namespace

/// The request runs in a multi handle of its own, whose wait another thread can end.
class HttpClient::Handles {
 public:
  explicit Handles(const HttpSettings& settings) : most_body_bytes_(settings.most_body_bytes) {
    if (!easy_ || !multi_) throw std::bad_alloc();
    for (const std::string& header : settings.headers) {
      if (!is_http_header(header)) throw UsageError("a header must be 'Name: value', on one line");
      curl_slist* longer = curl_.curl_slist_append(headers_.get(), header.c_str());
      if (longer == nullptr) throw std::bad_alloc();
      if (!headers_) headers_.reset(longer);
    }
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(settings.timeout);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_NOPROXY, hosts_without_proxy().c_str());
    set(CURLOPT_TIMEOUT_MS, std::max<long>(1, timeout.count()));
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_USERAGENT, "tenon");
    set(CURLOPT_ACCEPT_ENCODING, "");
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_WRITEFUNCTION, &Handles::receive);
    set(CURLOPT_WRITEDATA, this);
    if (!settings.ca_file.empty()) {
      set(CURLOPT_CAINFO, settings.ca_file.c_str());
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    if (!settings.user.empty()) {
      set(CURLOPT_USERNAME, settings.user.c_str());
      set(CURLOPT_PASSWORD, settings.password.c_str());
    }
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_.curl_easy_setopt(easy_.get(), option, value);
  }

  HttpResponse perform(const std::string& url, const std::stop_token& stop) {
    set(CURLOPT_URL, url.c_str());
    body_.clear();
    is_too_long_ = false;
    const std::optional<CURLcode> code = transfer(stop);
    if (!code) return {.outcome = Outcome::stopped, .problem = "it was stopped"};
    if (is_too_long_) {
      return {.outcome = Outcome::refused,
              .problem = fmt::format("the answer is longer than {} bytes", most_body_bytes_)};
    }
    if (*code != CURLE_OK) {
      return {.outcome = outcome_of(*code, info<long>(CURLINFO_REQUEST_SIZE) > 0),
              .problem = curl_.curl_easy_strerror(*code)};
    }
    HttpResponse response{.status = static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE)),
                          .body = std::move(body_)};
    if (const std::chrono::seconds wait(info<curl_off_t>(CURLINFO_RETRY_AFTER)); wait.count() > 0)
      response.retry_after = std::min(wait, longest_retry_after);
    return response;
  }

 private:
  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* handles) noexcept {
    auto& self = *static_cast<Handles*>(handles);
    self.is_too_long_ = self.body_.size() + count > self.most_body_bytes_;
    if (self.is_too_long_) return 0;
    self.body_.append(bytes, count);
    return count;
  }

  template <class Value>
  Value info(CURLINFO what) const {
    Value value{};
    curl_.curl_easy_getinfo(easy_.get(), what, &value);
    return value;
  }

  /// Nothing if it is stopped.
  std::optional<CURLcode> transfer(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { curl_.curl_multi_wakeup(multi_.get()); });
    curl_.curl_multi_add_handle(multi_.get(), easy_.get());
    std::optional<CURLcode> code;
    while (!code && !stop.stop_requested()) {
      int count = 0;
      if (curl_.curl_multi_perform(multi_.get(), &count) != CURLM_OK) {
        code = CURLE_FAILED_INIT;
      } else if (const CURLMsg* done = curl_.curl_multi_info_read(multi_.get(), &count)) {
        code = done->data.result;
      } else {
        curl_.curl_multi_poll(multi_.get(), nullptr, 0, poll_ms, nullptr);
      }
    }
    curl_.curl_multi_remove_handle(multi_.get(), easy_.get());
    return code;
  }

  const Libcurl& curl_ = libcurl();
  const std::size_t most_body_bytes_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_.curl_slist_free_all};
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl_.curl_multi_init(), curl_.curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_.curl_easy_init(), curl_.curl_easy_cleanup};
  std::string body_;
  bool is_too_long_ = false;
};

HttpClient::HttpClient(const HttpSettings& settings) : handles_(std::make_unique<Handles>(settings)) {}

HttpClient::~HttpClient() = default;

HttpResponse HttpClient::get(const std::string& url, const std::stop_token& stop) {
  handles_->set(CURLOPT_HTTPGET, 1L);
  return handles_->perform(url, stop);
}

HttpResponse HttpClient::post(const std::string& url, std::string_view body, const std::stop_token& stop) {
  handles_->set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  handles_->set(CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
  return handles_->perform(url, stop);
}

bool is_http_header(std::string_view header) {
  const std::string_view name = header.substr(0, header.find(':'));
  const auto is_in_name = [](char c) { return is_letter_or_digit(c) || c == '-' || c == '_' || c == '.'; };
  const auto breaks_line = [](char c) { return c == '\r' || c == '\n' || c == '\0'; };
  return !name.empty() && name.size() < header.size() && std::ranges::all_of(name, is_in_name) &&
         std::ranges::none_of(header, breaks_line);
}

}  // namespace tenon::connect
