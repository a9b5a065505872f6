#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "join/rules.h"
#include "plan/options.h"
#include "plan/store.h"
#include "sql/ast.h"

namespace tenon::sql {

/// An option that has exactly one value, with `${NAME}` filled in. No message shows that value.
struct OptionValue {
  std::string name;
  std::string text;
  Span span;

  std::uint64_t as_count(std::uint64_t least) const;
  /// Not below zero.
  double as_number() const;
  /// Not below zero.
  std::int64_t as_span_ns() const;
  std::int64_t as_positive_span_ns() const;
  /// The position of the value among the choices.
  std::size_t as_choice(std::initializer_list<std::string_view> choices) const;
};

OptionValue single_value(const ast::Option& option, const Environment& environment);

/// The options of a stream or a sink, as the catalog takes them.
class ConnectorOptions {
 public:
  /// `whole` is the place of a fault that belongs to no one option.
  ConnectorOptions(ast::Options written, Span whole, const Environment& environment);

  const plan::Options& filled() const { return filled_; }
  /// Runs a call of the catalog. Its complaint gets a place, and shows `${NAME}` in place of the value.
  void check(FunctionRef<void()> call) const;

 private:
  std::string without_secrets(std::string message) const;

  ast::Options written_;
  Span whole_;
  plan::Options filled_;
  /// Each value that was filled in, and the `${NAME}` that it stands for.
  std::vector<std::pair<std::string, std::string>> secrets_;
};

/// The SETTINGS of a query. They also reach the queries and views inside it.
class Settings {
 public:
  Settings(const ast::Options& options, Settings* outer);

  /// Refuses a setting that no step took.
  void finish() const;

 private:
  friend class StepOptions;

  const ast::Options& options_;
  std::vector<bool> taken_;
  Settings* outer_;
};

/// The options of one join or windowed GROUP BY: its own, then the nearest SETTINGS.
class StepOptions {
 public:
  StepOptions(const ast::Options& own, Settings* settings, const Environment& environment)
      : own_(own, settings), environment_(environment) {}

  std::optional<OptionValue> take(std::string_view name);
  std::optional<std::uint64_t> take_count(std::string_view name, std::uint64_t least = 1);
  join::OnLate take_on_late(bool can_match);
  join::Wait take_wait(join::Wait otherwise);
  join::OneToOne take_one_to_one();
  /// Changes what the options name.
  plan::Asking take_asking(plan::Asking asking);

  /// Refuses an option of the step's own that was not taken. `step` is such as "a keyed join".
  void finish(std::string_view step) const;

 private:
  Settings own_;
  const Environment& environment_;
};

}  // namespace tenon::sql
