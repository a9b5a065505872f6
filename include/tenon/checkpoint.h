#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tenon/codec.h"
#include "tenon/time.h"

// Write these with designated initializers: later releases may add members.
namespace tenon {

struct CheckpointOptions {
  /// From one checkpoint to the next, by the pipeline's clock. `Pipeline::run` waits longer if they would
  /// take over a tenth of its time.
  Duration interval = std::chrono::seconds(1);
};

/// How something of yours takes part in checkpoints: a sink, the dead letters, or what a function remembers.
/// Any may be empty. If one throws, the run fails.
struct CheckpointHooks {
  /// At a checkpoint, between two items: says how far it has come. A new job takes one before its first item.
  /// If no node and no mark has changed, nothing follows.
  std::function<std::string()> mark{};
  /// Then makes all that was marked outlast a crash. Under `Pipeline::run` this one is called on another
  /// thread, while items go on coming.
  std::function<void()> sync{};
  /// Then, once the checkpoint is safe: no item before the mark will come again. It is called after `resume`
  /// too, in case a crash came first.
  std::function<void(std::string_view mark)> commit{};
  /// Before the first item of a run that resumes: undoes all that came after the mark, which will come again.
  std::function<void(std::string_view mark)> resume{};
};

}  // namespace tenon
