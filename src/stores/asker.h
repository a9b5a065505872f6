#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connect/connector.h"
#include "plan/plan.h"
#include "run/store.h"
#include "stores/link.h"

namespace tenon::stores {

/// One connection over which a lookup asks.
class Asker {
 public:
  virtual ~Asker() = default;

  /// Fills in an answer, which is a miss so far, for each key. Throws a Failure that holds for them all.
  virtual void ask(const Batch& keys, std::span<run::Answer> answers) = 0;
};

/// Divides keys into questions, and puts them on threads that each have an asker of their own. It retries as
/// the lookup says. `server` is such as "Redis".
std::unique_ptr<run::Store> make_store(const plan::Lookup& lookup, const std::vector<bool>& columns,
                                       std::string_view server, const connect::Surroundings& surroundings,
                                       Link<Asker>::Connect connect);

/// As an Outage names it.
std::string server_for(std::string_view server, std::string_view stream);

}  // namespace tenon::stores
