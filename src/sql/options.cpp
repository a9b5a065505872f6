#include "sql/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/limits.h"
#include "base/names.h"
#include "base/secrets.h"
#include "data/column.h"
#include "data/text.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

using Secrets = std::vector<std::pair<std::string, std::string>>;

struct JoinOption {
  std::string_view name;
  std::string_view taken_by;
};

constexpr auto join_options = std::to_array<JoinOption>({
    {"max_capacity", "keyed, interval and window joins"},
    {"on_duplicate", "ONE TO ONE joins"},
    {"max_matched_keys", "ONE TO ONE joins"},
    {"on_late",
     "interval, window, ASOF and aggregate joins and a windowed GROUP BY ('match': interval joins)"},
    {"tolerance", "ASOF joins"},
    {"direction", "ASOF joins"},
    {"keep_versions", "ASOF joins"},
    {"wait", "ASOF and aggregate joins"},
    {"slice", "aggregate joins"},
    {"grace", "ASOF, LATEST, ALL and lookup joins, and joins on a primary key"},
    {"cache_ttl", "LOOKUP joins"},
    {"cache_size", "LOOKUP joins"},
    {"cache_misses", "LOOKUP joins"},
    {"batch_size", "LOOKUP joins"},
    {"concurrency", "LOOKUP joins"},
    {"timeout", "LOOKUP joins"},
    {"retries", "LOOKUP joins"},
    {"backoff", "LOOKUP joins"},
    {"retry_on_miss", "LOOKUP joins"},
});

const JoinOption& find_join_option(const ast::Name& name) {
  std::vector<std::string> known;
  std::string all;
  for (const JoinOption& option : join_options) {
    if (option.name == name.text) return option;
    known.emplace_back(option.name);
    all += fmt::format("{}{}", all.empty() ? "" : ", ", option.name);
  }
  const std::string hint = did_you_mean(name.text, known);
  fail(name.span, fmt::format("There is no join option {}.{}", in_quotes(name.text),
                              hint.empty() ? " The options are " + all + "." : hint));
}

std::string fill(std::string_view value, Span span, const Environment& environment, Secrets& secrets) {
  std::string filled;
  for (std::size_t open = value.find("${"); open != std::string_view::npos; open = value.find("${")) {
    const std::size_t close = value.find('}', open);
    if (close == std::string_view::npos) fail(span, "This ${ is never closed. Write ${NAME}.");
    const std::string name(value.substr(open + 2, close - open - 2));
    const std::optional<std::string> found = environment.variable ? environment.variable(name) : std::nullopt;
    if (!found) {
      fail(span,
           fmt::format("${{{0}}} has no value. Give it one with --set {0}=VALUE, or in the environment.",
                       printable(name)));
    }
    secrets.emplace_back(*found, "${" + printable(name) + "}");
    filled += value.substr(0, open);
    filled += *found;
    value.remove_prefix(close + 1);
  }
  return filled += value;
}

}  // namespace

std::uint64_t OptionValue::as_count(std::uint64_t least) const {
  std::uint64_t count = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || stop != text.data() + text.size() || count < least) {
    fail(span,
         fmt::format("{} must be a whole number of {} or more. For no limit, leave it out.", name, least));
  }
  return count;
}

double OptionValue::as_number() const {
  Column number(Type::real());
  if (!append_parsed(number, text) || !std::isfinite(number.values<double>()[0]) ||
      number.values<double>()[0] < 0) {
    fail(span, fmt::format("The times of this join are numbers, so {} must be a number, and not below zero.",
                           name));
  }
  return number.values<double>()[0];
}

std::int64_t OptionValue::as_span_ns() const {
  const std::optional<Duration> duration = parse_duration(text);
  if (!duration || duration->months != 0 || duration->span_ns < 0) {
    fail(span,
         fmt::format("{} must be an interval of a fixed length that is not negative, such as 5s.", name));
  }
  return duration->span_ns;
}

std::int64_t OptionValue::as_positive_span_ns() const {
  const std::int64_t span_ns = as_span_ns();
  if (span_ns == 0) fail(span, fmt::format("{} must be above zero.", name));
  return span_ns;
}

std::size_t OptionValue::as_choice(std::initializer_list<std::string_view> choices) const {
  std::string all;
  std::size_t index = 0;
  for (const std::string_view choice : choices) {
    if (same_name(choice, text)) return index;
    if (index++ > 0) all += index == choices.size() ? " or " : ", ";
    all += fmt::format("'{}'", choice);
  }
  fail(span, fmt::format("{} must be {}.", name, all));
}

OptionValue single_value(const ast::Option& option, const Environment& environment) {
  if (option.values.size() != 1)
    fail(option.span, fmt::format("{} takes one value, not a list.", option.name.text));
  Secrets unused;
  return {option.name.text, fill(option.values.front(), option.span, environment, unused), option.span};
}

ConnectorOptions::ConnectorOptions(ast::Options written, Span whole, const Environment& environment)
    : written_(std::move(written)), whole_(whole) {
  for (const ast::Option& option : written_) {
    filled_.push_back({.name = option.name.text});
    for (const std::string& value : option.values) {
      const std::size_t secrets_before = secrets_.size();
      const std::string& text =
          filled_.back().values.emplace_back(fill(value, option.span, environment, secrets_));
      // A message may also show the value escaped, or cut in the middle of a secret.
      if (secrets_.size() > secrets_before) secrets_.emplace_back(printable(text), printable(value));
      for (const std::string_view secret : secrets_in(option.name.text, text))
        secrets_.emplace_back(secret, "***");
    }
  }
  std::ranges::stable_sort(secrets_, std::greater(), [](const auto& secret) { return secret.first.size(); });
}

