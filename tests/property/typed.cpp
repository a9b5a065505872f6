#include "property/typed.h"

#include <algorithm>
#include <map>
#include <random>

#include "pipeline/memory_disk.h"
#include "tenon/pipeline.h"

template <>
struct tenon::Codec<tenon::property::Row> {
  using Row = property::Row;

  static void encode(Encoder& out, const Row& row) {
    out.write(row.id, row.input, row.key, row.time, row.value, row.note);
  }
  static Row decode(Decoder& in) {
    using property::Maybe;
    return {.id = in.read<property::Number>(),
            .input = in.read<std::size_t>(),
            .key = in.read<Maybe>(),
            .time = in.read<Maybe>(),
            .value = in.read<Maybe>(),
            .note = in.read<std::string>()};
  }
};

namespace tenon::property {
namespace {

using Rows = Stream<Row>;

bool is_two_sided(const Step& step) { return step.family <= Family::window; }

bool follows_arrival(const Step& step) {
  return step.one_to_one || step.max_capacity || step.on_late == "match";
}

void simplify(Step& step, KeyType key_type) {
  step.tests_left = step.tests_right = false;
  step.shift = 0;
  if (step.key_test == KeyTest::not_distinct) step.key_test = KeyTest::equal;
  if (step.aggregates.empty()) return;
  if (key_type != KeyType::integer) step.slice.reset();
  const std::vector<Aggregate> drawn = std::exchange(step.aggregates, {});
  for (std::size_t side = 0; side < step.inputs.size(); ++side) {
    for (const char* function : {"count_rows", "sum"})
      step.aggregates.push_back({function, side, drawn[side % drawn.size()].length});
  }
}

struct Tally {
  void add(const Row& row) {
    ++rows;
    if (row.value) sum = sum.value_or(0) + *row.value;
  }
  std::string result() const { return cell(rows) + ", " + cell(sum); }

  Number rows = 0;
  Maybe sum;
};

struct MergingTally : Tally {
  void merge(const MergingTally& later) {
    rows += later.rows;
    if (later.sum) sum = sum.value_or(0) + *later.sum;
  }
};

}  // namespace
}  // namespace tenon::property

template <std::derived_from<tenon::property::Tally> T>
struct tenon::Codec<T> : MemberCodec<T, &T::rows, &T::sum> {};

namespace tenon::property {
namespace {

/// A run of a job that has checkpoints. It counts its moves: the steps over stored rows, and the live rows.
struct Life {
  test::MemoryDisk& disk;
  std::size_t checkpoint_at = 0;
  std::size_t crash_at = 0;
  std::size_t moves = 0;
};

struct Crash {};

std::string key_cell(const Maybe& key) { return cell(key); }
std::string key_cell(const std::optional<std::string>& key) { return text_cell(key); }

tenon::JoinType type_of(const Step& step) {
  using enum tenon::JoinType;
  static const std::map<std::string_view, tenon::JoinType> types = {
      {"INNER", inner},         {"LEFT", left},           {"RIGHT", right},
      {"FULL", full},           {"LEFT ANTI", left_anti}, {"RIGHT ANTI", right_anti},
      {"FULL ANTI", full_anti}, {"LEFT SEMI", left_semi}};
  return types.at(step.type.words);
}

OnLate on_late_of(const Step& step) {
  if (step.on_late == "unmatched") return OnLate::unmatched;
  if (step.on_late == "match") return OnLate::match;
  return step.on_late == "drop" ? OnLate::drop : OnLate::fail;
}

JoinOptions options_of(const Step& step) {
  JoinOptions options{.type = type_of(step), .max_capacity = step.max_capacity};
  if (step.family != Family::keyed) options.on_late = on_late_of(step);
  if (!step.one_to_one) return options;
  options.cardinality = Cardinality::one_to_one;
  options.max_matched_keys = step.max_matched_keys;
  if (step.on_duplicate != "drop")
    options.on_duplicate =
        step.on_duplicate == "unmatched" ? OnDuplicate::unmatched : OnDuplicate::dead_letter;
  return options;
}

class TypedRun {
 public:
  /// The answer has what earlier lives have given.
  TypedRun(const Scenario& scenario, Answer& answer, Life* life = nullptr)
      : scenario_(scenario), key_type_(scenario.encoding.key_type), answer_(answer), life_(life) {}

