#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "data/text_parse_quick.h"
#include "format/cell.h"

// Short cuts that read four cells at a time, on machines that have the vectors for it. They take some of what
// those of text_parse_quick.h take, and give the same values. Each adds the places of the cells that it
// declines to `rest`, in order, and may leave anything as their values. `Cells` is PlainCells or a span.
namespace tenon::format::bulk {

using Places = Buffer<std::uint32_t>;

/// Declines the cells from `first` up to `end`.
void decline(std::size_t first, std::size_t end, Places& rest);

struct NumberRules {
  /// Cells of this form are declined.
  Form refused = Form::null;
  /// For doubles.
  char mark = '.';
  /// For integers.
  std::int64_t least = 0;
  std::int64_t greatest = 0;
};

/// Numbers of up to 16 characters.
template <class Cells>
void read_integers(Cells cells, const NumberRules& rules, std::int64_t* values, Places& rest);
template <class Cells>
void read_reals(Cells cells, const NumberRules& rules, double* values, Places& rest);

/// Runs of timestamps that have one date and one offset.
template <class Cells>
void read_timestamps(Cells cells, quick::Timestamps& reader, std::int64_t* values, Places& rest);

}  // namespace tenon::format::bulk
