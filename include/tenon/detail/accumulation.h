#pragma once

#include "tenon/detail/nodes.h"

namespace tenon::detail {

template <class T, class A>
class TypedAccumulation final : public Accumulation {
 public:
  explicit TypedAccumulation(A empty) : empty_(std::move(empty)) {
    type = &item_type<A>;
    codec = &item_codec<A>;
    can_merge = has_merge;
  }

  void make_empty(void* accumulator) override { ::new (accumulator) A(empty_); }
  void add(void* accumulator, const void* item) override {
    static_cast<A*>(accumulator)->add(*static_cast<const T*>(item));
  }
  void merge(void* accumulator, const void* later) override {
    if constexpr (has_merge) static_cast<A*>(accumulator)->merge(*static_cast<const A*>(later));
  }

 private:
  static constexpr bool has_merge = requires(A& accumulator, const A& later) { accumulator.merge(later); };

  A empty_;
};

/// Its `result()`, or the accumulator itself if it has none.
template <class A>
auto total_of(void* address) {
  A& accumulator = *static_cast<A*>(address);
  if constexpr (requires { std::move(accumulator).result(); }) {
    return std::move(accumulator).result();
  } else {
    return std::move(accumulator);
  }
}

template <class A>
using TotalOf = decltype(total_of<A>(nullptr));

template <class K>
K key_in(const Totals& totals) {
  return restore<K>(*static_cast<const Stored<K>*>(totals.key));
}

}  // namespace tenon::detail
