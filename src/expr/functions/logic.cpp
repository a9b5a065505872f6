#include <fmt/core.h>

#include <bit>

#include "base/names.h"
#include "data/gather.h"
#include "expr/function.h"

namespace tenon::expr {
namespace {

// Clears each row of `open` in which a boolean holds `decisive`. It works on eight rows at once, and so
// runs into the buffers' padding.
void close_rows(Buffer<std::uint8_t>& open, const std::uint8_t* values, bool decisive) {
  const std::uint64_t flip = decisive ? 0x0101'0101'0101'0101 : 0;
  std::uint8_t* flags = open.data();
  for (std::size_t row = 0, rows = open.size(); row < rows; row += sizeof(std::uint64_t)) {
    std::uint64_t eight_flags = 0;
    std::uint64_t eight_values = 0;
    std::memcpy(&eight_flags, flags + row, sizeof eight_flags);
    std::memcpy(&eight_values, values + row, sizeof eight_values);
    eight_flags &= eight_values ^ flip;
    std::memcpy(flags + row, &eight_flags, sizeof eight_flags);
  }
}

bool any_open(const Buffer<std::uint8_t>& open) {
  return std::memchr(open.data(), 1, open.size()) != nullptr;
}

// AND is decided by a false argument, and OR by a true one. A row that none decides is NULL if any was.
ColumnPtr connect(const Call& call, bool decisive) {
  const std::size_t rows = call.rows();
  Buffer<std::uint8_t> open = call.reached();
  Buffer<std::uint32_t> unknown;
  for (std::size_t i = 0; i < call.argument_count() && any_open(open); ++i) {
    const ColumnPtr values = call.evaluate(i, open).repeated(rows);
    const std::size_t earlier = unknown.size();
    for (std::size_t word = 0; word < values->validity.size(); ++word) {
      for (std::uint64_t nulls = ~values->validity[word]; nulls != 0; nulls &= nulls - 1) {
        const std::size_t row = (word * 64) + std::countr_zero(nulls);
        if (row < rows && open[row] != 0) unknown.push_back(static_cast<std::uint32_t>(row));
      }
    }
    close_rows(open, values->values<std::uint8_t>(), decisive);
    for (std::size_t k = earlier; k < unknown.size(); ++k) open[unknown[k]] = 1;
  }
  auto result = make_column(Type::boolean());
  auto* out = result->resize<std::uint8_t>(rows);
  const std::uint8_t* is_open = open.data();
  for (std::size_t row = 0; row < rows; ++row) out[row] = is_open[row] ^ static_cast<std::uint8_t>(decisive);
  for (const std::uint32_t row : unknown) {
    if (is_open[row] == 0) continue;
    out[row] = 0;
    result->set_null(row);
  }
  return result;
}

ExprPtr bind_connective(Request& request) {
  const bool decisive = request.name == "or";
  if (request.arguments.empty()) return boolean_constant(!decisive);
  if (request.arguments.size() == 1) return request.arguments[0];
  return request.finish(
      Type::boolean(),
      {.run = [decisive](const Call& call) { return connect(call, decisive); }, .is_lazy = true});
}

ExprPtr bind_not(Request& request) {
  return request.finish(Type::boolean(), {[](const Call& call) {
                          return map_values<std::uint8_t, std::uint8_t>(
                              call, [](std::uint8_t value, std::uint8_t& out) {
                                out = value ^ 1;
                                return Fault::none;
                              });
                        }});
}

ExprPtr bind_null_test(Request& request) {
  const auto run = [wants_null = request.name == "is_null"](const Call& call) -> ColumnPtr {
    const Column& values = call[0].column();
    auto result = make_column(Type::boolean());
    auto* out = result->resize<std::uint8_t>(values.size);
    std::memset(out, wants_null ? 0 : 1, values.size);
    if (values.may_have_nulls()) {
      for (std::size_t row = 0; row < values.size; ++row) out[row] = values.is_null(row) == wants_null;
    }
    return result;
  };
  return request.finish(Type::boolean(), {run});
}

/// Puts a result together from branches, each of which gives some of the rows.
class Branches {
 public:
  explicit Branches(const Call& call) : call_(call), sources_(call.rows(), row_address(0, 0)) {}

