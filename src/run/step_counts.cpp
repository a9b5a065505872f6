#include "run/step_counts.h"

#include <algorithm>

namespace tenon::run {
namespace {

std::vector<std::uint64_t*> counters_of(Report& report) {
  std::vector<std::uint64_t*> counters;
  const auto add = [&counters](auto&... each) { (counters.push_back(&each), ...); };
  for (JoinReport& join : report.joins) {
    add(join.emitted);
    for (auto& [name, counts] : join.sides)
      add(counts.rows, counts.matched, counts.unmatched, counts.late, counts.duplicate);
    if (join.store) add(join.store->asked, join.store->cached, join.store->failed);
  }
  for (GroupReport& group : report.groups) add(group.rows, group.late, group.null_time, group.emitted);
  return counters;
}

}  // namespace

StepCounts::StepCounts(const Operator& step) { step.report(done_); }

Report StepCounts::sum(const Operator* working) const {
  Report sum = done_;
  if (working == nullptr) return sum;
  Report own;
  working->report(own);
  const std::vector<std::uint64_t*> more = counters_of(own);
  for (auto next = more.begin(); std::uint64_t* counter : counters_of(sum)) *counter += **next++;
  return sum;
}

void StepCounts::add(const Operator& step) { done_ = sum(&step); }

void StepCounts::report(const Operator* working, std::span<const std::uint64_t> queued,
                        Report& report) const {
  Report own = sum(working);
  for (std::size_t input = 0; input < queued.size(); ++input) {
    for (JoinReport& join : own.joins) join.sides[input].counts.rows += queued[input];
    for (GroupReport& group : own.groups) group.rows += queued[input];
  }
  std::ranges::move(own.joins, std::back_inserter(report.joins));
  std::ranges::move(own.groups, std::back_inserter(report.groups));
}

void StepCounts::save(const Operator* working, ByteWriter& out) const {
  Report own = sum(working);
  for (const std::uint64_t* counter : counters_of(own)) out.put(*counter);
}

void StepCounts::load(const Operator* working, ByteReader& in) {
  Report now = sum(working);
  const std::vector<std::uint64_t*> counted = counters_of(now);
  for (auto next = counted.begin(); std::uint64_t* counter : counters_of(done_))
    *counter += in.get<std::uint64_t>() - **next++;
}

}  // namespace tenon::run
