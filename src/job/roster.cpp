#include "job/roster.h"

namespace tenon::job {

Roster::Entry::Entry(Roster* roster, std::int32_t partition, const Job& job)
    : roster_(roster), partition_(partition), job_(job) {
  if (roster_ == nullptr) return;
  const std::lock_guard lock(roster_->mutex_);
  roster_->entries_[partition_] = this;
}

Roster::Entry::~Entry() {
  if (roster_ == nullptr) return;
  const std::lock_guard lock(roster_->mutex_);
  roster_->entries_.erase(partition_);
}

std::vector<Health> Roster::look() const {
  const std::lock_guard lock(mutex_);
  std::vector<Health> pipelines;
  for (const auto& [partition, entry] : entries_)
    pipelines.push_back({entry->board_.read(), entry->job_.unreachable(), partition});
  return pipelines;
}

}  // namespace tenon::job
