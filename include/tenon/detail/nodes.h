#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "tenon/detail/keys.h"
#include "tenon/options.h"

// What the templates ask of the compiled engine. A node belongs to the graph of its inputs.
namespace tenon::detail {

void set_name(Node& node, std::string name);
void set_policy(Node& node, const ErrorPolicy& policy);

// Sources

struct SourceSpec {
  std::string name;
  const ItemType* type = nullptr;
  /// Null if the items have no time.
  FunctionPtr time;
  /// They have a member `timestamp`, but it is not a std::chrono time.
  bool has_other_timestamp = false;
  SourceOptions options;
};

/// Items that stand in memory already.
class Elements {
 public:
  virtual ~Elements() = default;

  /// When the run starts. Returns how many there are.
  virtual std::size_t open() = 0;
  /// Writes the addresses of the next ones, of which there are at least so many.
  virtual void next(void** items, std::size_t count) = 0;

  bool are_owned = false;
};

class Generator {
 public:
  virtual ~Generator() = default;

  /// Constructs the next item, or returns false at the end. If it throws, the next call tries the same item.
  virtual bool next(void* item, const std::stop_token& stop) = 0;
  /// Gives up the item for which it threw.
  virtual void skip() {}

  /// Whether it ends, and never waits.
  bool is_stored = false;
  /// Whether it is a range that can be read twice.
  bool replays = false;
};

/// The end of a source that items are pushed into. To destroy it is to close it.
class Inlet {
 public:
  virtual ~Inlet() = default;

  /// Moves from the item only if it is accepted.
  virtual PushResult push(void* item, bool may_wait) = 0;
  virtual void close() = 0;
};

Node& add_source(Graph& graph, SourceSpec spec, std::unique_ptr<Elements> elements);
Node& add_source(Graph& graph, SourceSpec spec, std::unique_ptr<Generator> generator);
Node& add_source(Graph& graph, SourceSpec spec, std::shared_ptr<Inlet>& inlet);

// Steps on one item at a time

/// Gets the items that one item is turned into.
class Collector {
 public:
  /// Before each attempt at an item.
  virtual void begin() = 0;
  /// Moves from it.
  virtual void add(void* item) = 0;

 protected:
  ~Collector() = default;
};

/// A function that returns nothing, and gives what it makes to the collector, which its node sets.
struct Expansion {
  FunctionPtr function;
  const ItemType* element = nullptr;
  std::shared_ptr<Collector*> collector;
};

Node& add_map(Node& input, const FunctionPtr& function);
Node& add_filter(Node& input, FunctionPtr test);
Node& add_flat_map(Node& input, const Expansion& expansion, const char* kind);
Node& add_sink(Node& input, FunctionPtr function);
Node& add_merge(const std::vector<Node*>& inputs);
Node& add_timing(Node& input, FunctionPtr time, const TimeOptions& options);

struct BatchType {
  const ItemType* type = nullptr;
  /// Constructs a batch by moving the items.
  void (*gather)(Items items, std::size_t count, void* batch) = nullptr;
  /// Of the items.
  const ItemCodec* codec = nullptr;
};

Node& add_batcher(Node& input, BatchType batch, const BatchOptions& options);

// Joins

struct KeyedInput {
  Node* node = nullptr;
  KeyFunction key;
  /// Of the items.
  const ItemCodec* codec = nullptr;
};

Node& add_join(const KeyedInput& left, const KeyedInput& right, const JoinOptions& options);
Node& add_join(const KeyedInput& left, const KeyedInput& right, const Interval& interval,
               const JoinOptions& options);
Node& add_join(const KeyedInput& left, const KeyedInput& right, const Windows& windows,
               const JoinOptions& options);
Node& add_join(const KeyedInput& left, const KeyedInput& right, const AsofOptions& options);
Node& add_join(const KeyedInput& left, const KeyedInput& right, const LatestOptions& options,
               bool pairs_with_all);
/// A test of a Pair.
void add_condition(Node& node, FunctionPtr test);

// Aggregates

/// The operations of a user's accumulator.
class Accumulation {
 public:
  virtual ~Accumulation() = default;

  virtual void make_empty(void* accumulator) = 0;
  virtual void add(void* accumulator, const void* item) = 0;
  virtual void merge(void* accumulator, const void* later) = 0;

  const ItemType* type = nullptr;
  const ItemCodec* codec = nullptr;
  bool can_merge = false;
};

struct AggregatedInput {
  KeyedInput input;
  std::shared_ptr<Accumulation> accumulation;
  std::optional<Duration> within;
};

/// What a result is made from. The accumulators, one for each input, may be moved from.
struct Totals {
  const void* key = nullptr;
  Items accumulators = nullptr;
  Window window;
  /// Of the item that an aggregate join answers.
  std::optional<Timestamp> time;
  std::size_t branch = 0;
  const void* item = nullptr;
};

Node& add_aggregation(const AggregatedInput& input, const Windows& windows, const AggregateOptions& options,
                      const FunctionPtr& finish);
Node& add_aggregate_join(const std::vector<AggregatedInput>& branches, const AggregateJoinOptions& options,
                         bool is_single_sided, const FunctionPtr& finish);

// Lookups

/// Where the answers of one lookup node go. Any thread may use it, even after the run.
class ReplyBox {
 public:
  /// One attempt at one question.
  struct Ticket {
    std::uint32_t question = 0;
    std::uint64_t attempt = 0;
  };

  virtual ~ReplyBox() = default;

  /// Moves from the value. With neither a value nor an error it is a miss.
  virtual void answer(Ticket ticket, void* value, std::exception_ptr error) = 0;
  virtual void abandon(Ticket ticket) noexcept = 0;
  virtual std::stop_token stop_token(Ticket ticket) = 0;
};

class Asker {
 public:
  struct Answer {
    bool comes_later = false;
    /// Null for a miss. It is the room that was given, or lasts as long as the run.
    const void* value = nullptr;
  };

  virtual ~Asker() = default;

  virtual Answer ask(const void* item, void* room, const std::shared_ptr<ReplyBox>& box,
                     ReplyBox::Ticket ticket) = 0;

  const ItemType* value_type = nullptr;
};

Node& add_lookup(const KeyedInput& input, std::unique_ptr<Asker> asker, const LookupOptions& options);

}  // namespace tenon::detail
