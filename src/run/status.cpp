#include "run/status.h"

#include <algorithm>
#include <utility>

namespace tenon::run {

void StatusBoard::post(std::vector<InputStatus> inputs) {
  const std::lock_guard lock(mutex_);
  status_.inputs = std::move(inputs);
}

void StatusBoard::post(std::size_t vertex, StepStatus step, std::uint64_t spilled_bytes) {
  const std::lock_guard lock(mutex_);
  status_.steps[vertex] = std::move(step);
  status_.spilled_bytes = std::max(status_.spilled_bytes, spilled_bytes);
}

void StatusBoard::post_checkpoint(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  status_.checkpoint = {number, std::chrono::system_clock::now()};
}

void StatusBoard::forget_partitions() {
  const std::lock_guard lock(mutex_);
  for (InputStatus& input : status_.inputs) input.partitions.clear();
}

Status StatusBoard::read() const {
  const std::lock_guard lock(mutex_);
  Status status = status_;
  for (InputStatus& input : status.inputs) {
    for (PartitionStatus& own : input.partitions) {
      if (const Partition* partition = std::exchange(own.partition, nullptr))
        own.health = partition->health();
    }
  }
  return status;
}

}  // namespace tenon::run
