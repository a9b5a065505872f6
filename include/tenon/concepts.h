#pragma once

#include <concepts>
#include <iterator>
#include <optional>
#include <stop_token>
#include <type_traits>

#include "tenon/detail/pairs.h"
#include "tenon/detail/times.h"

// What the library asks of your types and functions. A compiler names the one that does not hold.
namespace tenon {

namespace detail {

template <class Range>
using IteratorOf = decltype(std::ranges::begin(std::declval<Range&>()));
template <class Range>
using ElementOf = std::iter_value_t<IteratorOf<Range>>;

template <class Range>
inline constexpr bool is_range = requires(Range& range) {
  { std::ranges::begin(range) } -> std::input_iterator;
  std::ranges::end(range);
};

template <class F>
auto generate(F& generator, const std::stop_token& stop) {
  if constexpr (std::is_invocable_v<F&, std::stop_token>) {
    return std::invoke(generator, stop);
  } else if constexpr (std::is_invocable_v<F&>) {
    return std::invoke(generator);
  }
}
template <class F>
using Generated = decltype(generate(std::declval<std::decay_t<F>&>(), {}));

template <class A, class T>
inline constexpr bool can_add = requires(A& accumulator, const T& item) { accumulator.add(item); };

}  // namespace detail

/// What a stream can carry: a value that can be moved.
template <class T>
concept Item = std::is_object_v<T> && std::is_move_constructible_v<T>;

/// It takes `const T&`, or `T&&` to own the item.
template <class F, class T>
concept FunctionOf = std::is_invocable_v<F&, detail::Argument<F, T>>;

template <class F, class T>
concept MappingOf = FunctionOf<F, T> && Item<detail::ResultOf<F, T>>;

template <class F, class T>
concept TestOf = std::is_invocable_v<F&, const T&> && std::is_constructible_v<bool, detail::Returned<F, T>>;

/// It returns a range of items.
template <class F, class T>
concept ExpansionOf = FunctionOf<F, T> && detail::is_range<detail::ResultOf<F, T>>;

/// It has `==` and a std::hash, or is a std::chrono time, or is an optional, a pair or a tuple of such.
template <class K>
concept HashableKey = detail::is_hashable<detail::Stored<K>>();

template <class F, class T>
concept HashableKeyOf = std::is_invocable_v<F&, const T&> && HashableKey<std::invoke_result_t<F&, const T&>>;

/// Apart from being optional, the kind of string, and the width of an integer. std::uint64_t meets only
/// itself.
template <class A, class B>
concept SameKindOfKey = std::is_same_v<detail::Stored<A>, detail::Stored<B>>;

/// It returns a std::chrono time point or duration, perhaps an optional one.
template <class F, class T>
concept ChronoTimeOf = std::is_invocable_v<F&, const T&> &&
                       detail::is_time<std::remove_cvref_t<std::invoke_result_t<F&, const T&>>>;

/// It takes the two sides, and perhaps a Window. Each side may be `const T*`, which is null if the side is
/// missing; `const T&` if it never is; and `T*` or `T&&` to own an item that the join is done with.
template <class F, class L, class R>
concept FunctionOfPair = detail::first_fitting_form<F, L, R>() < detail::pair_forms;

/// It returns the next item as a std::optional, which is empty at the end. It may take a std::stop_token.
template <class F>
concept GeneratorFunction = detail::is_optional<detail::Generated<F>>;

template <class S>
concept RangeOrGenerator = detail::is_range<S> || GeneratorFunction<S>;

/// It can be copied, and has `add(item)`. It may have `result()`, and `merge(later)`, which makes long ranges
/// and sliding windows cheap.
template <class A, class T>
concept AccumulatorOf = std::is_copy_constructible_v<A> && detail::can_add<A, T>;

}  // namespace tenon
