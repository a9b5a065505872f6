#include "run/problems.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/names.h"
#include "data/gather.h"
#include "data/text.h"
#include "run/dead_letters.h"

namespace tenon::run {
namespace {

Origin origin_of(const Batch& batch, std::size_t row) {
  const ColumnPtr& origins = batch.columns[Slots::of(batch).origin()];
  return origins ? origins->values<Origin>()[row] : 0;
}

std::string_view record_of(const Batch& batch, std::size_t row) {
  const ColumnPtr& records = batch.columns[Slots::of(batch).record()];
  return records ? records->text(row) : std::string_view();
}

}  // namespace

Buffer<std::uint32_t> rows_without(std::size_t rows, std::vector<expr::RowError> errors,
                                   FunctionRef<void(const expr::RowError&)> report) {
  std::ranges::stable_sort(errors, {}, &expr::RowError::row);
  Buffer<std::uint32_t> good;
  auto error = errors.begin();
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (error == errors.end() || error->row != row) {
      good.push_back(row);
      continue;
    }
    report(*error);
    while (error != errors.end() && error->row == row) ++error;
  }
  return good;
}

std::string time_text(const Type& type, Time time) {
  Column column(type);
  column.append_value(time);
  return value_text(column, 0);
}

Problems::Problems(const plan::Plan& plan, const Settings& settings, LetterSink* letters)
    : plan_(plan),
      settings_(settings),
      letters_(letters),
      rejected_(plan.sources.size()),
      saving_delays_ns_(plan.sources.size()),
      has_warned_(plan.sources.size() + 1) {}

std::size_t Problems::add_partition(std::size_t source, const Partition* partition,
                                    std::optional<std::size_t> number) {
  const std::lock_guard lock(partitions_mutex_);
  if (number) {
    ByteReader::require(*number < partitions_.size());
    partitions_[*number] = {source, partition};
    return *number;
  }
  if (partitions_.size() == limits::partitions)
    throw Error(
        fmt::format("the run has passed the limit of {} files and partitions", grouped(limits::partitions)));
  partitions_.push_back({source, partition});
  return partitions_.size() - 1;
}

Problems::Place Problems::partition_at(Origin origin) const {
  const std::lock_guard lock(partitions_mutex_);
  ByteReader::require(partition_of(origin) < partitions_.size());  // It may be from a checkpoint.
  return partitions_[partition_of(origin)];
}

const std::string& Problems::name_of(const Place& place) const {
  if (place.former_name != nullptr) return *place.former_name;
  return place.partition != nullptr ? place.partition->name() : plan_.script;
}

std::string Problems::place_text(Origin origin) const {
  return origin == 0 ? plan_.script : fmt::format("{}:{}", name_of(partition_at(origin)), line_of(origin));
}

DeadLetter Problems::letter(const char* reason, Origin origin, std::string message,
                            std::string_view record) const {
  DeadLetter letter{reason, "", place_text(origin), std::move(message), "null"};
  if (origin != 0) {
    const Place place = partition_at(origin);
    letter.input = plan_.sources[place.source].name;
    letter.row = place.partition != nullptr     ? place.partition->record_as_json(record)
                 : place.former_name != nullptr ? json_string(record)
                                                : std::string(record);
  }
  return letter;
}

void Problems::send(const DeadLetter& letter) {
  if (settings_.on_dead_letter) settings_.on_dead_letter(letter);
  if (letters_ != nullptr) letters_->write(letter);
}

void Problems::tick() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && letters_ != nullptr) letters_->sink().tick();
}

void Problems::interrupt() {
  if (letters_ != nullptr) letters_->sink().interrupt();
}

void Problems::reject(Origin origin, const std::string& message, std::string_view record, bool is_result,
                      const char* reason, std::optional<bool> is_news) {
  const bool is_told = is_news.value_or(!is_muted_);
  if (is_told && !takes_letters() && !settings_.skip_bad_rows) {
    throw RowRefused(fmt::format("{}: {}", printable_place(place_text(origin)), message));
  }
  const std::lock_guard lock(mutex_);
  if (is_result || origin == 0) {
    ++rejected_results_;
  } else {
    ++rejected_[partition_at(origin).source];
  }
  if (takes_letters() && is_told) send(letter(reason, origin, message, record));
}

// Skipping is for rows that are at fault. This one is sound, and may not vanish.
void Problems::lookup_failed(const Batch& batch, std::size_t row, const std::string& message,
                             bool is_result) {
  const Origin origin = place_of(origin_of(batch, row));
  if (!takes_letters()) throw Error(fmt::format("{}: {}", printable_place(place_text(origin)), message));
  reject(origin, message, record_of(batch, row), is_result, "lookup_failed");
}

void Problems::bad_record(std::size_t partition, const BadRecord& record, std::optional<bool> is_news) {
  reject(origin_at(partition, record.line), record.message, record.text, false, "bad_row", is_news);
}

void Problems::bad_input_row(const Batch& batch, std::size_t row, const std::string& message,
                             std::optional<bool> is_news) {
  reject(place_of(origin_of(batch, row)), message, record_of(batch, row), false, "bad_row", is_news);
}

std::optional<Int128> Problems::saving_delay_ns(const LateRow& late) const {
  if (late.stamp.mover == 0) return std::nullopt;
  const plan::Source& moved = plan_.sources[partition_at(place_of(late.stamp.mover)).source];
  if (!moved.watermark) return std::nullopt;
  const Int128 missed_ns = (Int128{late.stamp.time} - late.in_time_until) * late.time_type.tick_ns();
  return round_span_up(moved.watermark->delay_ns + missed_ns);
}

