#include "pipeline/call.h"

namespace tenon::detail {

Call::Call(Node& node, FunctionPtr function, const ItemType& argument, std::size_t side)
    : node_(node), function_(std::move(function)), argument_(argument), side_(side), copy_(argument, 1) {
  if (function_->result != nullptr) results_.emplace(*function_->result);
}

void Call::attempt(Items items, std::size_t count, bool on_copy, std::size_t& done) {
  done = 0;
  if (on_copy) {
    copy_.clear();
    argument_.copy(items, copy_.items(), 1);
    copy_.grow(1);
  }
  function_->apply(on_copy ? copy_.items() : items, on_copy ? 1 : count, results_ ? results_->end() : nullptr,
                   done);
  copy_.clear();
}

Chunk Call::apply(const Chunk& chunk) {
  clear();
  dropped_.clear();
  const bool on_copy = appetite().takes && (!chunk.is_owned || node_.keeps_originals());
  std::size_t next = 0;
  std::size_t done = 0;
  const auto count_done = [&] {
    if (results_) results_->grow(done);
    next += done;
  };
  while (next < chunk.size) {
    try {
      attempt(chunk.items + next, chunk.size - next, on_copy, done);
    } catch (...) {
      count_done();
      const auto again = [&] { attempt(chunk.items + next, 1, on_copy, done); };
      if (!node_.recover(again, {{&argument_, chunk.items[next]}, side_})) {
        dropped_.push_back(next++);
        continue;
      }
    }
    count_done();
  }
  if (dropped_.empty()) return chunk;

  auto dropped = dropped_.begin();
  for (std::size_t i = 0; i < chunk.size; ++i) {
    if (dropped != dropped_.end() && *dropped == i) {
      ++dropped;
    } else {
      survivors_.add(chunk, i);
    }
  }
  return survivors_.take_like(chunk);
}

}  // namespace tenon::detail
