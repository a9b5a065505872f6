#pragma once

#include "base/bytes.h"
#include "join/arrivals.h"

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

}  // namespace tenon::join