  void complete_answer() {
    if (life_ != nullptr) {
      life_->disk.take_checkpoints_of(pipeline_);
      test::cut_back_on_resume(pipeline_, "rows", answer_.rows);
      test::cut_back_on_resume(pipeline_, "dead letters", answer_.dead_letters);
      detail::graph_of(pipeline_).context.step_items = 1;
    }
    pipeline_.on_warning({});
    pipeline_.on_dead_letter([this](const DeadLetter& letter) { note(letter); });
    for (std::size_t input = 0; input < scenario_.inputs.size(); ++input) add_input(input);
    if (scenario_.chain) {
      streams_.emplace(first_results, join(scenario_.step).map([](const Row* left, const Row* right) {
        Row result = *left;
        result.id = (left->id * id_base) + (right == nullptr ? 0 : right->id);
        result.input = first_results;
        return result;
      }));
    }
    last_step(scenario_.chain ? scenario_.chain->step : scenario_.step).sink([this](std::string&& line) {
      answer_.rows.push_back(std::move(line));
    });
    try {
      count(run());
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      answer_.failure = error.what();
    }
  }

 private:
  Duration span(Number units) const { return Duration(units * scenario_.encoding.unit_ns); }
  std::optional<Duration> span(Maybe units) const {
    return units ? std::optional(span(*units)) : std::nullopt;
  }
  std::string time_cell(Timestamp time) const { return cell(time.time_since_epoch() / span(1)); }
  tenon::Windows windows_of(const Step& step) const {
    return sliding(span(step.windows.size), span(step.windows.slide), span(step.windows.offset));
  }

  void add_input(std::size_t number) {
    const Input& input = scenario_.inputs[number];
    std::optional<Rows> all;
    for (std::size_t partition = 0; partition < input.partitions; ++partition) {
      const Rows rows = add_partition(number, partition);
      all = all ? all->merge(rows) : rows;
    }
    if (input.filtered) all = all->filter([](const Row& row) { return row.value != filtered_value; });
    streams_.emplace(number, *all);
  }

  Rows add_partition(std::size_t number, std::size_t partition) {
    const Input& input = scenario_.inputs[number];
    const std::string name = input_name(number) + std::to_string(partition);
    const auto time_of = [this](const Row& row) { return span(row.time); };
    SourceOptions options{.disorder = span(input.delay).value_or(any_order),
                          .max_jump = span(input.max_jump)};
    std::vector<Row> stored;
    for (const Row& row : scenario_.rows) {
      if (row.input == number && row.partition == partition && !row.live) stored.push_back(row);
    }
    if (input.scripted) {
      options.capacity = scenario_.rows.size() + 1;
      options.replays = false;
      read_before_[number] = life_ != nullptr ? pipeline_.resume_position(name) : 0;
      const PushSource<Row> source = pipeline_.push_source<Row>(name, time_of, options);
      for (const Row& row : stored) {
        if (!was_read_before(row)) source.pusher.push(row);
      }
      pushers_.emplace(number, source.pusher);
      return source.stream;
    }
    if (scenario_.execution.threads == 1) return pipeline_.source(name, std::move(stored), time_of, options);
    options.finite = true;
    options.replays = true;
    options.capacity = scenario_.execution.block_rows;
    const auto generate = [stored, next = std::size_t{0}]() mutable {
      return next < stored.size() ? std::optional(stored[next++]) : std::nullopt;
    };
    return pipeline_.source(name, generate, time_of, options);
  }

  /// Gives the function a way to key a stream, with keys of the scenario's type.
  template <class Use>
  auto with_keys(const Step& step, Use use) {
    const auto integer = [type = key_type_](const Row& row) { return integer_part(type, row.key); };
    const auto text = [type = key_type_](const Row& row) { return text_part(type, row.key); };
    const auto side = [&](std::size_t number) { return streams_.at(step.inputs[number]); };
    if (step.key_test == KeyTest::none) return use([&](std::size_t number) { return side(number).key_by(); });
    if (key_type_ == KeyType::integer)
      return use([&](std::size_t number) { return side(number).key_by(integer); });
    if (key_type_ == KeyType::composite)
      return use([&](std::size_t number) { return side(number).key_by(integer, text); });
    return use([&](std::size_t number) { return side(number).key_by(text); });
  }

