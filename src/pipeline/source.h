#pragma once

#include <memory>
#include <optional>

#include "pipeline/event_clock.h"
#include "pipeline/inbox.h"
#include "pipeline/pump.h"

namespace tenon::detail {

/// Gives its stored items when the runner asks for them, and then its live ones as they have arrived. They
/// come from a range in memory, or through an inbox.
class Source final : public Node {
 public:
  enum class Stored : std::uint8_t { ready, awaited, exhausted };

  Source(Graph& its_graph, SourceSpec spec, std::unique_ptr<Elements> elements);
  /// With no generator, its items are pushed.
  Source(Graph& its_graph, SourceSpec spec, std::unique_ptr<Generator> generator);

  const std::shared_ptr<Inbox>& inbox() const { return inbox_; }
  bool is_pushed() const { return inbox_ && !pump_; }

  void prepare() override;
  /// `by_item`: whether it is read item by item, in turn with others.
  void begin(bool by_item);
  /// Once it has been restored. It may start a thread.
  void start();

  /// Without a thread of its own, a generator is called here. Without the lock.
  void fill();
  /// With the lock.
  void look();
  /// After a look: drops what an earlier run has read. Returns whether there was any.
  bool pass_over() { return (items_to_pass_ > 0 || failures_to_pass_ > 0) && drop_replayed(); }

  bool has_stored_items() const { return has_stored_items_; }
  /// Once it has said `exhausted`, it has no stored items.
  Stored next_stored();
  /// The two return how many items they gave.
  std::size_t give_stored(std::size_t most);
  std::uint64_t items_given() const { return received; }
  Duration disorder() const { return spec_.options.disorder.value_or(Duration::zero()); }
  /// Unknown counts as most.
  std::size_t size_hint() const { return size_hint_; }

  /// The number of its next live arrival, which may be its end.
  std::optional<std::uint64_t> next_arrival() const;
  std::size_t give_live(std::size_t most, std::uint64_t before_arrival);

  void accept(std::size_t /*input*/, const Chunk& /*chunk*/) override {}
  void advance() override;
  Time deadline() const override { return clock_ ? clock_->deadline() : end_of_time; }
  void interrupt() noexcept override;
  void shut_down() noexcept override;
  void count(NodeReport& report) const override;

  Counters counters() const override;
  void describe(Traits& traits) const override;
  void save(ByteWriter& out) const override;
  void restore(Restoring& in) override;

  /// How far its last chunk moved the watermark by which it is read.
  Time stride = 0;

 private:
  Source(Graph& its_graph, SourceSpec spec);

  TimeOptions time_options() const;
  void give_from_inbox(std::size_t count, bool are_live);
  void give(Chunk chunk);
  /// Deals with what follows the items in the inbox.
  void take_event();
  bool has_event() const;
  void get_past_failure();
  bool replays() const;
  bool drop_replayed();
  Time time_of_arrival(std::size_t offset) const;

  SourceSpec spec_;
  std::unique_ptr<Elements> elements_;
  std::shared_ptr<Inbox> inbox_;
  std::optional<Pump> pump_;
  std::optional<EventClock> clock_;

  std::size_t size_hint_ = ~std::size_t{0};
  /// Of a range, or pushed before the start.
  std::size_t stored_left_ = 0;
  bool has_stored_items_ = true;
  bool has_ended_ = false;
  /// Of its generator, over all runs.
  std::uint64_t failures_ = 0;
  /// What it is still to give again, of what earlier runs have dealt with.
  std::uint64_t items_to_pass_ = 0;
  std::uint64_t failures_to_pass_ = 0;
  std::array<void*, chunk_items> items_;
  std::array<Time, chunk_items> times_;
};

}  // namespace tenon::detail
