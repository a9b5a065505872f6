#include "run/keyed_input.h"

#include <algorithm>

#include "base/ordered_bits.h"

namespace tenon::run {
// A kernel orders words, and must never take a row's time for the start or the end of time.
ColumnPtr as_kernel_times(ColumnPtr times) {
  if (!times || times->type.is_instant()) return times;
  auto words = make_column(times->type);
  words->validity = times->validity.clone();
  Time* out = words->resize<Time>(times->size);
  for (std::size_t row = 0; row < times->size; ++row) {
    out[row] = times->type.kind() == Kind::real ? ordered_bits(times->values<double>()[row])
                                                : saturate(times->values<Time>()[row]);
  }
  return words;
}

bool any_nulls_match(std::span<const plan::KeyPart> key) {
  return std::ranges::any_of(key, &plan::KeyPart::nulls_match);
}

std::vector<expr::ExprPtr> values_of(std::span<const plan::KeyPart> key) {
  std::vector<expr::ExprPtr> values;
  for (const plan::KeyPart& part : key) values.push_back(part.value);
  return values;
}

void KeyedRows::find_shards(std::size_t count) {
  if (count > 1 && !key_shards && keys.are_numbered()) key_shards.emplace(keys.words, count);
}

join::Arrivals KeyedRows::arrivals() const {
  return {.size = batch.rows,
          .keys = keys.words.data(),
          .times = times ? times->values<Time>() : nullptr,
          .stamps = stamp_times.empty() ? nullptr : stamp_times.data(),
          .flags = flags.empty() ? nullptr : flags.data(),
          .key_shards = key_shards ? &*key_shards : nullptr};
}

KeyedInput::KeyedInput(const plan::JoinSide& side, std::vector<expr::ExprPtr> further,
                       const KeyDictionary& dictionary, const Context& context, std::size_t input,
                       std::string name)
    : key_(side.key),
      expressions_(values_of(side.key)),
      time_(side.time),
      dictionary_(dictionary),
      problems_(context.problems),
      facts_(context.input_facts(input)),
      node_(context.node.inputs[input]),
      width_(context.input_schema(input).size()),
      name_(std::move(name)) {
  std::ranges::move(further, std::back_inserter(expressions_));
  expressions_.push_back(side.time);
  expressions_.push_back(side.condition);
}

Needs KeyedInput::needs() const {
  Needs needs(width_);
  for (const expr::ExprPtr& expression : expressions_) needs.add(expression);
  time_.add_needs(needs);
  if (expressions_[expressions_.size() - 2] || problems_.logs_unmatched()) needs.add_origin();
  add_needs_of(problems_.tracer(), node_, needs);
  return needs;
}

std::unique_ptr<KeyedRows> KeyedInput::prepare(Batch batch) const {
  auto rows = std::make_unique<KeyedRows>();
  rows->values = problems_.evaluate(expressions_, batch, facts_.is_result);
  rows->batch = std::move(batch);
  const ColumnPtr condition = std::move(rows->values.back());
  rows->values.pop_back();
  rows->times = as_kernel_times(std::move(rows->values.back()));
  rows->values.pop_back();
  rows->stamps = time_.stamps(rows->batch);
  rows->keys = dictionary_.encode(std::span(rows->values).first(key_.size()), rows->batch.rows);
  flag_rows(*rows, condition.get());
  return rows;
}

void KeyedInput::flag_rows(KeyedRows& rows, const Column* condition) const {
  const auto flag = [&rows](std::uint8_t bit, auto applies) {
    rows.flags.resize(rows.batch.rows, 0);
    for (std::size_t row = 0; row < rows.batch.rows; ++row) rows.flags[row] |= applies(row) ? bit : 0;
  };
  const auto flag_nulls = [&](std::uint8_t bit, const Column& column) {
    if (column.may_have_nulls()) flag(bit, [&](std::size_t row) { return column.is_null(row); });
  };
  for (std::size_t part = 0; part < key_.size(); ++part) {
    if (!key_[part].nulls_match) flag_nulls(join::null_key, *rows.values[part]);
  }
  if (rows.times) flag_nulls(join::null_time, *rows.times);
  if (condition != nullptr) {
    flag(join::fails_condition, [&](std::size_t row) { return condition->values<std::uint8_t>()[row] == 0; });
  }
  if (const ColumnPtr& deletes = rows.batch.columns[Slots::of(rows.batch).deletes()]) {
    flag(join::deletes, [&](std::size_t row) { return deletes->values<std::uint8_t>()[row] != 0; });
  }
}

void KeyedInput::arrive(KeyedRows& rows, Watermark watermark) const {
  if (!rows.times) return;
  const std::span times(rows.times->values<Time>(), rows.batch.rows);
  // A stored row that is behind the watermark has a stamp already.
  if (facts_.live && std::ranges::any_of(times, [&](Time time) { return time < watermark.time; })) {
    auto stamps = make_stamps();
    auto column_stamps = make_stamps();
    for (std::size_t row = 0; row < times.size(); ++row) {
      const Watermark stamp = later(stamp_at(rows.stamps.get(), row), watermark);
      append_stamp(*stamps, stamp);
      if (time_.column()) append_stamp(*column_stamps, time_.to_column(stamp));
    }
    rows.stamps = std::move(stamps);
    if (const auto column = time_.column())
      rows.batch.columns[Slots{width_}.stamp(*column)] = std::move(column_stamps);
  }
  if (!rows.stamps) return;
  rows.stamp_times.resize(times.size());
  for (std::size_t row = 0; row < times.size(); ++row)
    rows.stamp_times[row] = stamp_at(rows.stamps.get(), row).time;
}

void KeyedInput::show(const KeyedRows& rows, std::size_t join, std::size_t side,
                      const join::Arrivals& arrivals) const {
  if (Witness* witness = problems_.witness())
    witness->arrived({join, side, rows.batch, std::span(rows.values).first(key_.size()), arrivals});
}

void KeyedInput::report_late(const KeyedRows& rows, std::size_t row, Time in_time_until,
                             join::OnLate policy) const {
  problems_.late({rows.batch, row, name_, rows.times->type, rows.times->values<Time>()[row],
                  stamp_at(rows.stamps.get(), row), in_time_until},
                 policy);
}

join::InputState KeyedInput::state(const Progress& progress) const {
  return {time_.watermark(progress).time,
          facts_.live,
          progress.caught_up,
          progress.is_live,
          progress.now_ns,
          progress.is_last,
          progress.settles};
}

}  // namespace tenon::run