std::string Problems::explain(const LateRow& late, Origin origin) const {
  std::string message =
      fmt::format("late for {}: its time is {}, and the watermark stood at {}", late.step,
                  time_text(late.time_type, late.time), time_text(late.time_type, late.stamp.time));
  const Origin mover = place_of(late.stamp.mover);
  if (mover == 0) return message;
  message += fmt::format(", where {} had moved it", printable_place(place_text(mover)));
  const std::optional<Int128> delay_ns = saving_delay_ns(late);
  if (!delay_ns) return message;
  const plan::Source& moved = plan_.sources[partition_at(mover).source];
  const bool is_own = origin != 0 && &moved == &plan_.sources[partition_at(origin).source];
  return message + fmt::format(". A WATERMARK delay of {}{} would have saved it", span_text(*delay_ns),
                               is_own ? "" : " on " + printable(moved.name));
}

void Problems::late(const LateRow& late, join::OnLate policy) {
  const Origin origin = place_of(origin_of(late.batch, late.row));
  const auto with_place = [&] {
    return fmt::format("{}: {}.", printable_place(place_text(origin)), explain(late, origin));
  };
  if (policy == join::OnLate::fail) throw Error(with_place());

  if (tracer() != nullptr) tracer()->late(origin_of(late.batch, late.row), explain(late, origin));

  const std::lock_guard lock(mutex_);
  if (const std::optional<Int128> delay_ns = saving_delay_ns(late)) {
    std::optional<Int128>& greatest = saving_delays_ns_[partition_at(place_of(late.stamp.mover)).source];
    greatest = std::max(greatest, delay_ns);
  }
  if (is_muted_) return;
  const std::size_t source = origin == 0 ? plan_.sources.size() : partition_at(origin).source;
  if (!has_warned_[source] && settings_.on_warning) {
    has_warned_[source] = true;
    settings_.on_warning(with_place() + " Further late rows of this input are counted without a warning.");
  }
  if (takes_letters()) {
    send(letter("late", origin, explain(late, origin), record_of(late.batch, late.row)));
  }
}

void Problems::duplicate(const Batch& batch, std::size_t row, const std::string& message) {
  if (!takes_letters() || is_muted_) return;
  const std::lock_guard lock(mutex_);
  send(letter("duplicate", place_of(origin_of(batch, row)), message, record_of(batch, row)));
}

void Problems::unmatched(const Batch& batch, std::size_t row, join::Reason reason, UnmatchedRow decision) {
  if (is_muted_) return;
  decision.row = letter(join::reason_name(reason), origin_of(batch, row), "", record_of(batch, row));
  const std::lock_guard lock(mutex_);
  settings_.on_unmatched(decision);
}

void Problems::warn(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (settings_.on_warning) settings_.on_warning(message);
}

std::vector<ColumnPtr> Problems::evaluate(std::span<const expr::ExprPtr> expressions, Batch& batch,
                                          bool is_result) {
  std::vector<expr::RowError> errors;
  Batch values{batch.rows, {}};
  values.columns.reserve(expressions.size());
  for (const expr::ExprPtr& expression : expressions) {
    values.columns.push_back(expression ? expr::evaluate(*expression, batch, errors) : nullptr);
  }
  if (errors.empty()) return std::move(values.columns);

  const Buffer<std::uint32_t> good = bad_rows(batch, std::move(errors), is_result);
  batch = take(batch, good);
  return take(values, good).columns;
}

Buffer<std::uint32_t> Problems::bad_rows(const Batch& batch, std::vector<expr::RowError> errors,
                                         bool is_result) {
  return rows_without(batch.rows, std::move(errors), [&](const expr::RowError& error) {
    reject(place_of(origin_of(batch, error.row)), error.message, record_of(batch, error.row), is_result);
  });
}

void Problems::report(Report& report) const {
  for (std::size_t source = 0; source < rejected_.size(); ++source) {
    report.inputs[source].rejected = rejected_[source];
    report.inputs[source].saving_delay_ns = saving_delays_ns_[source];
  }
  for (const Place& place : partitions_) report.partitions.push_back({place.source, name_of(place)});
  report.rejected_results = rejected_results_;
}

std::size_t Problems::source_named(std::string_view name) const {
  const auto source = std::ranges::find(plan_.sources, name, &plan::Source::name);
  ByteReader::require(source != plan_.sources.end());
  return static_cast<std::size_t>(source - plan_.sources.begin());
}

void Problems::save_places(ByteWriter& out) const {
  out.count(partitions_.size());
  for (const Place& place : partitions_) {
    out.text(plan_.sources[place.source].name);
    out.text(name_of(place));
  }
}

void Problems::load_places(ByteReader in) {
  partitions_.resize(in.count());
  for (Place& place : partitions_)
    place = {source_named(in.text()), nullptr, &former_names_.emplace_back(in.text())};
}

void Problems::save_rejections(ByteWriter& out) const {
  out.put(rejected_results_);
  for (std::size_t source = 0; source < rejected_.size(); ++source) {
    out.text(plan_.sources[source].name);
    out.put(rejected_[source].load(), saving_delays_ns_[source].has_value(),
            saving_delays_ns_[source].value_or(0));
  }
}

void Problems::load_rejections(ByteReader in) {
  in.into(rejected_results_);
  while (in.left() > 0) {
    const std::size_t source = source_named(in.text());
    rejected_[source] = in.get<std::uint64_t>();
    const bool has_delay = in.get<bool>();
    const auto delay_ns = in.get<Int128>();
    saving_delays_ns_[source] = has_delay ? std::optional(delay_ns) : std::nullopt;
  }
}

}  // namespace tenon::run
