#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "tenon/rules.h"
#include "tenon/time.h"

// Write these with designated initializers: later releases may add members.
namespace tenon {

/// As a `disorder`: the items may come in any order, and none is late.
inline constexpr Duration any_order = Duration::max();

struct TimeOptions {
  /// How far an item may be behind the latest one before it. The default is 5 minutes for an endless stream,
  /// and `any_order` for a finite one.
  std::optional<Duration> disorder{};
  /// After so long with no item, the stream stops holding time back for the others.
  std::optional<Duration> idle_timeout{};
  /// An item that is further ahead than this moves the watermark only if the next one is too.
  std::optional<Duration> max_jump{};
};

struct SourceOptions {
  /// These three are as in TimeOptions.
  std::optional<Duration> disorder{};
  std::optional<Duration> idle_timeout{};
  std::optional<Duration> max_jump{};
  /// Reads a generator as a range is read: in time order with the other finite sources that it meets, which
  /// wait for it. The answer is then the same in every run.
  bool finite = false;
  /// How many items may wait to be read, before a push or a generator has to wait too.
  std::size_t capacity = 4096;
  /// When a run resumes from a checkpoint: whether the source gives its items from the first again, so that
  /// the run must pass over those that it has read. If not, it goes on from `Pipeline::resume_position`. True
  /// for a range that can be read twice; any other source must say, if checkpoints are on.
  std::optional<bool> replays{};
};

enum class PushResult : std::uint8_t {
  accepted,
  full,
  closed,  ///< The source is closed, or the run is over.
};

enum class JoinType : std::uint8_t {
  inner,       ///< Pairs.
  left,        ///< Pairs, and the left items that never matched.
  right,       ///< Pairs, and the right items that never matched.
  full,        ///< Pairs, and the items of either side that never matched.
  left_anti,   ///< Only the left items that never matched.
  right_anti,  ///< Only the right items that never matched.
  full_anti,   ///< Only the items of either side that never matched.
  left_semi,   ///< Each left item once, at its first match, with no right item.
};

enum class Cardinality : std::uint8_t {
  many_to_many,
  one_to_one,  ///< A pair releases both items, and a further item of its key is a duplicate.
};

/// For keyed, interval and window joins.
struct JoinOptions {
  JoinType type = JoinType::inner;
  Cardinality cardinality = Cardinality::many_to_many;
  /// One to one only. The default is to drop.
  std::optional<OnDuplicate> on_duplicate{};
  /// One to one only: how many of the keys that matched last are remembered.
  std::optional<std::uint64_t> max_matched_keys{};
  /// How many items a side keeps. Further ones still pair with those of the other side.
  std::optional<std::uint64_t> max_capacity{};
  /// Interval and window joins only. The default is `unmatched`.
  std::optional<OnLate> on_late{};
};

/// The bounds of a right item's time less a left item's. Either may be negative.
struct Interval {
  Duration from{};
  Duration to{};
  bool excludes_from = false;
  bool excludes_to = false;
};

struct AsofOptions {
  /// `inner`, `left`, `left_anti` or `left_semi`.
  JoinType type = JoinType::inner;
  Direction direction = Direction::back;
  /// Passes over a right item whose time is the left item's own.
  bool strict = false;
  /// The greatest gap between the two.
  std::optional<Duration> tolerance{};
  /// How many of a key's newest right items are kept for live left items.
  std::optional<std::uint64_t> keep_versions{};
  /// The default is `caught_up` when it looks back, else `watermark`.
  std::optional<Wait> wait{};
  OnLate on_late = OnLate::unmatched;
};

/// For LATEST and ALL joins.
struct LatestOptions {
  /// `inner`, `left`, `left_anti` or `left_semi`.
  JoinType type = JoinType::inner;
};

struct AggregateJoinOptions {
  /// How far back from its own time an item's result looks.
  Duration within{};
  /// Keeps one accumulator for each key and slice in place of the items. Ranges then start where slices do.
  std::optional<Duration> slice{};
  Wait wait = Wait::caught_up;
  OnLate on_late = OnLate::unmatched;
};

struct AggregateOptions {
  /// A late item is in no window: `drop` or `fail`.
  OnLate on_late = OnLate::drop;
};

struct LookupOptions {
  /// `inner`, `left`, `left_anti` or `left_semi`.
  JoinType type = JoinType::left;
  /// How many questions may be open at once.
  std::size_t concurrency = 64;
  /// An attempt that has had no answer for so long is cancelled, and has failed.
  std::optional<Duration> timeout{};
  /// How many of the keys that were used last keep their answers, misses too. 0 is no cache.
  std::size_t cache_size = 0;
  /// How long an answer serves.
  std::optional<Duration> cache_ttl{};
};

struct BatchOptions {
  std::size_t size = 0;
  /// A batch goes when its first item has waited so long, full or not.
  std::optional<Duration> max_wait{};
};

enum class OnError : std::uint8_t { fail, skip, dead_letter };

/// What a node does when your code throws for an item, or a lookup fails.
struct ErrorPolicy {
  /// How often to try again.
  unsigned retries = 0;
  /// The pause before the first retry. It doubles for each further one.
  Duration backoff{};
  /// What happens once no retry is left.
  OnError then = OnError::fail;
};

}  // namespace tenon
