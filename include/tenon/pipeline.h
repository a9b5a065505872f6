#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "tenon/accumulators.h"
#include "tenon/aggregate_join.h"
#include "tenon/checkpoint.h"
#include "tenon/dead_letter.h"
#include "tenon/detail/sources.h"
#include "tenon/driver.h"
#include "tenon/error.h"
#include "tenon/pusher.h"
#include "tenon/report.h"
#include "tenon/stream.h"

namespace tenon {

class Pipeline;
namespace detail {
Graph& graph_of(Pipeline& pipeline);
}

template <class T>
struct PushSource {
  Stream<T> stream;
  Pusher<T> pusher;
};

/// Sources, and the steps that lead from them to sinks. One thread puts it together, and then it runs once.
///
/// An item's time is what `time_of` returns, else its member or method `timestamp`, else the time at which it
/// arrives.
class Pipeline {
 public:
  Pipeline();
  Pipeline(Pipeline&&) noexcept;
  Pipeline& operator=(Pipeline&&) noexcept;
  ~Pipeline();

  /// A range that is passed by name must outlive the run; a temporary one is kept, and its items are moved.
  ///
  /// A generator runs on a thread of its own, as does a range that may wait or never end. When the run is
  /// stopped or fails, `run` waits for the call that is under way, so one that may wait long should take a
  /// std::stop_token.
  template <RangeOrGenerator Supply>
  [[nodiscard]] auto source(std::string name, Supply&& supply, const SourceOptions& options = {}) {
    using T = detail::Supplied<Supply>;
    return Stream<T>(detail::add_source(*graph_, detail::source_spec<T>(std::move(name), options),
                                        detail::erase_supply(std::forward<Supply>(supply))));
  }
  template <RangeOrGenerator Supply, ChronoTimeOf<detail::Supplied<Supply>> F>
  [[nodiscard]] auto source(std::string name, Supply&& supply, F time_of, const SourceOptions& options = {}) {
    using T = detail::Supplied<Supply>;
    return Stream<T>(detail::add_source(*graph_,
                                        detail::source_spec<T>(std::move(name), std::move(time_of), options),
                                        detail::erase_supply(std::forward<Supply>(supply))));
  }

  template <Item T>
  [[nodiscard]] PushSource<T> push_source(std::string name, const SourceOptions& options = {}) {
    return pushed<T>(detail::source_spec<T>(std::move(name), options));
  }
  template <Item T, ChronoTimeOf<T> F>
  [[nodiscard]] PushSource<T> push_source(std::string name, F time_of, const SourceOptions& options = {}) {
    return pushed<T>(detail::source_spec<T>(std::move(name), std::move(time_of), options));
  }

  /// Gets every late item, and the duplicates and errors that their nodes' options send here. If it throws,
  /// the run fails.
  void on_dead_letter(std::function<void(const DeadLetter&)> sink);
  /// By default, warnings go to standard error.
  void on_warning(std::function<void(std::string_view)> sink);

  /// Has the run save its state in a folder, and resume from the last checkpoint that is there. What the
  /// nodes hold needs a Codec. The folder is made if need be, and is locked until the run is over. Throws an
  /// Error if it is in use or damaged.
  void checkpoint_to(std::string folder, const CheckpointOptions& options = {});
  /// After `checkpoint_to`: how many items the source had given at the checkpoint that this run resumes from,
  /// over all earlier runs. 0 for a new job. Any thread.
  std::uint64_t resume_position(std::string_view source) const;
  /// The name finds the mark again. Without `checkpoint_to` the hooks are never called.
  void on_checkpoint(std::string name, CheckpointHooks hooks);

  /// Runs on this thread until every source has ended, or until it is asked to stop. To stop ends no source:
  /// batchers pass on what they have, and what joins hold stays held. With checkpoints, it reads the live
  /// items that wait and takes one; batchers then keep their items for the next run.
  ///
  /// Throws a UsageError, before it reads any item, if a node is set up wrongly or no longer fits the
  /// checkpoint. If a node fails it throws an Error that names the node, with your exception nested in it.
  Report run(const std::stop_token& stop = {});

  /// Any thread, once the pipeline is put together. During a run it is a few thousand items behind at most.
  Report report() const;

 private:
  friend detail::Graph& detail::graph_of(Pipeline& pipeline);

  template <class T>
  PushSource<T> pushed(detail::SourceSpec spec) {
    std::shared_ptr<detail::Inlet> inlet;
    detail::Node& node = detail::add_source(*graph_, std::move(spec), inlet);
    return {Stream<T>(node), Pusher<T>(std::move(inlet))};
  }

  std::unique_ptr<detail::Graph> graph_;
};

}  // namespace tenon
