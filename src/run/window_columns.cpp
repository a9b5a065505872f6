#include "run/window_columns.h"

#include "join/kernel.h"

namespace tenon::run {

WindowColumns::WindowColumns(join::Windows windows, Type type, const Needs& needs, std::size_t start_column)
    : windows_(windows), type_(std::move(type)), needs_(needs), start_(start_column) {}

void WindowColumns::fill(Batch& batch, std::span<const std::int64_t> numbers,
                         const Column* time_stamps) const {
  for (const std::size_t bound : {0, 1}) {
    const Time shift = bound == 0 ? 0 : windows_.size;
    if (needs_.has(start_ + bound)) {
      auto column = make_column(type_);
      Time* out = column->resize<Time>(numbers.size());
      for (std::size_t row = 0; row < numbers.size(); ++row) {
        out[row] = numbers[row] == join::no_window ? 0 : shifted(windows_.start(numbers[row]), shift);
        if (numbers[row] == join::no_window) column->set_null(row);
      }
      batch.columns[start_ + bound] = std::move(column);
    }
    if (needs_.has(stamp_slot(bound)) && time_stamps != nullptr) {
      auto stamps = make_stamps();
      for (std::size_t row = 0; row < numbers.size(); ++row) {
        const Watermark stamp = stamp_at(time_stamps, row);
        append_stamp(*stamps, {shifted(windows_.open_from(stamp.time), shift), stamp.mover});
      }
      batch.columns[stamp_slot(bound)] = std::move(stamps);
    }
  }
}

void WindowColumns::pass(Progress& progress, Watermark open_from) const {
  progress.watermarks[start_] = open_from;
  progress.watermarks[start_ + 1] = {shifted(open_from.time, windows_.size), open_from.mover};
}

}  // namespace tenon::run
