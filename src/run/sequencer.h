#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "run/feed.h"
#include "run/quiet_inputs.h"

namespace tenon::run {

/// Settles the order of reading, and with it every row's stamp, before any join sees a row. It waits for the
/// block that comes next, however many others have arrived, so threads can't change what it gives. It never
/// waits for a partition that is caught up.
///
/// Most joins give one answer in any order, and get whole blocks in the order that keeps least in memory. The
/// sources of the others are merged row by row. While no partition has a backlog, it gives the script's live
/// rows, and then those that a program pushes.
class Sequencer {
 public:
  /// What one source gives in a step.
  struct Share {
    std::size_t vertex = 0;
    std::size_t row_count = 0;
    /// Null if it gives no rows.
    std::function<Batch()> rows;
    Progress progress;
  };

  /// One share for each source that had not ended before.
  using Step = std::vector<Share>;

  /// What a checkpoint has of the inputs, which outlives it; and whether to read them again as far as that.
  struct Resuming {
    const SavedInputs* saved = nullptr;
    bool refills = false;
  };

  Sequencer(const plan::Plan& plan, const Graph& graph, Connectors& connectors, Reader& reader,
            Problems& problems, const Settings& settings, Resuming resuming);
  Sequencer(const Sequencer&) = delete;
  Sequencer& operator=(const Sequencer&) = delete;
  ~Sequencer();

  /// Nothing while it waits for a block that it has asked the reader for or for new rows, and after the last
  /// step. With endless inputs it gives a step at each tick of the clock, if only an empty one.
  /// With `settles` it gives an empty step that does.
  std::optional<Step> next(bool settles);

  bool has_endless_inputs() const { return has_endless_inputs_; }
  /// Whether it was asked to drain, and has given all that was read.
  bool is_drained() const { return is_drained_; }
  bool has_given_all() const;
  const std::deque<Feed>& feeds() const { return feeds_; }
  void report(Report& report) const;

  /// Whether a clean stop gives all that has been read. With checkpoints, that is only for a pipe's sake.
  bool drains() const { return drains_; }
  bool can_save() const;
  SavedInputs save() const;
  /// The last step of a refill settles. The rows that follow wait for `end_refill`.
  bool is_refilling() const { return is_refilling_; }
  bool has_refilled() const { return has_refilled_; }
  void end_refill();

 private:
  /// Sources that are read as one: a group, or a source by itself.
  using Unit = std::vector<Feed*>;

  static std::deque<Feed> open_feeds(const plan::Plan& plan, const Graph& graph, Connectors& connectors,
                                     Reader& reader, Problems& problems, const Settings& settings,
                                     Resuming resuming);
  /// Returns whether a tick has passed.
  bool look_around();
  /// Each of these returns whether it has made a step.
  bool choose_next();
  bool choose_backlog();
  bool choose_from(const Unit& unit);
  bool choose_paced();
  bool choose_change();
  bool end_script();
  bool choose_pushed();
  static void merge(const Unit& unit);
  Step finish_step(bool settles);
  std::int64_t read_clock() const { return settings_.now_ns() + clock_offset_ns_; }
  void post_status();

  const plan::Plan& plan_;
  const Settings& settings_;
  Reader& reader_;
  Problems& problems_;
  const bool has_endless_inputs_;
  const SavedInputs* const saved_;
  bool is_refilling_;
  bool has_refilled_ = false;
  /// The joins must hear how the inputs stand after a refill, before any live row.
  bool owes_step_ = false;
  std::deque<Feed> feeds_;
  QuietInputs quiet_inputs_;
  /// Those that no watermark paces are read one after another, before the rest. If they may never end, they
  /// then take turns with the rest.
  std::vector<Unit> unpaced_;
  std::vector<Unit> paced_;
  std::size_t turn_ = 0;
  /// For each source: whether a step has said that it ended.
  std::vector<bool> is_closed_;
  std::size_t next_change_ = 0;
  std::size_t next_live_row_ = 0;
  std::uint64_t script_arrivals_ = 0;
  bool has_script_ended_ = false;
  bool drains_ = true;
  bool is_draining_ = false;
  bool is_drained_ = false;
  std::int64_t clock_offset_ns_ = 0;
  std::int64_t now_ns_ = 0;
  std::optional<std::int64_t> ticked_at_ns_;
  std::optional<std::int64_t> posted_at_ns_;
};

}  // namespace tenon::run
