#include "property/generate.h"

#include <algorithm>
#include <initializer_list>
#include <random>

namespace tenon::property {
namespace {

constexpr std::size_t many_rows = 1000;

/// Those that enrichment joins take come first.
constexpr std::size_t enrichment_types = 4;
constexpr std::array<JoinType, 8> join_types{{
    {"INNER", true, false, false},
    {"LEFT", true, true, false},
    {"LEFT ANTI", false, true, false},
    {"LEFT SEMI", false, false, false, true},
    {"RIGHT", true, false, true},
    {"FULL", true, true, true},
    {"RIGHT ANTI", false, false, true},
    {"FULL ANTI", false, true, true},
}};

/// Those that depend on the order of arrival come last.
constexpr std::size_t ordered_functions = 4;
constexpr std::array<std::string_view, 19> functions{
    "count_rows", "count",  "count_if", "count_distinct", "sum",         "min",     "max",
    "avg",        "median", "set",      "stddev_pop",     "stddev_samp", "var_pop", "var_samp",
    "max_note",   "first",  "last",     "list",           "first_note"};

bool is_two_sided(Family family) {
  return family == Family::keyed || family == Family::interval || family == Family::window;
}

bool is_timed(Family family) {
  return family != Family::keyed && family != Family::latest && family != Family::all &&
         family != Family::current;
}

bool judges_each_row(Family family) { return family == Family::interval || family == Family::asof; }

/// True for one draw in `n`, and not for 0.
bool rarely(Number draw, Number n) { return draw % n == n - 1; }

class Generator {
 public:
  Generator(const Subject& subject, const Draws& draws)
      : subject_(subject), draws_(draws), large_(draws.rows.size() >= many_rows) {}

