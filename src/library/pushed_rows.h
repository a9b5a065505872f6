#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <span>

#include "plan/plan.h"
#include "run/pushes.h"
#include "tenon/sql.h"

namespace tenon::detail {

/// The rows that a program has pushed into a script's streams, and that the run has not read yet. Any thread.
class PushedRows final : public run::Pushes {
 public:
  explicit PushedRows(std::size_t capacity) : capacity_(capacity) {}

  void add_stream(std::size_t number, const plan::Source& source);
  PushResult push(std::size_t number, std::span<const SqlValue> row, bool may_wait);
  void close(std::size_t stream);

  /// The rows so far are the stored ones.
  void start();
  std::unique_ptr<run::Partition> open_stored(std::size_t number, const run::Wanted& wanted);
  /// The run is over.
  void finish();

  /// While one lasts, a push on its thread does not wait: the run is waiting for that thread.
  class InsideRun {
   public:
    InsideRun() : was_inside_(std::exchange(is_inside_run, true)) {}
    InsideRun(const InsideRun&) = delete;
    InsideRun& operator=(const InsideRun&) = delete;
    ~InsideRun() { is_inside_run = was_inside_; }

   private:
    bool was_inside_;
  };

  std::optional<Arrival> take() override;
  void on_arrival(std::function<void()> wake) override;

 private:
  /// Rows of one stream that were pushed one after another. With no columns, it is the stream's end.
  struct Stretch {
    std::size_t stream = 0;
    std::vector<std::shared_ptr<Column>> columns;
    Buffer<std::uint64_t> numbers;
  };

  struct Stream {
    plan::Source source;
    /// The columns that take values.
    std::size_t width = 0;
    std::optional<std::size_t> time_column;
    std::uint64_t rows = 0;
    bool is_closed = false;
    bool wants_records = false;
    std::deque<Stretch> stored;
  };

  void append(Stream& stream, std::span<const SqlValue> row, Stretch& stretch);
  static run::Decoded decoded(const Stream& stream, Stretch stretch);

  static inline thread_local bool is_inside_run = false;

  const std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::map<std::size_t, Stream> streams_;
  std::deque<Stretch> live_;
  std::size_t live_rows_ = 0;
  std::function<void()> wake_;
  MicrosecondTime last_time_{};
  bool has_started_ = false;
  bool is_over_ = false;
};

}  // namespace tenon::detail