  Joined<Row, Row> join(const Step& step) {
    const Joined<Row, Row> joined = with_keys(step, [&](auto keyed) {
      const auto left = keyed(0);
      const auto right = keyed(1);
      switch (step.family) {
        case Family::keyed: return left.join(right, options_of(step));
        case Family::interval:
          return left.interval_join(
              right, {span(step.lower.gap), span(step.upper.gap), step.lower.open, step.upper.open},
              options_of(step));
        case Family::window: return left.window_join(right, windows_of(step), options_of(step));
        case Family::latest: return left.latest_join(right, {type_of(step)});
        case Family::all: return left.all_join(right, {type_of(step)});
        default:
          return left.asof_join(right,
                                {type_of(step), static_cast<tenon::Direction>(step.direction), step.strict,
                                 span(step.tolerance), step.keep_versions, wait_of(step), on_late_of(step)});
      }
    });
    if (step.pair_test == PairTest::none) return joined;
    return joined.on([test = step.pair_test](const Row& left, const Row& right) {
      if (test == PairTest::time_order) return left.time && right.time && *left.time <= *right.time;
      return left.value && right.value && (*left.value + *right.value) % 3 != 0;
    });
  }

  static Wait wait_of(const Step& step) {
    return step.waits_for_watermark ? Wait::watermark : Wait::caught_up;
  }

  std::string side_cells(const Row* row, const Window* window) const {
    std::string cells = "NULL, NULL, NULL, NULL";
    if (row != nullptr)
      cells = joined({cell(row->id), cell(row->time), cell(row->value), text_cell(row->note)});
    if (window == nullptr) return cells;
    if (row == nullptr || *window == Window()) return cells + ", NULL, NULL";
    return joined({cells, time_cell(window->start), time_cell(window->end)});
  }

  Stream<std::string> last_step(const Step& step) {
    if (!step.aggregates.empty()) {
      const auto integer = [](const Row& row) { return integer_part(KeyType::integer, row.key); };
      const auto text = [type = key_type_](const Row& row) { return text_part(type, row.key); };
      return key_type_ == KeyType::integer ? aggregate(step, integer, MergingTally())
                                           : aggregate(step, text, Tally());
    }
    if (step.family == Family::window) {
      return join(step).map([this](const Row* left, const Row* right, const Window& window) {
        return side_cells(left, &window) + ", " + side_cells(right, &window);
      });
    }
    return join(step).map([this](const Row* left, const Row* right) {
      return side_cells(left, nullptr) + ", " + side_cells(right, nullptr);
    });
  }

  template <class KeyOf, class A>
  Stream<std::string> aggregate(const Step& step, KeyOf key_of, A empty) {
    const auto keyed = [&](std::size_t side) { return streams_.at(step.inputs[side]).key_by(key_of); };
    if (step.family == Family::group) {
      return keyed(0).aggregate(windows_of(step), empty).map([this](const auto& group) {
        return joined(
            {time_cell(group.window.start), time_cell(group.window.end), key_cell(group.key), group.value});
      });
    }
    const auto branch = [&](std::size_t side) {
      return keyed(side).branch(empty, span(step.aggregates[2 * side].length));
    };
    const auto line = [this](const auto& result, const std::string& id) {
      std::string text = joined({text_cell(side_name(result.branch)),
                                 result.time ? time_cell(*result.time) : "NULL", key_cell(result.key)});
      text += id;
      std::apply([&](const auto&... values) { ((text += ", " + values), ...); }, result.values);
      return text;
    };
    const auto join_all = [&](const auto&... branches) {
      const AggregateJoinOptions options{span(step.length), span(step.slice), wait_of(step),
                                         on_late_of(step)};
      if (!step.single_sided)
        return aggregate_join(options, branches...).map([line](const auto& result) {
          return line(result, "");
        });
      return left_aggregate_join(options, branches...).map([line](const auto& result) {
        return line(result.second, ", " + cell(result.first.id));
      });
    };
    return step.inputs.size() == 2 ? join_all(branch(0), branch(1))
                                   : join_all(branch(0), branch(1), branch(2));
  }

  // Live rows are read one by one, or all at once where that can't change the answer.
  Report run() {
    if (std::ranges::none_of(scenario_.rows, &Row::live)) {
      pushers_.clear();
      if (scenario_.execution.threads == 4 && life_ == nullptr) return pipeline_.run();
    }
    const Step& step = scenario_.step;
    const bool waits = step.family == Family::asof || step.family == Family::aggregate;
    const bool in_bulk = scenario_.execution.block_rows > 3 && (!waits || step.waits_for_watermark);
    Driver driver(pipeline_);
    while (driver.step()) count_move(driver);
    for (const Row& row : scenario_.rows) {
      if (!row.live || was_read_before(row)) continue;
      pushers_.at(row.input).push(row);
      if (!in_bulk) driver.drain();
      count_move(driver);
    }
    return driver.finish();
  }

