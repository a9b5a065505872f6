#pragma once

#include <condition_variable>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "pipeline/hub.h"
#include "pipeline/items.h"
#include "tenon/options.h"

namespace tenon::detail {

/// The items that wait for a source, in a ring. Any thread writes. The runner takes a look under the lock,
/// and then reads what it saw in place, without it.
class Inbox {
 public:
  struct Arrival {
    /// Its place among all the arrivals of the pipeline.
    std::uint64_t number = 0;
    Time time = start_of_time;
  };

  /// What follows the items: the end, or a generator's failure, after which more may come.
  struct Event {
    std::uint64_t number = 0;
    std::exception_ptr failure;
  };

  Inbox(std::shared_ptr<Hub> hub, const ItemType& type, std::size_t capacity, std::string source);
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  ~Inbox();

  // For the writers.

  /// All or none, by moving them.
  PushResult push(Items items, std::size_t count, bool may_wait);
  void close();
  void report_failure(std::exception_ptr failure);
  /// Returns false if the run is over.
  bool wait_until_failure_is_handled();

  // For the runner. The first two need the lock.

  /// Also gives the writers the room of the items that have been read.
  void look();
  void note_times_of_arrival() { notes_times_ = true; }
  void wake_writers();

  /// As of the last look.
  std::size_t waiting() const { return seen_end_ - next_; }
  std::size_t room() const { return capacity_ - (seen_end_ - first_); }
  const std::optional<Event>& event() const { return seen_event_; }
  void* item(std::size_t offset) const { return items_[index(next_ + offset)]; }
  const Arrival& arrival(std::size_t offset) const { return arrivals_[index(next_ + offset)]; }

  /// The caller has the addresses of the first items.
  void pop(Items items, std::size_t count);
  void clear_failure();

 private:
  std::size_t index(std::uint64_t position) const { return position & (arrivals_.size() - 1); }

  const std::shared_ptr<Hub> hub_;
  const ItemType& type_;
  const std::size_t capacity_;
  const std::string source_;
  Buffer<Arrival> arrivals_;
  Room items_;

  // Under the lock.
  std::condition_variable changed_;
  std::uint64_t first_ = 0;
  std::uint64_t end_ = 0;
  std::optional<Event> event_;
  bool notes_times_ = false;

  // The runner's own.
  std::uint64_t next_ = 0;
  std::uint64_t seen_end_ = 0;
  std::optional<Event> seen_event_;
};

}  // namespace tenon::detail
