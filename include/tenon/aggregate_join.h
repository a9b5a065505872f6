#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>

#include "tenon/stream.h"

namespace tenon {

/// What an aggregate join gives for one item.
template <class K, class... Values>
struct Aggregates {
  /// The item's own. The key is a std::optional if any branch's may be empty.
  K key;
  std::optional<Timestamp> time;
  std::size_t branch = 0;
  /// For each branch, over its items of this key up to this time, the item itself included.
  std::tuple<Values...> values;
};

template <class K, class... V>
struct Codec<Aggregates<K, V...>>
    : detail::OwnCodec<Aggregates<K, V...>, &Aggregates<K, V...>::key, &Aggregates<K, V...>::time,
                       &Aggregates<K, V...>::branch, &Aggregates<K, V...>::values> {};

namespace detail {

template <class K, class... Others>
using SharedKey = std::conditional_t<(may_be_null<Others> || ...) && !is_optional<K>, std::optional<K>, K>;

template <class K, class... A>
Aggregates<K, TotalOf<A>...> aggregates_in(const Totals& totals) {
  Items accumulator = totals.accumulators;
  return {key_in<K>(totals), totals.time, totals.branch,
          std::tuple<TotalOf<A>...>{total_of<A>(*accumulator++)...}};
}

}  // namespace detail

/// Gives a result for every item of every branch. Make the branches with `Keyed::branch`.
template <class T, class K, class A, class... Ts, SameKindOfKey<K>... Ks, class... As>
[[nodiscard]] auto aggregate_join(const AggregateJoinOptions& options, Branch<T, K, A> first,
                                  Branch<Ts, Ks, As>... others) {
  constexpr auto finish = &detail::aggregates_in<detail::SharedKey<K, Ks...>, A, As...>;
  using Result = decltype(finish({}));
  return Stream<Result>(
      detail::add_aggregate_join({std::move(first.input), std::move(others.input)...}, options,
                                 /*is_single_sided=*/false, detail::erase<detail::Totals, Result>(finish)));
}

/// Gives a result only for the items of the first branch: a pair of a copy of the item, and its Aggregates.
template <std::copy_constructible T, class K, class A, class... Ts, SameKindOfKey<K>... Ks, class... As>
[[nodiscard]] auto left_aggregate_join(const AggregateJoinOptions& options, Branch<T, K, A> first,
                                       Branch<Ts, Ks, As>... others) {
  const auto finish = [](const detail::Totals& totals) {
    return std::pair(*static_cast<const T*>(totals.item), detail::aggregates_in<K, A, As...>(totals));
  };
  using Result = decltype(finish({}));
  return Stream<Result>(
      detail::add_aggregate_join({std::move(first.input), std::move(others.input)...}, options,
                                 /*is_single_sided=*/true, detail::erase<detail::Totals, Result>(finish)));
}

}  // namespace tenon
