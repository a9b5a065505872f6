#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A query and its rows as plain data, which both the engine and the reference can answer. Keys are numbers
// and times are counts of a unit; the Encoding says what the engine sees in their place.
namespace tenon::property {

using Number = std::int64_t;
using Maybe = std::optional<Number>;

struct Row {
  /// Rises along each partition.
  Number id = 0;
  std::size_t input = 0;
  std::size_t partition = 0;
  bool live = false;
  /// A DELETE of `primary_key`, with no other value.
  bool deletes = false;
  Maybe key;
  Maybe time;
  Maybe value;
  Maybe primary_key;
  std::string note;
};

struct Input {
  /// Whether its rows are the script's INSERTs, and not files. Only these can be live.
  bool scripted = false;
  std::size_t partitions = 1;
  /// Of its WATERMARK, if it has one.
  Maybe delay;
  Maybe max_jump;
  bool has_primary_key = false;
  /// Whether the query reads it through a view that drops `filtered_value`.
  bool filtered = false;
};

inline constexpr Number filtered_value = 2;

inline std::string input_name(std::size_t input) { return {static_cast<char>('a' + input)}; }
inline std::string side_name(std::size_t side) { return {"lrs"[side]}; }

/// `current` is a plain JOIN whose right side has a primary key; `group` is a windowed GROUP BY.
enum class Family : std::uint8_t { keyed, interval, window, asof, latest, all, current, aggregate, group };

struct JoinType {
  std::string_view words = "INNER";
  bool pairs = true;
  bool unmatched_left = false;
  bool unmatched_right = false;
  bool semi = false;
};

enum class KeyTest : std::uint8_t { equal, not_distinct, none };
/// `values` is `(l.v + r.v) % 3 <> 0`, and `time_order` is `l.ts <= r.ts`.
enum class PairTest : std::uint8_t { none, values, time_order };
enum class Direction : std::uint8_t { back, ahead, nearest };

/// Of `right.time - left.time`.
struct Bound {
  Number gap = 0;
  bool open = false;
};

struct Windows {
  Number size = 1;
  Number slide = 1;
  Number offset = 0;
};

struct Aggregate {
  /// An aggregate's name in SQL, or one of the forms that script.cpp lists.
  std::string_view function;
  std::size_t side = 0;
  Maybe length;
};

/// One join or GROUP BY. Options that are words hold them as SQL has them.
struct Step {
  Family family = Family::keyed;
  /// The input of each side or branch. One may stand twice.
  std::vector<std::size_t> inputs;
  JoinType type;

  KeyTest key_test = KeyTest::equal;
  PairTest pair_test = PairTest::none;
  /// `l.v <> 0` and `r.v <> 1`.
  bool tests_left = false;
  bool tests_right = false;
  std::string_view on_late = "unmatched";

  Maybe max_capacity;
  bool one_to_one = false;
  std::string_view on_duplicate = "drop";
  Maybe max_matched_keys;

  Bound lower;
  Bound upper;
  Windows windows;

  Direction direction = Direction::back;
  bool strict = false;
  /// Added to the left time.
  Number shift = 0;
  Maybe tolerance;
  Maybe keep_versions;
  bool waits_for_watermark = false;

  std::vector<Aggregate> aggregates;
  Number length = 0;
  Maybe slice;
  bool single_sided = false;
};

/// In a second step's `inputs`: the results of the first.
inline constexpr std::size_t first_results = 9;
/// The id of such a result is `left id * id_base + right id`, with 0 for a missing side.
inline constexpr Number id_base = 1'000'000;

struct Chain {
  Step step;
  /// The side of the first join whose key, time, value and note its results carry.
  std::size_t carried_side = 0;
};

enum class KeyType : std::uint8_t { integer, short_string, long_string, composite };

struct Encoding {
  KeyType key_type = KeyType::integer;
  /// Of the timestamps.
  int precision = 3;
  std::string_view unit = "s";
  Number unit_ns = 1'000'000'000;
};

/// How the engine runs. None of it may change the answer.
struct Execution {
  std::size_t threads = 1;
  std::size_t shards = 0;
  /// Each block of a file has from 1 to this many rows.
  std::size_t block_rows = 1;
  /// A file may come as a topic does: with its connection lost now and then, or live, and caught up now and
  /// then.
  enum class Delivery : std::uint8_t { file, backlog, live };
  Delivery delivery = Delivery::file;
};

struct Scenario {
  std::vector<Input> inputs;
  /// The stored rows, then the live ones in the order of their arrival.
  std::vector<Row> rows;
  Step step;
  std::optional<Chain> chain;
  Encoding encoding;
  Execution execution;
};

}  // namespace tenon::property
