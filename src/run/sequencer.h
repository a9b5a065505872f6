#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "run/feed.h"

namespace tenon::run {

/// Settles the order of reading, and with it every row's stamp, before any join sees a row. It waits for the
/// block that comes next, however many others have arrived, so threads can't change what it gives.
///
/// Most joins give one answer in any order, and get whole blocks in the order that keeps least in memory. The
/// sources of the others are merged row by row. Stored rows come first, then the script's live ones, then
/// those that a program pushes.
class Sequencer {
 public:
  /// What one source gives in a step.
  struct Share {
    std::size_t vertex = 0;
    /// Null if it gives no rows.
    std::function<Batch()> rows;
    Progress progress;
  };

  /// One share for each source that had not ended before.
  using Step = std::vector<Share>;

  Sequencer(const plan::Plan& plan, const Graph& graph, Connectors& connectors, Reader& reader,
            Problems& problems, const Settings& settings);

  /// Nothing while it waits for a block that it has asked the reader for or for a push, and after the last
  /// step.
  std::optional<Step> next();

  const std::deque<Feed>& feeds() const { return feeds_; }
  void report(Report& report) const;

 private:
  /// Sources that are read as one: a group, or a source by itself.
  using Unit = std::vector<Feed*>;

  const Unit* next_unit();
  bool choose_stored(const Unit& unit);
  static void merge(const Unit& unit);
  /// Each returns whether it has made a step.
  bool choose_change();
  bool end_script();
  bool choose_pushed();
  Step finish_step();

  const plan::Plan& plan_;
  Pushes* const pushes_;
  std::deque<Feed> feeds_;
  /// Those that no watermark paces are read one after another, before the rest.
  std::vector<Unit> unpaced_;
  std::vector<Unit> paced_;
  /// For each source: whether a step has said that it ended.
  std::vector<bool> is_closed_;
  std::size_t next_change_ = 0;
  std::size_t next_live_row_ = 0;
  bool has_script_ended_ = false;
  /// The feed that has pushed rows left to choose.
  Feed* pushed_into_ = nullptr;
};

}  // namespace tenon::run