void ConnectorOptions::check(FunctionRef<void()> call) const {
  try {
    call();
  } catch (const plan::OptionError& error) {
    const auto option =
        std::ranges::find(written_, error.option, [](const ast::Option& o) { return o.name.text; });
    fail(option == written_.end() ? whole_ : option->span, without_secrets(error.what()));
  } catch (const UsageError& error) {
    fail(whole_, without_secrets(error.what()));
  }
}

std::string ConnectorOptions::without_secrets(std::string message) const {
  for (const auto& [value, name] : secrets_) hide(message, value, name);
  return message;
}

Settings::Settings(const ast::Options& options, Settings* outer)
    : options_(options), taken_(options.size()), outer_(outer) {
  for (const ast::Option& option : options) find_join_option(option.name);
}

void Settings::finish() const {
  for (std::size_t i = 0; i < options_.size(); ++i) {
    const ast::Name& name = options_[i].name;
    if (taken_[i]) continue;
    fail(name.span, fmt::format("No join of this query takes {}. It is for {}.", name.text,
                                find_join_option(name).taken_by));
  }
}

std::optional<OptionValue> StepOptions::take(std::string_view name) {
  std::optional<OptionValue> nearest;
  for (Settings* level = &own_; level != nullptr; level = level->outer_) {
    for (std::size_t i = 0; i < level->options_.size(); ++i) {
      if (level->options_[i].name.text != name) continue;
      level->taken_[i] = true;
      if (!nearest) nearest = single_value(level->options_[i], environment_);
    }
  }
  return nearest;
}

std::optional<std::uint64_t> StepOptions::take_count(std::string_view name, std::uint64_t least) {
  const std::optional<OptionValue> value = take(name);
  return value ? std::optional(value->as_count(least)) : std::nullopt;
}

join::OnLate StepOptions::take_on_late(bool can_match) {
  std::optional<join::OnLate> nearest;
  for (Settings* level = &own_; level != nullptr; level = level->outer_) {
    for (std::size_t i = 0; i < level->options_.size(); ++i) {
      if (level->options_[i].name.text != "on_late") continue;
      const auto choice = static_cast<join::OnLate>(
          single_value(level->options_[i], environment_).as_choice({"unmatched", "match", "drop", "fail"}));
      if (choice == join::OnLate::match && !can_match) continue;
      level->taken_[i] = true;
      if (!nearest) nearest = choice;
    }
  }
  return nearest.value_or(join::OnLate::unmatched);
}

join::Wait StepOptions::take_wait(join::Wait otherwise) {
  const std::optional<OptionValue> value = take("wait");
  return value ? static_cast<join::Wait>(value->as_choice({"caught_up", "watermark"})) : otherwise;
}

join::OneToOne StepOptions::take_one_to_one() {
  join::OneToOne rules = {.max_matched_keys = take_count("max_matched_keys", 0)};
  if (const std::optional<OptionValue> value = take("on_duplicate")) {
    rules.on_duplicate =
        static_cast<join::OnDuplicate>(value->as_choice({"drop", "dead_letter", "unmatched"}));
    if (rules.on_duplicate == join::OnDuplicate::dead_letter && !environment_.has_dead_letter_output) {
      fail(value->span,
           "on_duplicate = 'dead_letter' needs a dead-letter output. Run with --dead-letter FILE.");
    }
  }
  return rules;
}

plan::Asking StepOptions::take_asking(plan::Asking asking) {
  const auto take_bounded = [this](std::string_view name, std::size_t& count, std::size_t most) {
    const std::optional<OptionValue> value = take(name);
    if (value) count = value->as_count(1);
    if (value && count > most) fail(value->span, fmt::format("{} may be at most {}.", name, most));
  };
  take_bounded("batch_size", asking.batch_size, limits::keys_per_question);
  take_bounded("concurrency", asking.concurrency, limits::threads);
  if (const auto value = take("timeout")) asking.timeout_ns = value->as_positive_span_ns();
  if (const auto value = take("backoff")) asking.backoff_ns = value->as_positive_span_ns();
  asking.retries = take_count("retries", 0).value_or(asking.retries);
  asking.retry_on_miss = take_count("retry_on_miss", 0).value_or(asking.retry_on_miss);
  if (const auto size = take_count("cache_size", 0)) asking.cache_size = size;
  if (const auto value = take("cache_ttl")) asking.cache_ttl_ns = value->as_positive_span_ns();
  if (const auto value = take("cache_misses"))
    asking.caches_misses = value->as_choice({"false", "true"}) == 1;
  return asking;
}

void StepOptions::finish(std::string_view step) const {
  for (std::size_t i = 0; i < own_.options_.size(); ++i) {
    const ast::Option& option = own_.options_[i];
    if (own_.taken_[i]) continue;
    fail(option.span, fmt::format("This is {}, but {} is for {}.", step, option.name.text,
                                  find_join_option(option.name).taken_by));
  }
}

}  // namespace tenon::sql
