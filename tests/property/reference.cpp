#include "property/reference.h"

#include <algorithm>

#include "property/reference_parts.h"

namespace tenon::property {
namespace {

std::string_view kind_name(Family family) {
  switch (family) {
    case Family::keyed: return "keyed";
    case Family::interval: return "interval";
    case Family::window: return "window";
    case Family::asof: return "asof";
    case Family::all: return "all";
    case Family::aggregate: return "aggregate";
    default: return "latest";
  }
}

std::string side_cells(const Step& step, const Arrival* side, Maybe window_start) {
  std::vector<std::string> cells(4, "NULL");
  if (side != nullptr) {
    cells = {cell(side->row.id), cell(side->row.time), cell(side->row.value), text_cell(side->row.note)};
  }
  if (step.family == Family::window) {
    const bool has_window = side != nullptr && window_start;
    cells.push_back(has_window ? cell(window_start) : "NULL");
    cells.push_back(has_window ? cell(*window_start + step.windows.size) : "NULL");
  }
  return joined(cells);
}

class Reference {
 public:
  explicit Reference(const Scenario& scenario) : scenario_(scenario) {}

  Answer answer() {
    count_inputs();
    Arrivals arrivals = read_in_order(scenario_, scenario_.step.inputs, scenario_.step.shift);
    std::erase_if(arrivals, [this](const Arrival& arrival) { return is_bad(arrival.row); });
    if (scenario_.chain) {
      Arrivals passed_on = second_arrivals(*scenario_.chain, join(scenario_.step, arrivals));
      give(scenario_.chain->step, passed_on);
    } else {
      give(scenario_.step, arrivals);
    }
    return std::move(answer_);
  }

 private:
  bool is_bad(const Row& row) const {
    return scenario_.inputs[row.input].has_primary_key && !row.primary_key;
  }

  void count_inputs() {
    for (std::size_t input = 0; input < scenario_.inputs.size(); ++input) {
      std::uint64_t read = 0;
      std::uint64_t rejected = 0;
      for (const Row& row : scenario_.rows) {
        if (row.input != input || row.deletes) continue;
        ++read;
        if (!is_bad(row)) continue;
        ++rejected;
        set_aside("bad_row", row);
      }
      answer_.ledger.push_back(input_line(input_name(input), read, rejected));
    }
  }

  /// Runs the last step.
  void give(const Step& step, Arrivals& arrivals) {
    if (step.family == Family::group) {
      answer_.rows = group_in_windows(step, scenario_.encoding.key_type, arrivals);
      const auto untimed =
          std::ranges::count_if(arrivals, [](const Arrival& arrival) { return !arrival.row.time; });
      const std::uint64_t late = count_sides(step, arrivals).front().late;
      answer_.ledger.push_back(group_line(arrivals.size(), late, untimed, answer_.rows.size()));
    } else if (step.family == Family::aggregate) {
      answer_.rows = join_aggregates(step, scenario_.encoding.key_type, arrivals);
      answer_.ledger.push_back(
          join_line(kind_name(step.family), answer_.rows.size(), count_sides(step, arrivals)));
    } else {
      for (const auto& [left, right, window_start] : join(step, arrivals)) {
        answer_.rows.push_back(side_cells(step, left, window_start) + ", " +
                               side_cells(step, right, window_start));
      }
    }
  }

  Results join(const Step& step, Arrivals& arrivals) {
    Results results;
    switch (step.family) {
      case Family::keyed:
      case Family::interval: results = join_keyed_or_interval(step, arrivals); break;
      case Family::window: results = join_in_windows(step, arrivals); break;
      case Family::asof: results = join_asof(step, arrivals); break;
      default: results = join_latest(step, scenario_.inputs[step.inputs[1]].has_primary_key, arrivals);
    }
    answer_.ledger.push_back(join_line(kind_name(step.family), results.size(), count_sides(step, arrivals)));
    return results;
  }

  /// Counts each row once, and writes the dead letters.
  std::vector<join::Counts> count_sides(const Step& step, const Arrivals& arrivals) {
    std::vector<join::Counts> sides(step.inputs.size());
    for (const Arrival& arrival : arrivals) {
      if (arrival.row.deletes) continue;
      join::Counts& counts = sides[arrival.side];
      ++counts.rows;
      if (arrival.late) {
        ++counts.late;
        set_aside("late", arrival.row);
        if (step.on_late == "fail") answer_.failure = "late";
      } else if (arrival.duplicate) {
        ++counts.duplicate;
        if (step.on_duplicate == "dead_letter") set_aside("duplicate", arrival.row);
      } else {
        ++(arrival.matched ? counts.matched : counts.unmatched);
      }
    }
    return sides;
  }

  /// A result is late only if its left row is, and each join that finds it late writes that row.
  void set_aside(std::string_view reason, const Row& row) {
    const bool is_result = row.input == first_results;
    const std::string input = input_name(is_result ? scenario_.step.inputs[0] : row.input);
    answer_.dead_letters.push_back(dead_letter_line(reason, input, is_result ? row.id / id_base : row.id));
  }

  /// The second step is one whose answer does not depend on the order of its sides. The first holds its
  /// watermark back, so only the late rows that it passes on are late.
  Arrivals second_arrivals(const Chain& chain, const Results& results) const {
    Arrivals arrivals;
    for (std::size_t side = 0; side < chain.step.inputs.size(); ++side) {
      if (chain.step.inputs[side] == first_results) {
        for (const Result& result : results) arrivals.push_back(pass_on(result, chain.carried_side, side));
        continue;
      }
      for (Arrival& arrival : read_in_order(scenario_, {chain.step.inputs[side]})) {
        arrival.side = side;
        arrival.join_watermark = minus_infinity;
        arrivals.push_back(std::move(arrival));
      }
    }
    return arrivals;
  }

  static Arrival pass_on(const Result& result, std::size_t carried_side, std::size_t side) {
    Arrival arrival{.side = side};
    if (const Arrival* carried = carried_side == 0 ? result.left : result.right) {
      arrival.row = carried->row;
      if (carried->late) arrival.own_watermark = carried->stamp();
    }
    const auto id = [](const Arrival* part) { return part == nullptr ? 0 : part->row.id; };
    arrival.row.id = (id(result.left) * id_base) + id(result.right);
    arrival.row.input = first_results;
    arrival.row.live = false;
    return arrival;
  }

  const Scenario& scenario_;
  Answer answer_;
};

}  // namespace

Answer reference_answer(const Scenario& scenario) { return Reference(scenario).answer(); }

}  // namespace tenon::property
