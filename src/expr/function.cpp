#include "expr/function.h"

#include <fmt/core.h>

#include "base/names.h"

namespace tenon::expr {
namespace {

// A NULL fits every signature, so the likeliest meanings of a name come first.
constexpr std::array families{
    arithmetic_functions,  number_functions, time_arithmetic_functions, comparison_functions,
    logic_functions,       text_functions,   pattern_functions,         time_functions,
    time_format_functions, nested_functions,
};

Type default_type(Kind kind) {
  switch (kind) {
    case Kind::boolean: return Type::boolean();
    case Kind::integer: return Type::integer();
    case Kind::real: return Type::real();
    case Kind::string: return Type::string();
    case Kind::date: return Type::date();
    case Kind::time: return Type::time();
    case Kind::timestamp: return Type::timestamp();
    case Kind::timestamptz: return Type::timestamptz();
    case Kind::interval: return Type::interval();
    case Kind::array: return Type::array({});
    case Kind::map: return Type::map({}, {});
    case Kind::row: return Type::row({});
    default: return {};
  }
}

struct Parameter {
  std::string_view word;
  /// What a NULL or a string literal becomes.
  Kind kind;
  /// What else it takes, if anything.
  bool (*also_takes)(const Type&) = nullptr;
  bool converts = false;

  bool takes(const Type& type) const {
    return kind == Kind::null || type.kind() == Kind::null || type.kind() == kind ||
           (also_takes != nullptr && also_takes(type));
  }
};

bool is_number(const Type& type) { return type.is_number(); }

bool is_time(const Type& type) {
  return type.is_instant() || type.kind() == Kind::time || type.kind() == Kind::interval;
}

constexpr auto parameters = std::to_array<Parameter>({
    {"any", Kind::null},
    {"scalar", Kind::string, [](const Type& type) { return !type.is_nested(); }},
    {"number", Kind::integer, is_number},
    {"BIGINT", Kind::integer, nullptr, true},
    {"DOUBLE", Kind::real, is_number, true},
    {"TIMESTAMP", Kind::timestamp, [](const Type& type) { return type.is_instant(); }},
    {"temporal", Kind::timestamp, is_time},
    {"BOOLEAN", Kind::boolean},
    {"STRING", Kind::string},
    {"DATE", Kind::date},
    {"TIME", Kind::time},
    {"INTERVAL", Kind::interval},
    {"ARRAY", Kind::array},
    {"MAP", Kind::map},
    {"ROW", Kind::row},
});

// The parameter for each argument, if the signature takes that many.
std::optional<std::vector<const Parameter*>> parameters_for(std::string_view takes, std::size_t count) {
  std::vector<const Parameter*> found;
  while (!takes.empty()) {
    const std::string_view word = next_word(takes);
    const Parameter* parameter =
        std::ranges::find(parameters, word.substr(0, word.find_first_of("?.")), &Parameter::word);
    if (word.ends_with("...")) {
      found.resize(count, parameter);
    } else if (found.size() < count) {
      found.push_back(parameter);
    } else if (!word.ends_with('?')) {
      return std::nullopt;
    }
  }
  return found.size() == count ? std::optional(found) : std::nullopt;
}

enum class Literals : std::uint8_t { stay_text, are_read };

// The argument as the parameter takes it, or null. Throws a TypeError for a literal that spells something
// else.
ExprPtr fit(ExprPtr argument, const Parameter& parameter, Literals literals) {
  const Type type = default_type(parameter.kind);
  if (!parameter.takes(argument->type)) {
    if (literals == Literals::stay_text || !is_string_literal(*argument) || type.is_nested()) return nullptr;
    argument = read_literal(argument, type);
    if (parameter.kind == Kind::date) argument = adopt_type(argument, type);
    if (!parameter.takes(argument->type)) return nullptr;
  }
  const Kind kind = argument->type.kind();
  const bool converts =
      parameter.converts || kind == Kind::null || (kind == Kind::date && parameter.word == "TIMESTAMP");
  return converts ? widen(std::move(argument), type) : argument;
}

std::optional<Request> fit(const Function& function, std::span<const ExprPtr> arguments, Literals literals) {
  const auto wanted = parameters_for(function.takes, arguments.size());
  if (!wanted) return std::nullopt;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!(*wanted)[i]->takes(arguments[i]->type) && !is_string_literal(*arguments[i])) return std::nullopt;
  }
  std::string_view names = function.names;
  Request request{.name = next_word(names)};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    request.arguments.push_back(fit(arguments[i], *(*wanted)[i], literals));
    if (!request.arguments.back()) return std::nullopt;
  }
  return request;
}

