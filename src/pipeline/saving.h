#pragma once

#include <optional>

#include "base/bytes.h"
#include "pipeline/fit.h"
#include "pipeline/holdings.h"
#include "tenon/rules.h"

// What a node needs to save its state, and to get it back.
namespace tenon::detail {

struct Restoring {
  /// What `Node::save` wrote.
  ByteReader state;
  HoldingsReader holdings;
  /// By the pipeline's clock, from the checkpoint to now.
  Time pause = 0;

  /// For a wait that the pause must not count towards.
  std::optional<Time> after_pause(std::optional<Time> time) const {
    return time ? std::optional(shifted(*time, pause)) : std::nullopt;
  }
};

template <Plain T>
void put_optional(ByteWriter& out, const std::optional<T>& value) {
  out.put(value.has_value(), value.value_or(T()));
}

template <Plain T>
std::optional<T> get_optional(ByteReader& in) {
  const bool has_value = in.get<bool>();
  const T value = in.get<T>();
  return has_value ? std::optional(value) : std::nullopt;
}

/// One whose values are 0 to `last`.
template <class Enum>
Enum get_enum(ByteReader& in, Enum last) {
  const auto number = in.get<std::uint8_t>();
  ByteReader::require(number <= static_cast<std::uint8_t>(last));
  return static_cast<Enum>(number);
}

inline void put_counts(ByteWriter& out, const Counts& counts) {
  out.put(counts.rows, counts.matched, counts.unmatched, counts.late, counts.duplicate);
}

inline Counts get_counts(ByteReader& in) {
  Counts counts;
  in.into(counts.rows, counts.matched, counts.unmatched, counts.late, counts.duplicate);
  return counts;
}

}  // namespace tenon::detail
