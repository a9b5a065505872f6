#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/time.h"

// What every kernel is given: words that stand for keys and rows, times, and how far each input has come.
namespace tenon::join {

/// Two keys are equal exactly when their words are. The front end numbers the keys that don't fit a word.
using Key = std::uint64_t;

/// The front end's name for a row, below 2^63. A kernel only stores it and gives it back.
using RowId = std::uint64_t;
inline constexpr RowId no_row = 0;

/// Which of `shards` equal ranges of the fixed key hash holds a key.
constexpr std::size_t shard_of(Key key, std::size_t shards) { return ((mix(key) >> 32) * shards) >> 32; }

enum RowFlag : std::uint8_t {
  null_key = 1,
  null_time = 2,
  fails_condition = 4,  ///< A condition of ON that names only the row's own side.
  deletes = 8,          ///< Not a row, but the removal of the one that it copies.
};

class KeyShards;

/// Rows of one input, in their order. An array that would say nothing is null.
struct Arrivals {
  std::size_t size = 0;
  const RowId* rows = nullptr;
  const Key* keys = nullptr;
  const Time* times = nullptr;
  /// A stamp at or below its row's time may be given as `start_of_time`.
  const Time* stamps = nullptr;
  const std::uint8_t* flags = nullptr;
  const Key* primary_keys = nullptr;
  /// For these keys and the kernel's `parts`, if the front end has worked it out beforehand.
  const KeyShards* key_shards = nullptr;

  Time time(std::size_t i) const { return times == nullptr ? 0 : times[i]; }
  /// A live row's stamp is the watermark at its arrival, and a stored row's is never below that.
  Time stamp(std::size_t i, Time watermark) const {
    return stamps == nullptr ? watermark : std::max(stamps[i], watermark);
  }
  std::uint8_t flag(std::size_t i) const { return flags == nullptr ? 0 : flags[i]; }

  /// Without `key_shards`, whose positions are those of the whole.
  Arrivals part(std::size_t first, std::size_t count) const {
    const auto from = [first](auto* array) { return array == nullptr ? array : array + first; };
    return {count, from(rows), from(keys), from(times), from(stamps), from(flags), from(primary_keys)};
  }
};

struct InputState {
  /// `end_of_time` when the input has ended, whether or not it has times.
  Time watermark = start_of_time;
  /// Whether it may give live rows, whose stamp is the join's watermark and not their input's.
  bool live = false;
  /// Whether it has nothing more to give at this moment. An input that has ended is caught up.
  bool caught_up = false;
  /// These two are only for a grace.
  bool has_given_live_rows = false;
  std::int64_t now_ns = 0;
  /// The run stops after this, so an answer must not wait its turn behind a row that has none.
  bool is_last = false;
  /// A checkpoint follows, so no work may be saved up.
  bool settles = false;
  /// A Frontier sets these: whether it has ever been caught up, and ever while all the others were.
  bool has_been_caught_up = false;
  bool has_been_live = false;

  bool ended() const { return watermark == end_of_time; }
};

/// How far the inputs of one join have come.
class Frontier {
 public:
  explicit Frontier(std::size_t inputs) : inputs_(inputs) {}

  void advance(std::span<const InputState> inputs) {
    watermark_ = end_of_time;
    const bool is_live = std::ranges::all_of(inputs, &InputState::caught_up);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      InputState& input = inputs_[i];
      const InputState before = std::exchange(input, inputs[i]);
      input.watermark = std::max(input.watermark, before.watermark);
      input.has_been_caught_up |= before.has_been_caught_up || input.caught_up;
      input.has_been_live |= before.has_been_live || is_live;
      watermark_ = std::min(watermark_, input.watermark);
    }
  }

  std::span<const InputState> inputs() const { return inputs_; }
  const InputState& operator[](std::size_t input) const { return inputs_[input]; }

  /// W: the least of the inputs' watermarks.
  Time watermark() const { return watermark_; }

  /// The least stamp that a row still to come on this input can have.
  Time floor(std::size_t input) const {
    return inputs_[input].live && !inputs_[input].ended() ? watermark_ : inputs_[input].watermark;
  }

  /// Whether someone may be waiting for results. While all inputs have a backlog, work can be saved up.
  bool is_urgent() const {
    return watermark_ == end_of_time || std::ranges::any_of(inputs_, [](const InputState& input) {
             return input.settles || (input.caught_up && !input.ended());
           });
  }

 private:
  std::vector<InputState> inputs_;
  Time watermark_ = start_of_time;
};

}  // namespace tenon::join