void for_each_spelling(FunctionRef<void(std::string_view, const Function&)> visit) {
  for (const auto family : families) {
    for (const Function& function : family()) {
      for (std::string_view names = function.names; !names.empty();) visit(next_word(names), function);
    }
  }
}

[[noreturn]] void refuse_name(std::string_view name) {
  constexpr auto unrepeatable = std::to_array<std::string_view>(
      {"now", "today", "current_timestamp", "current_date", "current_time", "random", "rand", "uuid"});
  if (std::ranges::find(unrepeatable, name) != unrepeatable.end()) {
    throw TypeError(fmt::format(
        "There is no {}(): results depend on the rows alone, never on the clock or on chance.", name));
  }
  if (name == "proctime")
    throw TypeError(
        "There is no proctime(). To join with what a table has now, write LOOKUP JOIN or LATEST JOIN.");
  if (name == "arg_min" || name == "arg_max" || name == "min_by" || name == "max_by")
    throw TypeError(
        fmt::format("There is no {}(). In a GROUP BY over tumble or hop, first and last go by time.", name));
  throw TypeError(
      fmt::format("There is no function \"{}\".{}", printable(name), did_you_mean(name, function_names())));
}

[[noreturn]] void refuse_arguments(std::string_view name, std::span<const Function* const> signatures,
                                   std::span<const ExprPtr> arguments) {
  std::string given;
  for (const ExprPtr& argument : arguments)
    given.append(given.empty() ? "" : ", ").append(argument->type.name());
  std::string taken;
  for (const Function* function : signatures) {
    taken += fmt::format("{}({})", taken.empty() ? "" : (function == signatures.back() ? " or " : ", "),
                         function->takes);
  }
  throw TypeError(fmt::format("\"{}\" does not take ({}). It takes {}.", name, printable(given, 200), taken));
}

}  // namespace

std::string_view next_word(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find_first_of(", "));
  words.remove_prefix(std::min(words.find_first_not_of(", ", word.size()), words.size()));
  return word;
}

std::string_view Request::literal(std::size_t argument, std::string_view what) const {
  if (!is_string_literal(*arguments[argument])) {
    throw TypeError(fmt::format("\"{}\" needs its {} as a constant in quotes, not {}.", name, what,
                                printable(to_sql(*arguments[argument]))));
  }
  return arguments[argument]->value->text(0);
}

ExprPtr call(std::string_view function, std::vector<ExprPtr> arguments) {
  const std::string name = lower_case(function);
  std::vector<const Function*> signatures;
  for_each_spelling([&](std::string_view spelling, const Function& candidate) {
    if (spelling == name) signatures.push_back(&candidate);
  });
  if (signatures.empty()) refuse_name(name);

  std::string misspelt;
  for (const Literals literals : {Literals::stay_text, Literals::are_read}) {
    for (const Function* signature : signatures) {
      std::optional<Request> request;
      try {
        request = fit(*signature, arguments, literals);
      } catch (const TypeError& error) {
        if (misspelt.empty()) misspelt = error.what();  // The literal may yet suit another signature.
      }
      if (!request) continue;
      if (signature->bind != nullptr) return signature->bind(*request);
      return request->finish(default_type(signature->gives),
                             row_routine(signature->per_row, signature->fails));
    }
  }
  if (!misspelt.empty()) throw TypeError(misspelt);
  refuse_arguments(name, signatures, arguments);
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for_each_spelling([&](std::string_view spelling, const Function&) { names.emplace_back(spelling); });
  return names;
}

}  // namespace tenon::expr
