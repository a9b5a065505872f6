#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "run/source.h"

namespace tenon::run {

/// What a store says about one key.
struct Answer {
  /// The key's rows, each a line in the store's own spelling. A miss has none.
  std::string records;
  /// Why there is no answer, if there is none.
  std::optional<std::string> failure;
};

/// A database or a service that a lookup asks. Once it is destroyed, no reply comes.
class Store {
 public:
  /// Gets the answers for the keys from `first` on, and may move from them.
  using Reply = std::function<void(std::size_t first, std::span<Answer> answers)>;

  virtual ~Store() = default;

  /// Any thread, and it does not wait. There is a column for each of the lookup's questions, and no NULL.
  /// Each key is answered once, on a thread of the store's, in any order.
  virtual void ask(Batch keys, Reply reply) = 0;

  /// Makes rows of the records of some answers, with a slot for each column of the store. Lines count from 1.
  virtual Decoded decode(Buffer<char> records) const = 0;
};

}  // namespace tenon::run
