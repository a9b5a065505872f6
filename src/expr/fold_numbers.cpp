#include <fmt/core.h>

#include <cmath>

#include "base/names.h"
#include "expr/fold.h"
#include "expr/ranges.h"

namespace tenon::expr {
namespace {

struct Count {
  using State = std::int64_t;

  static void add(State& count, const Column* /*values*/, std::size_t /*row*/, Time /*time*/) { ++count; }
  static void merge(State& count, State more) { count += more; }
  static bool has_value(State /*count*/) { return true; }
  static State value(State count) { return count; }
};

struct CountIf : Count {
  static void add(State& count, const Column* values, std::size_t row, Time /*time*/) {
    count += values->values<std::uint8_t>()[row];
  }
};

/// Sums and averages of everything but doubles. Only an answer can overflow, so the order of rows is of no
/// account.
class ExactSum {
 public:
  /// The sum is `total + wraps * 2^128`.
  struct State {
    Int128 total = 0;
    std::int64_t wraps = 0;
    std::int64_t count = 0;
  };

  explicit ExactSum(Aggregate aggregate)
      : aggregate_(std::move(aggregate)),
        unit_(static_cast<long double>(powers_of_ten[aggregate_.argument->type.scale()])),
        range_(aggregate_.kind == AggregateKind::sum ? range_of(aggregate_.type) : Range()) {}

  static void add(State& state, const Column* values, std::size_t row, Time /*time*/) {
    if (values->type.kind() == Kind::decimal) {
      merge(state, {values->values<Int128>()[row], 0, 1});
      return;
    }
    state.total += values->type.is_uint64() ? Int128{values->values<std::uint64_t>()[row]}
                                            : Int128{values->values<std::int64_t>()[row]};
    ++state.count;
  }

  static void merge(State& state, const State& more) {
    if (__builtin_add_overflow(state.total, more.total, &state.total)) state.wraps += more.total < 0 ? -1 : 1;
    state.wraps += more.wraps;
    state.count += more.count;
  }

  void answer(const State& state, FoldAnswers answers) const {
    if (state.count == 0) {
      answers.column.append_null();
    } else if (aggregate_.kind == AggregateKind::avg) {
      append_average(state, answers.column);
    } else if (state.wraps != 0 || !range_.holds(state.total)) {
      overflow(state, answers);
    } else if (aggregate_.type.kind() == Kind::decimal) {
      answers.column.append_value(state.total);
    } else {
      answers.column.append_value(static_cast<std::int64_t>(state.total));
    }
  }

 private:
  long double approximate(const State& state) const {
    return (static_cast<long double>(state.total) + (static_cast<long double>(state.wraps) * 0x1p128L)) /
           unit_;
  }

  void append_average(const State& state, Column& out) const {
    if (aggregate_.type.kind() == Kind::real) {
      out.append_value(static_cast<double>(approximate(state) / static_cast<long double>(state.count)));
    } else {
      out.append_value(static_cast<Time>(floor_div<Int128>(state.total + (state.count / 2), state.count)));
    }
  }

  void overflow(const State& state, FoldAnswers answers) const {
    answers.errors.push_back({static_cast<std::uint32_t>(answers.column.size),
                              fmt::format("overflow: sum({}) is about {:.6g}, which does not fit {}{}",
                                          printable(to_sql(*aggregate_.argument)),
                                          static_cast<double>(approximate(state)), aggregate_.type.name(),
                                          aggregate_.type.is_number() ? ". Cast the values to DOUBLE" : "")});
    answers.column.append_null();
  }

  Aggregate aggregate_;
  long double unit_;
  Range range_;
};

struct RealSum {
  struct State {
    double total = 0;
    std::int64_t count = 0;
  };

  static void add(State& state, const Column* values, std::size_t row, Time /*time*/) {
    merge(state, {values->values<double>()[row], 1});
  }
  static void merge(State& state, const State& more) {
    state.total += more.total;
    state.count += more.count;
  }
  static bool has_value(const State& state) { return state.count != 0; }
  double value(const State& state) const {
    return averages ? state.total / static_cast<double>(state.count) : state.total;
  }

  bool averages = false;
};

/// Keeps the squared distances from the mean, which a large mean can't drown as it does a sum of squares.
struct Variance {
  /// The mean is `origin + mean`. The origin is one of the values, so close values lose no digits.
  struct State {
    double count = 0;
    double origin = 0;
    double mean = 0;
    double squares = 0;
  };

  static void add(State& state, const Column* values, std::size_t row, Time /*time*/) {
    const double value = values->values<double>()[row];
    merge(state, {1, value, 0, std::isfinite(value) ? 0 : std::nan("")});
  }

  static void merge(State& state, const State& more) {
    if (more.count == 0) return;
    if (state.count == 0) {
      state = more;
      return;
    }
    const double distance = (more.origin - state.origin) + (more.mean - state.mean);
    const double share = more.count / (state.count + more.count);
    state.squares += more.squares + (distance * distance * state.count * share);
    state.mean += distance * share;
    state.count += more.count;
  }

  double freedom(const State& state) const { return state.count - (of_sample ? 1 : 0); }
  bool has_value(const State& state) const { return freedom(state) > 0; }
  double value(const State& state) const {
    const double variance = state.squares / std::max(freedom(state), 1.0);
    return takes_root ? std::sqrt(variance) : variance;
  }

  bool of_sample = false;
  bool takes_root = false;
};

}  // namespace

std::unique_ptr<Accumulators> make_number_accumulators(const Aggregate& aggregate) {
  using enum AggregateKind;
  const AggregateKind kind = aggregate.kind;
  if (kind == count) return accumulators_of(Count());
  if (kind == count_if) return accumulators_of(CountIf());
  if (kind != sum && kind != avg) {
    return accumulators_of(Variance{.of_sample = kind == var_samp || kind == stddev_samp,
                                    .takes_root = kind == stddev_pop || kind == stddev_samp});
  }
  if (aggregate.argument->type.kind() == Kind::real) return accumulators_of(RealSum{.averages = kind == avg});
  return accumulators_of(ExactSum(aggregate));
}

}  // namespace tenon::expr
