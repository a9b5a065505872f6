#pragma once

#include "base/bytes.h"
#include "join/kernel.h"

// How checkpoints spell what all kernels have.
namespace tenon::join {

inline void save(const InputState& input, ByteWriter& out) {
  out.put(input.watermark, input.live, input.caught_up, input.has_given_live_rows, input.now_ns,
          input.has_been_caught_up, input.has_been_live);
}

inline InputState load_input_state(ByteReader& in) {
  InputState input;
  in.into(input.watermark, input.live, input.caught_up, input.has_given_live_rows, input.now_ns,
          input.has_been_caught_up, input.has_been_live);
  return input;
}

/// These throw Damaged for what no kernel with these rules has saved. A kernel trusts what it imports.
void require_possible(const Rules& rules, const Record& record);
void require_possible(const Windows& windows, WindowRange of_one_row);

}  // namespace tenon::join
