// `tumble` and `hop` on their own: a row for each window of each row. It keeps nothing, and is an operator
// only because one batch may give many.

#include "data/gather.h"
#include "join/kernel.h"
#include "run/event_time.h"
#include "run/steps.h"
#include "run/window_columns.h"

namespace tenon::run {
namespace {

struct TimedRows : Parcel {
  ColumnPtr times;
  ColumnPtr stamps;
};

struct Assignments {
  Buffer<std::uint32_t> rows;
  Buffer<std::int64_t> windows;
};

class AssignWindows final : public Operator {
 public:
  AssignWindows(const plan::AssignWindows& assign, const Context& context)
      : assign_(assign),
        context_(context),
        time_(assign.time),
        passed_(context.input_schema(0).size()),
        columns_(assign.windows, context.node.schema.back().type, context.needs, passed_.slots().width) {
    passed_.add_passed(context.needs);
    passed_.add_per_row(context.needs);
  }

  std::string name() const override { return "windows"; }

  Needs needs(std::size_t /*input*/) const override {
    Needs needs = passed_;
    needs.add(assign_.time);
    time_.add_needs(needs);
    return needs;
  }

  std::unique_ptr<Parcel> prepare(std::size_t /*input*/, Batch batch) const override {
    auto parcel = std::make_unique<TimedRows>();
    parcel->times =
        context_.problems.evaluate({&assign_.time, 1}, batch, context_.input_facts(0).is_result)[0];
    parcel->stamps = time_.stamps(batch);
    passed_.prune(batch);
    parcel->batch = std::move(batch);
    return parcel;
  }

  void accept(std::size_t /*input*/, std::unique_ptr<Parcel> parcel, Outlet& outlet) override {
    const std::shared_ptr<const TimedRows> timed(static_cast<TimedRows*>(parcel.release()));
    auto chunk = std::make_shared<Assignments>();
    const auto emit = [&] {
      outlet.emit([this, timed, full = std::exchange(chunk, std::make_shared<Assignments>())] {
        return make_rows(*timed, *full);
      });
    };
    for (std::uint32_t row = 0; row < timed->batch.rows; ++row) {
      const join::WindowRange windows = windows_of(*timed, row);
      for (std::int64_t window = windows.first; window <= windows.last; ++window) {
        chunk->rows.push_back(row);
        chunk->windows.push_back(window);
        if (chunk->rows.size() == limits::chunk_rows) emit();
      }
    }
    if (!chunk->rows.empty()) emit();
  }

  Progress finish_step(std::span<const Progress> inputs, Outlet& /*outlet*/) override {
    Progress progress = inputs[0];
    progress.watermarks.resize(context_.slots().width);
    const Watermark watermark = time_.watermark(inputs[0]);
    columns_.pass(progress, {assign_.windows.open_from(watermark.time), watermark.mover});
    return progress;
  }

 private:
  // A late row comes out once, with its last window.
  join::WindowRange windows_of(const TimedRows& timed, std::size_t row) const {
    if (timed.times->is_null(row)) return {join::no_window, join::no_window};
    const auto open =
        assign_.windows.joined_by(timed.times->values<Time>()[row], stamp_at(timed.stamps.get(), row).time);
    return {std::min(open.first, open.last), open.last};
  }

  Batch make_rows(const TimedRows& timed, const Assignments& chunk) const {
    const Batch repeated = take(timed.batch, chunk.rows);
    Batch out = context_.slots().empty_batch(repeated.rows);
    pass_columns(repeated, out);
    pass_per_row(repeated, out);
    const ColumnPtr stamps =
        timed.stamps && columns_.needs_stamps() ? take(*timed.stamps, chunk.rows) : nullptr;
    columns_.fill(out, chunk.windows, stamps.get());
    return out;
  }

  const plan::AssignWindows& assign_;
  Context context_;
  EventTime time_;
  Needs passed_;
  WindowColumns columns_;
};

}  // namespace

std::unique_ptr<Operator> make_step(const plan::AssignWindows& assign, const Context& context) {
  return std::make_unique<AssignWindows>(assign, context);
}

}  // namespace tenon::run
