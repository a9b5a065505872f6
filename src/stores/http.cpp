// Lookups in a web service: a GET for each key, and JSON in return.

#include "stores/http.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "base/descriptor.h"
#include "base/names.h"
#include "base/percent_encoding.h"
#include "connect/http_client.h"
#include "connect/option_values.h"
#include "stores/asked_only.h"
#include "stores/asker.h"
#include "stores/key_template.h"
#include "stores/options.h"
#include "stores/records.h"

namespace tenon::stores {
namespace {

using Outcome = connect::HttpResponse::Outcome;
using Outlook = Failure::Outlook;
using plan::OptionError;

constexpr std::size_t default_concurrency = 16;

const plan::Option& url_option(const plan::Options& options) {
  return required(options, {"url"}, "url = 'https://example.com/customers/{id}'");
}

void check_url(const plan::Option& option, const KeyTemplate& url) {
  const std::string start = lower_case(url.start());
  if (!start.starts_with("http://") && !start.starts_with("https://"))
    throw OptionError(option.name, "url must start with http:// or https://");
  // Or the rows could choose who gets the request, and its credentials.
  if (start.find_first_of("/?", start.find("//") + 2) == std::string::npos)
    throw OptionError(option.name, "a key may stand in the path or the query of url, and not in its host");
  const auto is_unfit = [](unsigned char c) { return c <= ' ' || c == '#'; };
  if (std::ranges::any_of(connect::only_value(option), is_unfit))
    throw OptionError(option.name, "url holds a space or a #. Write them as %20 and %23");
}

connect::HttpSettings settings_in(const plan::Options& options, const connect::ScriptFolder& folder) {
  connect::HttpSettings settings{.user = text_of(options, {"user", "username"}),
                                 .password = text_of(options, {"password"})};
  if (const plan::Option* headers = connect::find_option(options, "headers"))
    settings.headers = headers->values;
  if (!std::ranges::all_of(settings.headers, connect::is_http_header))
    throw OptionError("headers", "each header must be 'Name: value', on one line");
  const auto says_accept = [](const std::string& header) {
    return lower_case(header).starts_with("accept:");
  };
  if (std::ranges::none_of(settings.headers, says_accept))
    settings.headers.emplace_back("Accept: application/json");
  if (const std::string file = text_of(options, {"ca_file"}); !file.empty()) {
    settings.ca_file = folder.resolve("ca_file", file);
    if (!status_of(settings.ca_file)) throw OptionError("ca_file", cannot("read", file));
  }
  return settings;
}

/// How many parts of a URL's path are empty, `.` or `..`.
std::size_t blank_segments(std::string_view url) {
  std::size_t count = 0;
  std::string_view path = url.substr(0, url.find('?'));
  for (std::size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/')) {
    path.remove_prefix(slash + 1);
    const std::string_view segment = path.substr(0, path.find('/'));
    count += segment.empty() || segment == "." || segment == ".." ? 1 : 0;
  }
  return count;
}

/// What all the askers of one lookup share.
struct Service {
  KeyTemplate url;
  connect::HttpSettings settings;
  /// Until it has, a wrong address is likelier than an outage, and is not waited for.
  std::atomic<bool> has_answered = false;
};

class HttpAsker final : public Asker {
 public:
  HttpAsker(std::shared_ptr<Service> service, std::stop_token stop)
      : service_(std::move(service)), stop_(std::move(stop)), client_(service_->settings) {}

  void ask(const Batch& keys, std::span<run::Answer> answers) override {
    for (std::size_t row = 0; row < keys.rows; ++row) {
      const std::string url = service_->url.fill(keys, row, percent_encoded);
      const std::string harmless =
          service_->url.fill(keys, row, [](std::string_view) { return std::string("x"); });
      // No path names the keys "", "." and "..": they would ask for the whole collection, or for another.
      if (blank_segments(url) == blank_segments(harmless))
        answers[row].records = records_of(client_.get(url, stop_));
    }
  }

 private:
  std::string records_of(const connect::HttpResponse& response) {
    switch (response.outcome) {
      case Outcome::answered: break;
      case Outcome::unreachable:
        throw Failure(service_->has_answered ? Outlook::gone : Outlook::passing, response.problem);
      case Outcome::timed_out: throw Failure::timed_out(service_->settings.timeout);
      default: throw Failure(Outlook::final, response.problem);
    }
    service_->has_answered = true;
    const int status = response.status;
    if (status == 404 || status == 204) return "";
    if (status / 100 == 2) return records_in(response.body);
    // The body is left out, since it may repeat the request and its credentials.
    throw Failure(response.is_passing_status() ? Outlook::passing : Outlook::final,
                  fmt::format("the service answered with status {}{}", status,
                              status / 100 == 3 ? ", and redirects are not followed" : ""),
                  response.retry_after.value_or(std::chrono::seconds()));
  }

  const std::shared_ptr<Service> service_;
  const std::stop_token stop_;
  connect::HttpClient client_;
};

class HttpConnector final : public AskedOnly {
 public:
  explicit HttpConnector(const connect::Surroundings& surroundings)
      : AskedOnly("The web service", surroundings) {}

  std::unique_ptr<run::Store> open_store(const plan::Lookup& lookup,
                                         const std::vector<bool>& columns) override {
    if (lookup.asking.batch_size > 1)
      throw UsageError(
          "a web service is asked for one key at a time: leave out batch_size, or raise concurrency");
    const plan::Options& options = lookup.store.options.value();
    const std::shared_ptr<Service> service(
        new Service{KeyTemplate(url_option(options), lookup), settings_in(options, surroundings_.folder)});
    service->settings.timeout = std::chrono::nanoseconds(lookup.asking.timeout_ns);
    return make_store(lookup, columns, server_, surroundings_, [service](const std::stop_token& stop) {
      return std::make_unique<HttpAsker>(service, stop);
    });
  }

 private:
  plan::Store describe_store(const plan::Options& options, const Schema& declared) override {
    check_input_names(options, "a web service",
                      {"url", "headers", "user", "username", "password", "ca_file", "format"});
    const KeyTemplate url(url_option(options), declared);
    check_url(url_option(options), url);
    if (const plan::Option* format = connect::find_option(options, "format");
        format != nullptr && !same_name(connect::only_value(*format), "json"))
      connect::refuse_value(*format, "'json'");
    const connect::HttpClient loads_library(settings_in(options, surroundings_.folder));
    return {"a web service", url.columns(), asking_in(options, {.concurrency = default_concurrency})};
  }
};

}  // namespace

std::unique_ptr<connect::Connector> make_http_connector(const connect::Surroundings& surroundings) {
  return std::make_unique<HttpConnector>(surroundings);
}

}  // namespace tenon::stores
