#include "serve/tap.h"

#include <algorithm>

#include "data/gather.h"
#include "run/problems.h"

namespace tenon::serve {
namespace {

/// With long values, a tap keeps fewer rows.
constexpr std::size_t most_kept_bytes = std::size_t{16} << 20;

std::size_t bytes_of(const Batch& batch) {
  std::size_t bytes = 0;
  for (const ColumnPtr& column : batch.columns) bytes += column->allocated_bytes();
  return bytes;
}

}  // namespace

class Tap::Sink final : public run::Sink {
 public:
  explicit Sink(Tap& tap) : tap_(tap) {}

  run::Encoded encode(const Batch& batch) const override { return {.batch = batch}; }
  void prepare() override {}
  void commit() override {}

  void write(run::Encoded encoded) override {
    tap_.add(encoded.batch);
    if (tap_.settings_.on_full && tap_.is_full()) tap_.settings_.on_full();
  }

  void advance(const run::Progress& progress) override {
    const std::scoped_lock lock(tap_.mutex_);
    tap_.progress_ = progress;
  }

 private:
  Tap& tap_;
};

std::unique_ptr<run::Sink> Tap::open() { return std::make_unique<Sink>(*this); }

bool Tap::has_enough() const { return kept_rows_ >= settings_.most_rows || kept_bytes_ >= most_kept_bytes; }

void Tap::add(const Batch& batch) {
  const std::scoped_lock lock(mutex_);
  count_ += batch.rows;
  if (!keeps_latest() && has_enough()) return;
  const std::size_t rows = std::min(batch.rows, settings_.most_rows - (keeps_latest() ? 0 : kept_rows_));
  kept_bytes_ += bytes_of(batches_.emplace_back(slice(batch, keeps_latest() ? batch.rows - rows : 0, rows)));
  kept_rows_ += rows;
  while (keeps_latest() && batches_.size() > 1 &&
         (kept_rows_ - batches_.front().rows >= settings_.most_rows || kept_bytes_ > most_kept_bytes)) {
    kept_rows_ -= batches_.front().rows;
    kept_bytes_ -= bytes_of(batches_.front());
    batches_.pop_front();
  }
}

std::uint64_t Tap::count() const {
  const std::scoped_lock lock(mutex_);
  return count_;
}

bool Tap::is_full() const {
  const std::scoped_lock lock(mutex_);
  return has_enough();
}

Batch Tap::rows() const {
  std::unique_lock lock(mutex_);
  const std::vector<Batch> batches(batches_.begin(), batches_.end());
  lock.unlock();
  if (batches.empty()) {
    Batch none;
    for (const Field& field : schema_) none.columns.push_back(make_column(field.type));
    return none;
  }
  const Batch all = concatenate(batches);
  const std::size_t rows = std::min(all.rows, settings_.most_rows);
  return slice(all, all.rows - rows, rows);
}

std::optional<std::string> Tap::watermark() const {
  const std::scoped_lock lock(mutex_);
  if (progress_.ended) return "end";
  std::optional<std::pair<Int128, std::size_t>> least;
  for (std::size_t i = 0; i < progress_.watermarks.size() && i < schema_.size(); ++i) {
    const Time time = progress_.watermarks[i].time;
    if (!schema_[i].type.is_instant() || !is_finite(time)) continue;
    const std::pair own(Int128{time} * schema_[i].type.tick_ns(), i);
    least = std::min(least.value_or(own), own);
  }
  if (!least) return std::nullopt;
  return run::time_text(schema_[least->second].type, progress_.watermarks[least->second].time);
}

}  // namespace tenon::serve
