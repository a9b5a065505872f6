// Watermarks, and the order in which rows are read.

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "property/reference_parts.h"

namespace tenon::property {
namespace {

class Partition {
 public:
  Partition(std::size_t input, const Input& declaration, bool stays_open)
      : input_(input), declaration_(declaration), stays_open_(stays_open) {}

  std::size_t input() const { return input_; }
  std::deque<const Row*>& stored() { return stored_; }

  Number watermark() const {
    if (stored_.empty() && !stays_open_) return plus_infinity;
    return declaration_.delay && greatest_ ? *greatest_ - *declaration_.delay : minus_infinity;
  }

  void note(Maybe time) {
    if (suspect_ && jumps(time)) greatest_ = suspect_;
    suspect_.reset();
    if (jumps(time)) {
      suspect_ = time;
    } else {
      greatest_ = std::max(greatest_, time);
    }
  }

 private:
  bool jumps(Maybe time) const {
    return declaration_.max_jump && greatest_ && time && *time > *greatest_ + *declaration_.max_jump;
  }

  std::size_t input_;
  Input declaration_;
  bool stays_open_;
  std::deque<const Row*> stored_;
  Maybe greatest_;
  /// The time of the last row, if it jumped.
  Maybe suspect_;
};

class Reader {
 public:
  Reader(const Scenario& scenario, const std::vector<std::size_t>& inputs, Number shift)
      : scenario_(scenario), sides_(inputs), shift_(shift) {
    // A stream of INSERTs ends with the script. One that has no live row is over before its query starts.
    const bool script_goes_on = std::ranges::any_of(scenario.rows, &Row::live);
    for (const std::size_t input : inputs) {
      const Input& declaration = scenario.inputs[input];
      for (std::size_t number = 0; number < declaration.partitions; ++number) {
        partitions_.try_emplace({input, number}, input, declaration, declaration.scripted && script_goes_on);
      }
    }
  }

  Arrivals read() {
    for (const Row& row : scenario_.rows) {
      if (Partition* partition = partition_of(row); partition != nullptr && !row.live) {
        partition->stored().push_back(&row);
      }
    }
    while (Partition* partition = next_partition()) {
      give(*partition, *partition->stored().front());
      partition->stored().pop_front();
    }
    for (const Row& row : scenario_.rows) {
      if (Partition* partition = partition_of(row); partition != nullptr && row.live) give(*partition, row);
    }
    return std::move(arrivals_);
  }

 private:
  Partition* partition_of(const Row& row) {
    const auto found = partitions_.find({row.input, row.partition});
    return found == partitions_.end() ? nullptr : &found->second;
  }

  /// The map's order settles the last two ties: the input named first, then its first partition.
  Partition* next_partition() {
    const auto rank = [this](const Partition& partition) {
      return std::tuple(partition.watermark(), given_[partition.input()]);
    };
    Partition* best = nullptr;
    for (auto& [name, partition] : partitions_) {
      if (!partition.stored().empty() && (best == nullptr || rank(partition) < rank(*best)))
        best = &partition;
    }
    return best;
  }

  Number join_watermark() const {
    Number least = plus_infinity;
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      for (const auto& [name, partition] : partitions_) {
        if (partition.input() != sides_[side]) continue;
        const Number watermark = partition.watermark();
        const bool is_finite = watermark != minus_infinity && watermark != plus_infinity;
        least = std::min(least, side == 1 && is_finite ? watermark - shift_ : watermark);
      }
    }
    return least;
  }

  void give(Partition& partition, const Row& row) {
    const bool filtered = scenario_.inputs[row.input].filtered && row.value == filtered_value;
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      if (sides_[side] != row.input || filtered) continue;
      arrivals_.push_back({.row = row,
                           .side = side,
                           .turn = turn_,
                           .own_watermark = partition.watermark(),
                           .join_watermark = join_watermark()});
    }
    partition.note(row.time);
    ++given_[row.input];
    ++turn_;
  }

  const Scenario& scenario_;
  std::vector<std::size_t> sides_;
  Number shift_;
  std::map<std::pair<std::size_t, std::size_t>, Partition> partitions_;
  std::map<std::size_t, std::size_t> given_;
  std::size_t turn_ = 0;
  Arrivals arrivals_;
};

}  // namespace

Arrivals read_in_order(const Scenario& scenario, const std::vector<std::size_t>& inputs, Number shift) {
  return Reader(scenario, inputs, shift).read();
}

}  // namespace tenon::property
