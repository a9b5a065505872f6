#include "run/trail.h"

#include <algorithm>

#include "data/gather.h"
#include "run/saved_rows.h"

namespace tenon::run {
namespace {

/// How many of these rows stand before the mark. A line's rows are all in one block.
std::size_t rows_before(RowMark mark, std::span<const std::uint64_t> lines) {
  const auto same = std::ranges::equal_range(lines, mark.line);
  return static_cast<std::size_t>(same.begin() - lines.begin()) +
         std::min<std::uint64_t>(mark.rows, same.size());
}

/// The rows follow the mark.
RowMark after(RowMark mark, std::span<const std::uint64_t> lines) {
  if (lines.empty()) return mark;
  const std::uint64_t last = lines.back();
  return {last, std::ranges::equal_range(lines, last).size() + (last == mark.line ? mark.rows : 0)};
}

}  // namespace

const SavedSource* SavedInputs::find(const std::string& name) const {
  const auto source = std::ranges::find(sources, name, &SavedSource::name);
  return source == sources.end() ? nullptr : &*source;
}

void SavedInputs::save(ByteWriter& out) const {
  out.put(now_ns, script_arrivals, has_script_ended);
  out.count(sources.size());
  for (const SavedSource& source : sources) {
    out.text(source.name);
    out.text(source.clock);
    out.put(source.rows_read, source.rows_given, source.watermark, source.has_ended, source.is_caught_up,
            source.has_been_caught_up, source.has_given_live_rows);
    out.count(source.partitions.size());
    for (const SavedPartition& partition : source.partitions) {
      out.text(partition.bookmark.name);
      out.text(partition.bookmark.position);
      out.text(partition.bookmark.furthest);
      out.put(partition.bookmark.has_ended, std::uint64_t{partition.number}, partition.given,
              partition.counted_before, partition.reported_before, partition.clock);
    }
  }
}

SavedInputs SavedInputs::load(ByteReader& in) {
  SavedInputs inputs;
  in.into(inputs.now_ns, inputs.script_arrivals, inputs.has_script_ended);
  require_clock(inputs.now_ns);
  inputs.sources.resize(in.count());
  for (SavedSource& source : inputs.sources) {
    source.name = in.text();
    source.clock = in.text();
    in.into(source.rows_read, source.rows_given, source.watermark, source.has_ended, source.is_caught_up,
            source.has_been_caught_up, source.has_given_live_rows);
    source.partitions.resize(in.count());
    for (SavedPartition& partition : source.partitions) {
      partition.bookmark.name = in.text();
      partition.bookmark.position = in.text();
      partition.bookmark.furthest = in.text();
      in.into(partition.bookmark.has_ended, partition.number, partition.given, partition.counted_before,
              partition.reported_before, partition.clock);
    }
  }
  return inputs;
}

void Trail::resume(const SavedPartition& saved) {
  given_ = saved.given;
  furthest_ = saved.bookmark.furthest;
  counted_before_ = saved.counted_before;
  reported_before_ = saved.reported_before;
  has_ended_ = saved.bookmark.has_ended;
}

void Trail::refill(const SavedPartition* saved, bool all_are_past) {
  if (saved == nullptr) {
    until_ = all_are_past ? all_rows : RowMark{};
    return;
  }
  until_ = saved->bookmark.has_ended ? all_rows : saved->given;
  reported_before_ = saved->reported_before;
}

Batch Trail::take_in(Batch rows, Buffer<std::uint64_t> lines, std::uint64_t end_line,
                     std::optional<std::string> position, bool are_live) {
  if (position && end_line >= counted_before_) furthest_ = *position;
  counted_before_ = std::max(counted_before_, end_line);
  reported_before_ = std::max(reported_before_, end_line);
  next_position_ = std::move(position);
  const std::size_t first = rows_before(given_, lines);
  const bool is_all_future = until_ && are_live && until_->line == all_rows.line;
  const std::size_t end = !until_         ? lines.size()
                          : is_all_future ? first
                                          : std::max(first, rows_before(*until_, lines));
  if (end < lines.size()) {
    future_ = slice(rows, end, lines.size() - end);
    future_lines_.append(std::span(lines).subspan(end));
  }
  if (first == 0 && end == lines.size()) {
    lines_ = std::move(lines);
    return rows;
  }
  lines_.append(std::span(lines).subspan(first, end - first));
  return slice(rows, first, end - first);
}

void Trail::let_go() {
  given_ = after(given_, std::exchange(lines_, {}));
  if (!has_future()) position_ = next_position_;
}

Batch Trail::end_refill() {
  until_.reset();
  lines_ = std::exchange(future_lines_, {});
  return std::exchange(future_, {});
}

SavedPartition Trail::save(std::size_t given) const {
  return {.bookmark = {.position = position_.value_or(""), .has_ended = has_ended_, .furthest = furthest_},
          .given = after(given_, std::span(lines_).first(std::min(given, lines_.size()))),
          .counted_before = counted_before_,
          .reported_before = reported_before_};
}

}  // namespace tenon::run
