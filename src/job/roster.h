#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "job/health.h"
#include "job/job.h"

namespace tenon::job {

/// The pipelines that a process of a group is running, for another thread to look at.
class Roster {
 public:
  /// One of them, for as long as this lives. The roster, which may be null, and the job outlive it.
  class Entry {
   public:
    Entry(Roster* roster, std::int32_t partition, const Job& job);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    /// For its run's settings.
    run::StatusBoard* board() { return roster_ != nullptr ? &board_ : nullptr; }

   private:
    friend Roster;

    Roster* const roster_;
    const std::int32_t partition_;
    const Job& job_;
    run::StatusBoard board_;
  };

  std::vector<Health> look() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::int32_t, const Entry*> entries_;
};

}  // namespace tenon::job
