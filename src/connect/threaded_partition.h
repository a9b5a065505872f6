#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connect/inflow.h"
#include "run/source.h"

namespace tenon::connect {

/// What a partition can say before it has been opened.
struct Unopened {
  std::string name;
  run::Start start{.is_repeatable = false};
  /// If it is set, it stands in for `record_as_json`.
  std::function<std::string(std::string_view)> describe;
};

/// A partition that never waits, over one that does. From the first read on, a thread of its own opens that
/// one and reads it, a block ahead.
std::unique_ptr<run::Partition> read_on_own_thread(Unopened known, std::shared_ptr<Inflow> inflow,
                                                   std::function<std::unique_ptr<run::Partition>()> open);

}  // namespace tenon::connect
