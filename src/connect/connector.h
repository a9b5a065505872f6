#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "connect/confinement.h"
#include "plan/catalog.h"
#include "run/sink.h"

namespace tenon::connect {

/// All that one value of the option `connector` stands for, in one script. One thread at a time. No message
/// of it, or of what it opens, shows a password, a token or a whole URL.
class Connector : public plan::Catalog, public run::Connectors {};

/// One pipeline's part of a job that several processes share.
struct Share {
  std::int32_t partition = 0;
  /// Stands beside each checkpoint that it commits.
  std::uint64_t run = 0;
};

/// What a connector is made with.
struct Surroundings {
  ScriptFolder folder;
  /// Any thread.
  std::function<void(const std::string& message)> warn;
  /// To call before a result leaves that can't be taken back, so that the job is not started again. Any
  /// thread.
  std::function<void()> note_delivery;
  /// Says, on any thread, that the named server is out of reach or back, for the health route.
  std::function<void(const std::string& server, bool is_reachable)> note_reachable;
  std::optional<Share> share;
};

}  // namespace tenon::connect
