#include "pipeline/intake.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/holdings.h"
#include "tenon/error.h"

namespace tenon::detail {

Intake::Intake(Node& node, std::size_t input, const KeyFunction& key, KeyWords& words, bool is_timed)
    : node_(node),
      input_(input),
      is_timed_(is_timed),
      key_of_(node, key.function, *node.inputs[input]->type, input),
      words_(words),
      key_(words.stored_type(), 1) {}

join::Arrivals Intake::admit(const Chunk& chunk) {
  chunk_ = key_of_.apply(chunk);
  bool has_flags = words_.number(key_of_.results(), keys_.data(), flags_.data());
  key_of_.clear();
  join::Arrivals arrivals{.size = chunk_.size, .keys = keys_.data()};
  if (is_timed_) {
    arrivals.times = chunk_.times;
    arrivals.stamps = chunk_.stamps;
    if (std::count(chunk_.times, chunk_.times + chunk_.size, no_time) > 0) {
      has_flags = true;
      for (std::size_t i = 0; i < chunk_.size; ++i)
        flags_[i] |= chunk_.times[i] == no_time ? join::null_time : 0;
    }
  }
  if (has_flags) arrivals.flags = flags_.data();
  return arrivals;
}

Subject Intake::subject(std::size_t position) {
  return {{node_.inputs[input_]->type, chunk_.items[position]},
          input_,
          words_.key_of(keys_[position], (flags_[position] & join::null_key) != 0, key_[0])};
}

void Intake::report_late(std::size_t position, Time in_time_until, OnLate policy) {
  if (has_warned_ && policy != OnLate::fail && !node_.context.on_dead_letter) return;
  const Time stamp = chunk_.stamp(position);
  std::string message = fmt::format("an item of {} is late", node_.inputs[input_]->label());
  if (stamp > in_time_until) {
    message += fmt::format("; {} more disorder would have saved it",
                           span_text(round_span_up(Int128{stamp} - in_time_until)));
  }
  if (policy == OnLate::fail) throw Error(fmt::format("{}: {}", node_.label(), message));
  if (!std::exchange(has_warned_, true))
    node_.warn(message + ". Further late items of this input are counted without a warning.");
  node_.set_aside(subject(position), DeadLetter::Reason::late, std::move(message));
}

const RowId* HeldItems::keep(Chunk& chunk, bool keeps_times) {
  store_.keep(chunk.items, chunk.size, chunk.is_owned, ids_.data(), addresses_.data());
  chunk.items = addresses_.data();
  if (!keeps_times) return ids_.data();
  times_.resize(store_.end());
  for (std::size_t i = 0; i < chunk.size; ++i) times_[ids_[i]] = chunk.times[i];
  if (chunk.stamps == nullptr && stamps_.empty()) return ids_.data();
  stamps_.resize(store_.end(), start_of_time);
  for (std::size_t i = 0; i < chunk.size; ++i) stamps_[ids_[i]] = chunk.stamp(i);
  return ids_.data();
}

std::size_t HeldItems::position_of(RowId id) const {
  return static_cast<std::size_t>(std::ranges::find(ids_, id) - ids_.begin());
}

std::uint64_t HeldItems::save(HoldingsWriter& out, RowId id) {
  return out.logged(log_, store_, id, [&](ByteWriter& entry) {
    out.write_item(entry, codec_, store_[id]);
    if (!times_.empty()) entry.put(times_[id]);
    if (!stamps_.empty()) entry.put(stamps_[id]);
  });
}

RowId HeldItems::restore(HoldingsReader& in, std::uint64_t saved) {
  return in.logged(log_, saved, [this](ByteReader& entry) {
    const RowId id = HoldingsReader::read_item(entry, codec_, store_);
    for (Buffer<Time>* column : {&times_, &stamps_}) {
      if (entry.left() == 0 && column->empty()) continue;
      column->resize(store_.end(), start_of_time);
      if (entry.left() > 0) entry.into((*column)[id]);
    }
    return id;
  });
}

}  // namespace tenon::detail
