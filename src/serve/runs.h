#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "serve/flow_run.h"

namespace tenon::serve {

/// The runs that are under way, and the latest that have ended. Any thread.
class Runs {
 public:
  explicit Runs(const Bench& bench) : bench_(bench) {}
  Runs(const Runs&) = delete;
  Runs& operator=(const Runs&) = delete;
  /// Gives endless runs a few seconds to commit what they have read.
  ~Runs();

  /// Returns its id. A flow that has a name runs only once at a time.
  std::string start(const std::string& name, flow::Flow flow, FlowRun::Options options);
  std::shared_ptr<FlowRun> find(const std::string& id) const;
  std::optional<std::string> latest_of(const std::string& name) const;
  void rename(const std::string& name, const std::string& new_name);

 private:
  struct Entry {
    std::string id;
    std::string name;
    std::shared_ptr<FlowRun> run;
  };

  void check_room(const std::string& name) const;

  const Bench& bench_;
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::uint64_t started_ = 0;
};

}  // namespace tenon::serve