  Scenario generate() {
    choose_scale();
    scenario_.encoding = pick<Encoding>({{},
                                         {.precision = 3, .unit = "ms", .unit_ns = 1'000'000},
                                         {.precision = 6, .unit = "us", .unit_ns = 1'000},
                                         {.precision = 9, .unit = "ns", .unit_ns = 1}});
    scenario_.encoding.key_type =
        pick({KeyType::integer, KeyType::short_string, KeyType::long_string, KeyType::composite});
    scenario_.execution = {
        .threads = pick<std::size_t>({1, 1, 2, 4}),
        .shards = pick<std::size_t>({0, 1, 2, 3, 4, 8}),
        .block_rows = large_ ? pick<std::size_t>({50, 1000, 10'000}) : pick<std::size_t>({1, 3, 10, 1000})};

    scenario_.step = step(subject_.family, first_inputs());
    if (is_two_sided(subject_.family)) choose_limits(scenario_.step);
    choose_inputs();
    if (subject_.then) choose_chain(*subject_.then);
    make_rows();
    return std::move(scenario_);
  }

 private:
  Number below(Number n) { return draws_.choices.at(next_choice_++) % n; }
  bool one_in(Number n) { return rarely(below(n), n); }
  Maybe sometimes(Number n, Number value) { return one_in(n) ? Maybe(value) : std::nullopt; }
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }
  template <class T, std::size_t Size>
  T pick(const std::array<T, Size>& options, std::size_t among_first) {
    return options[below(static_cast<Number>(among_first))];
  }

  void choose_scale() {
    if (!large_) {
      keys_ = pick<Number>({1, 2, 3, 6, 20});
      span_ = pick<Number>({3, 8, 30});
      return;
    }
    const auto pairs_all = [](Family family) { return !is_timed(family) && family != Family::latest; };
    const bool unbounded =
        (pairs_all(subject_.family) && !subject_.one_to_one) || subject_.then == Family::keyed;
    keys_ = unbounded ? pick<Number>({10'000, 30'000}) : pick<Number>({50, 500, 5000});
    span_ = std::min<Number>(keys_, 5000) * (1 + below(3));
  }

  std::vector<std::size_t> first_inputs() {
    if (subject_.family == Family::group) return {0};
    std::vector<std::size_t> inputs{0, one_in(6) ? 0U : 1U};
    if (subject_.family == Family::aggregate && one_in(3)) inputs.push_back(inputs.back() + 1);
    return inputs;
  }

  Step step(Family family, std::vector<std::size_t> inputs) {
    Step step{.family = family, .inputs = std::move(inputs)};
    if (is_timed(family) && family != Family::group) {
      step.on_late = one_in(20) ? "fail" : pick<std::string_view>({"unmatched", "unmatched", "drop"});
    }
    if (family == Family::window || family == Family::group) step.windows = windows();
    if (family == Family::aggregate || family == Family::group) {
      choose_aggregates(step);
      return step;
    }
    step.type = pick(join_types, is_two_sided(family) ? join_types.size() : enrichment_types);
    choose_conditions(step);
    if (family == Family::interval) choose_bounds(step);
    if (family == Family::asof) choose_asof(step);
    return step;
  }

  void choose_conditions(Step& step) {
    step.tests_left = one_in(5);
    step.tests_right = one_in(5);
    if (one_in(3)) step.pair_test = PairTest::values;
    if ((step.family == Family::keyed || step.family == Family::window) && one_in(6)) {
      step.pair_test = PairTest::time_order;
    }
    if (large_) return;
    if (one_in(8)) step.key_test = KeyTest::not_distinct;
    if ((is_two_sided(step.family) || step.family == Family::asof) && !subject_.one_to_one && one_in(10)) {
      step.key_test = KeyTest::none;
      if (!judges_each_row(step.family)) step.pair_test = PairTest::values;
    }
  }

  void choose_limits(Step& step) {
    const Number room = large_ ? keys_ / 2 : 4;
    step.max_capacity = sometimes(4, 1 + below(room));
    step.one_to_one = subject_.one_to_one;
    if (!step.one_to_one) return;
    step.on_duplicate = pick<std::string_view>({"drop", "unmatched", "dead_letter"});
    step.max_matched_keys = sometimes(3, 1 + below(std::min<Number>(room, 1000)));
  }

  void choose_bounds(Step& step) {
    step.lower = {pick<Number>({0, -1, -1, 1}) * below(span_), one_in(3)};
    step.upper.open = one_in(3);
    step.upper.gap = step.lower.gap + below(span_) + Number{step.lower.open} + Number{step.upper.open};
    if (one_in(4)) step.on_late = "match";
  }

  Windows windows() {
    Windows windows;
    windows.slide = windows.size = 1 + below(span_);
    if (one_in(2)) windows.slide = std::max(1 + below(windows.size), large_ ? windows.size / 3 : 1);
    if (!large_ && !subject_.then && one_in(8)) {
      // More windows for a row than a word has bits.
      windows.slide = 1 + below(2);
      windows.size = (windows.slide * 63) + below(80);
    }
    if (one_in(3)) windows.offset = below(2 * windows.size);
    return windows;
  }

  void choose_asof(Step& step) {
    step.direction = pick({Direction::back, Direction::back, Direction::ahead, Direction::nearest});
    step.strict = one_in(3) && step.direction != Direction::nearest;
    step.shift = sometimes(5, below(2 * span_) - span_).value_or(0);
    step.tolerance = sometimes(2, below(span_) + Number{step.strict});
    step.waits_for_watermark = one_in(2);
    // While left rows wait, which versions a later one still finds is not fixed.
    if (!step.waits_for_watermark) step.keep_versions = sometimes(3, 1 + below(3));
  }

  void choose_aggregates(Step& step) {
    if (step.family == Family::aggregate) {
      step.length = 1 + below(span_);
      step.slice = sometimes(3, 1 + below(step.length));
      step.single_sided = one_in(3);
      step.waits_for_watermark = one_in(2);
    } else if (!large_ && one_in(6)) {
      step.key_test = KeyTest::none;
    }
    for (Number count = 1 + below(5); count > 0; --count) {
      Aggregate& aggregate = step.aggregates.emplace_back();
      aggregate.function = pick(functions, functions.size() - (subject_.then ? ordered_functions : 0));
      aggregate.side = below(std::ssize(step.inputs));
      if (step.family == Family::aggregate) aggregate.length = sometimes(3, 1 + below(step.length));
    }
  }

  void choose_inputs() {
    const Step& step = scenario_.step;
    const std::size_t count =
        step.inputs.back() + 1 + (subject_.then && subject_.then != Family::group ? 1 : 0);
    // None, all or some of the inputs are scripted.
    const Number scripted = pick<Number>({0, 0, 0b111, 0b111, 0b001, 0b010});
    for (std::size_t number = 0; number < count; ++number) {
      Input& input = scenario_.inputs.emplace_back();
      input.scripted = ((scripted >> number) & 1) != 0;
      // Without a WATERMARK, the time of a scripted branch would be that of its INSERT.
      if (!one_in(5) || (input.scripted && step.family == Family::aggregate)) {
        input.delay = pick<Number>({0, 1, span_ / 2, span_});
      }
      input.filtered = one_in(8);
      if (input.scripted) continue;
      input.partitions = pick<std::size_t>({1, 1, 2, 3});
      if (input.delay) input.max_jump = sometimes(4, 1 + below(2 * span_));
    }
    choose_primary_key();
  }

  void choose_primary_key() {
    const Step& step = scenario_.step;
    // Under these a primary key changes nothing.
    const bool stays_keyed = step.family == Family::keyed && (step.type.unmatched_right || step.one_to_one);
    const bool is_enrichment = !is_two_sided(step.family) && step.aggregates.empty();
    if (step.family != Family::current && !((stays_keyed || is_enrichment) && one_in(2))) return;
    Input& right = scenario_.inputs[step.inputs[1]];
    right.has_primary_key = true;
    right.filtered = false;
    may_change_ = is_enrichment && step.inputs[1] != step.inputs[0];
  }

  /// Which row wins a cap or a tie over another join's output is not fixed, so the second step has neither.
  void choose_chain(Family family) {
    Chain chain{.step = step(family, {first_results})};
    if (family != Family::group) chain.step.inputs.push_back(scenario_.inputs.size() - 1);
    if (is_two_sided(family) && one_in(3)) std::swap(chain.step.inputs[0], chain.step.inputs[1]);
    if (family == Family::asof) chain.step.waits_for_watermark = true;
    chain.step.keep_versions.reset();
    chain.carried_side = below(2);

    // A row can be late for one kind of step and in time for another; and for a live row, lateness depends on
    // how far the first join holds its watermark back. Elsewhere a late row stays late.
    const bool has_live_rows = std::ranges::any_of(scenario_.inputs, &Input::scripted);
    punctual_ = !judges_each_row(subject_.family) || !judges_each_row(family) || has_live_rows ||
                chain.carried_side == 1 || scenario_.step.on_late == "match" || chain.step.on_late == "match";
    scenario_.chain = std::move(chain);
  }

  void make_rows() {
    const Number count = std::ssize(draws_.rows);
    // Live rows go one at a time, so a large input has few.
    const Number stored = count - (count * pick<Number>({4, 3, 2, 0}) / (large_ ? 32 : 4));
    const Number disorder = pick<Number>({0, 2, span_, 2 * span_});
    // How far each input runs ahead of the one before it.
    const Number skew = pick<Number>({0, 0, span_, -span_});
    Number clock = pick<Number>({0, -2 * span_, 1'700'000'000});
    for (const auto& [input, partition, key, advance, lag, value, primary_key, oddity] : draws_.rows) {
      Row row{.id = std::ssize(scenario_.rows) + 1, .input = input % scenario_.inputs.size()};
      const Input& declared = scenario_.inputs[row.input];
      row.partition = partition % declared.partitions;
      row.live = declared.scripted && row.id > stored;
      clock += rarely(advance / 4, large_ ? 4000 : 12) ? 2 * span_ : advance % 3;

      const Number furthest = punctual_ ? std::min(disorder, declared.delay.value_or(disorder)) : disorder;
      row.time = clock + (skew * static_cast<Number>(row.input)) - (lag % (furthest + 1));
      row.key = key % keys_;
      if (!rarely(value / 10, 8)) row.value = (value % 10) - (value % 10 > 6 ? 10 : 0);
      row.primary_key = subject_.family == Family::asof ? *row.key : primary_key % (2 * keys_);
      row.note = std::string(row.id % 3 == 0 ? row.id % 40 : 0, '.') + std::to_string(row.id % 1000);
      add_oddity(row, declared, oddity);
      scenario_.rows.push_back(std::move(row));
    }
  }

  void add_oddity(Row& row, const Input& input, Number draw) const {
    const bool changes = may_change_ && input.has_primary_key;
    const Number kind = draw % 24;
    if (kind == 23 || kind == 22) row.key.reset();
    if (kind == 21) row.time.reset();
    if (kind == 20 && !punctual_ && (!large_ || rarely(draw / 24, 500))) *row.time += 5 * span_;
    if (kind == 19 && changes && !input.scripted && subject_.family == Family::current) {
      row.primary_key.reset();
      row.time.reset();
    }
    if (kind >= (large_ ? 19 : 16) && kind <= 19 && changes && input.scripted) {
      row = {.id = row.id,
             .input = row.input,
             .live = row.live,
             .deletes = true,
             .primary_key = row.primary_key};
    }
  }

  const Subject& subject_;
  const Draws& draws_;
  std::size_t next_choice_ = 0;
  bool large_;
  Number keys_ = 1;
  /// The order of size of bounds, windows, delays and disorder.
  Number span_ = 1;
  /// Whether the input with a primary key may have deletes and bad rows.
  bool may_change_ = false;
  /// Whether every row is within its input's delay.
  bool punctual_ = false;
  Scenario scenario_;
};

}  // namespace

Scenario generate(const Subject& subject, const Draws& draws) { return Generator(subject, draws).generate(); }

Draws large_draws(std::string_view seed, std::size_t least_rows) {
  std::seed_seq sequence(seed.begin(), seed.end());
  std::mt19937 random(sequence);
  const auto draw = [&random] { return static_cast<std::uint16_t>(random()); };
  Draws draws{.choices = std::vector<std::uint16_t>(Draws::choice_count)};
  std::ranges::generate(draws.choices, draw);
  draws.rows.resize(least_rows + (random() % least_rows));
  for (RowDraws& row : draws.rows) std::ranges::generate(row, draw);
  return draws;
}

}  // namespace tenon::property