  /// Takes the flagged rows from these values, whatever an earlier branch gave for them.
  void add(const Operand& values, const Buffer<std::uint8_t>& flags) {
    const std::size_t part = parts_.size();
    const std::size_t mask = values.mask();
    const std::uint8_t* is_taken = flags.data();
    RowAddress* sources = sources_.data();
    for (std::size_t row = 0, rows = sources_.size(); row < rows; ++row) {
      sources[row] = is_taken[row] != 0 ? row_address(part, row & mask) : sources[row];
    }
    if (values.column().may_have_nulls()) nulls_ = Nulls::anywhere;
    parts_.push_back(&values.column());
    owners_.push_back(values.shared());
  }

  ColumnPtr finish() const {
    return parts_.empty() ? null_column(call_.type(), 1) : gather(call_.type(), parts_, sources_, nulls_);
  }

 private:
  const Call& call_;
  Buffer<RowAddress> sources_;
  std::vector<const Column*> parts_;
  std::vector<ColumnPtr> owners_;
  Nulls nulls_ = Nulls::none;
};

ColumnPtr run_case(const Call& call) {
  Branches branches(call);
  Buffer<std::uint8_t> open = call.reached();
  const std::size_t otherwise = call.argument_count() - 1;
  for (std::size_t i = 0; i < otherwise && any_open(open); i += 2) {
    const ColumnPtr condition = call.evaluate(i, open).repeated(call.rows());
    Buffer<std::uint8_t> taken = open.clone();
    close_rows(taken, condition->values<std::uint8_t>(), false);
    close_rows(open, condition->values<std::uint8_t>(), true);
    if (any_open(taken)) branches.add(call.evaluate(i + 1, taken), taken);
  }
  if (any_open(open)) branches.add(call.evaluate(otherwise, open), open);
  return branches.finish();
}

ExprPtr bind_case(Request& request) {
  std::vector<ExprPtr>& arguments = request.arguments;
  if (arguments.size() % 2 == 0) arguments.push_back(null_constant());
  std::vector<ExprPtr*> results;
  for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
    const Kind kind = request.type(i).kind();
    if (kind != Kind::boolean && kind != Kind::null && !is_string_literal(*arguments[i])) {
      throw TypeError(fmt::format("A condition must be BOOLEAN, but {} is {}.",
                                  printable(to_sql(*arguments[i])), printable(request.type(i).name())));
    }
    arguments[i] = cast(arguments[i], Type::boolean());
    results.push_back(&arguments[i + 1]);
  }
  results.push_back(&arguments.back());
  return request.finish(unify(results, "The results of CASE"), {.run = run_case, .is_lazy = true});
}

ColumnPtr run_coalesce(const Call& call) {
  Branches branches(call);
  Buffer<std::uint8_t> open = call.reached();
  for (std::size_t i = 0; i < call.argument_count() && any_open(open); ++i) {
    const Operand values = call.evaluate(i, open);
    if (i == 0 && !values.column().may_have_nulls() && values.type() == call.type()) return values.shared();
    branches.add(values, open);
    for (std::size_t row = 0; row < call.rows(); ++row)
      open[row] &= static_cast<std::uint8_t>(values.is_null(row));
  }
  return branches.finish();
}

ExprPtr bind_coalesce(Request& request) {
  return request.finish(unify(request.arguments, "The arguments of COALESCE"),
                        {.run = run_coalesce, .is_lazy = true});
}

ExprPtr bind_typeof(Request& request) { return string_constant(request.type(0).name()); }

constexpr auto logic_table = std::to_array<Function>({
    {"and", "BOOLEAN...", bind_connective},
    {"or", "BOOLEAN...", bind_connective},
    {"not", "BOOLEAN", bind_not},
    {"is_null", "any", bind_null_test},
    {"is_not_null", "any", bind_null_test},
    {"case", "any, any, any...", bind_case},
    {"if", "BOOLEAN, any, any", [](Request& request) { return call("case", request.arguments); }},
    {"coalesce", "any, any...", bind_coalesce},
    {"ifnull", "any, any", [](Request& request) { return call("coalesce", request.arguments); }},
    {"typeof", "any", bind_typeof},
});

}  // namespace

std::span<const Function> logic_functions() { return logic_table; }

}  // namespace tenon::expr