  bool was_read_before(const Row& row) {
    std::uint64_t& rows = read_before_.at(row.input);
    if (rows == 0) return false;
    --rows;
    return true;
  }

  void count_move(Driver& driver) {
    if (life_ == nullptr) return;
    ++life_->moves;
    if (life_->moves == life_->checkpoint_at || life_->moves + 1 == life_->checkpoint_at) driver.checkpoint();
    if (life_->moves == life_->crash_at) throw Crash();
  }

  void note(const DeadLetter& letter) {
    const Row& row = *letter.item<Row>();
    const bool is_result = row.input == first_results;
    answer_.dead_letters.push_back(dead_letter_line(
        letter.reason == DeadLetter::Reason::late ? "late" : "duplicate",
        input_name(is_result ? scenario_.step.inputs[0] : row.input), is_result ? row.id / id_base : row.id));
  }

  void count(const Report& report) {
    if (!report.is_complete) answer_.failure = "the run did not come to its end";
    std::map<std::string, std::uint64_t> read;
    for (const NodeReport& node : report.nodes) {
      if (node.kind == "source") read[node.name.substr(0, 1)] += node.received;
      if (node.kind == "aggregation") {
        const Counts& counts = node.sides[0];
        answer_.ledger.push_back(group_line(counts.rows, counts.late, counts.unmatched, node.emitted));
      } else if (!node.sides.empty()) {
        const std::string kind = node.kind == "join" ? "keyed" : node.kind.substr(0, node.kind.find(' '));
        answer_.ledger.push_back(join_line(kind, node.emitted, node.sides));
      }
    }
    for (const auto& [name, rows] : read) answer_.ledger.push_back(input_line(name, rows, 0));
  }

  const Scenario& scenario_;
  KeyType key_type_;
  Pipeline pipeline_;
  std::map<std::size_t, Rows> streams_;
  std::map<std::size_t, Pusher<Row>> pushers_;
  std::map<std::size_t, std::uint64_t> read_before_;
  Answer& answer_;
  Life* life_;
};

std::size_t count_moves(const Scenario& scenario) {
  test::MemoryDisk disk;
  Life life{disk};
  Answer answer;
  TypedRun(scenario, answer, &life).complete_answer();
  return life.moves;
}

}  // namespace

Scenario for_typed_library(Scenario scenario) {
  Step& last = scenario.chain ? scenario.chain->step : scenario.step;
  if (!last.aggregates.empty()) {
    if (scenario.encoding.key_type == KeyType::composite) scenario.encoding.key_type = KeyType::long_string;
    last.key_test = KeyTest::equal;
  }
  simplify(scenario.step, scenario.encoding.key_type);
  if (scenario.chain) {
    simplify(last, scenario.encoding.key_type);
    scenario.chain->carried_side = 0;
    if (scenario.step.type.unmatched_right) scenario.step.type = {};
  }
  std::erase_if(scenario.rows, [](const Row& row) { return row.deletes; });
  for (Input& input : scenario.inputs) input.has_primary_key = false;

  // Merged streams take turns, and the files of one input don't.
  if (is_two_sided(scenario.step) && !follows_arrival(scenario.step) && !scenario.chain) return scenario;
  for (Input& input : scenario.inputs) input.partitions = 1;
  for (Row& row : scenario.rows) row.partition = 0;
  return scenario;
}

Answer typed_answer(const Scenario& scenario) {
  Answer answer;
  TypedRun(scenario, answer).complete_answer();
  return answer;
}

Answer resumed_typed_answer(const Scenario& scenario, unsigned seed) {
  constexpr int most_crashes = 3;
  std::minstd_rand random(seed);
  std::size_t moves_left = count_moves(scenario);
  test::MemoryDisk disk;
  Answer answer;
  for (int crashes = 0;; ++crashes) {
    Life life{disk};
    if (crashes < most_crashes && moves_left > 0) {
      life.checkpoint_at = 1 + (random() % ((moves_left + 1) / 2));
      life.crash_at = std::min(moves_left, life.checkpoint_at + (random() % 3));
      moves_left -= life.checkpoint_at;
    }
    try {
      TypedRun(scenario, answer, &life).complete_answer();
      return answer;
    } catch (const Crash&) {
      continue;
    }
  }
}

}  // namespace tenon::property
