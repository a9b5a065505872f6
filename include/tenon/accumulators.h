#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/codec.h"
#include "tenon/error.h"

// The everyday accumulators. Each is named after the member that it reads, as in `Sum<&Order::amount>()`; a
// lambda that captures nothing will do too, with the item's type as a second argument. For anything else,
// write a struct like these: see AccumulatorOf.
namespace tenon {

namespace detail {

template <class Member>
struct Owner;
template <class Member, class T>
struct Owner<Member T::*> {
  using Type = T;
};

template <auto Member>
using OwnerOf = typename Owner<decltype(Member)>::Type;
template <auto ValueOf, class T>
using Value = std::remove_cvref_t<std::invoke_result_t<decltype(ValueOf), const T&>>;

template <auto ValueOf, class T, class Before>
class Extreme {
 public:
  void add(const T& item) { offer(std::invoke(ValueOf, item)); }
  void merge(const Extreme& later) {
    if (later.best_) offer(*later.best_);
  }
  std::optional<Value<ValueOf, T>> result() const { return best_; }

 private:
  friend struct Codec<Extreme>;

  void offer(const Value<ValueOf, T>& value) {
    if (!best_ || Before()(value, *best_)) best_ = value;
  }

  std::optional<Value<ValueOf, T>> best_;
};

}  // namespace detail

class Count {
 public:
  void add(const auto& /*item*/) { ++count_; }
  void merge(const Count& later) { count_ += later.count_; }
  std::uint64_t result() const { return count_; }

 private:
  friend struct Codec<Count>;

  std::uint64_t count_ = 0;
};

/// Zero over no items. Integers are added in 64 bits, and a total past that throws an Error.
template <auto ValueOf, class T = detail::OwnerOf<ValueOf>>
class Sum {
  using Value = detail::Value<ValueOf, T>;
  using Widest = std::conditional_t<std::is_signed_v<Value>, std::int64_t, std::uint64_t>;
  using Total = std::conditional_t<std::is_integral_v<Value>, Widest, Value>;

 public:
  void add(const T& item) { increase(std::invoke(ValueOf, item)); }
  void merge(const Sum& later) { increase(later.total_); }
  Total result() const { return total_; }

 private:
  friend struct Codec<Sum>;

  void increase(const Total& amount) {
    if constexpr (std::is_integral_v<Total>) {
      Total sum = 0;
      if (__builtin_add_overflow(total_, amount, &sum)) throw Error("the sum does not fit 64 bits");
      total_ = sum;
    } else {
      total_ += amount;
    }
  }

  Total total_{};
};

/// This one, Min and Max are empty over no items.
template <auto ValueOf, class T = detail::OwnerOf<ValueOf>>
class Mean {
 public:
  void add(const T& item) {
    total_ += static_cast<double>(std::invoke(ValueOf, item));
    ++count_;
  }
  void merge(const Mean& later) {
    total_ += later.total_;
    count_ += later.count_;
  }
  std::optional<double> result() const {
    return count_ == 0 ? std::nullopt : std::optional(total_ / static_cast<double>(count_));
  }

 private:
  friend struct Codec<Mean>;

  double total_ = 0;
  std::uint64_t count_ = 0;
};

template <auto ValueOf, class T = detail::OwnerOf<ValueOf>>
using Min = detail::Extreme<ValueOf, T, std::less<>>;
template <auto ValueOf, class T = detail::OwnerOf<ValueOf>>
using Max = detail::Extreme<ValueOf, T, std::greater<>>;

/// It has no `merge`: to merge lists costs more than to make each afresh.
template <auto ValueOf, class T = detail::OwnerOf<ValueOf>>
class List {
 public:
  void add(const T& item) { values_.push_back(std::invoke(ValueOf, item)); }
  std::vector<detail::Value<ValueOf, T>> result() && { return std::move(values_); }

 private:
  friend struct Codec<List>;

  std::vector<detail::Value<ValueOf, T>> values_;
};

template <>
struct Codec<Count> : MemberCodec<Count, &Count::count_> {};
template <auto V, class T>
struct Codec<Sum<V, T>> : detail::OwnCodec<Sum<V, T>, &Sum<V, T>::total_> {};
template <auto V, class T>
struct Codec<Mean<V, T>> : MemberCodec<Mean<V, T>, &Mean<V, T>::total_, &Mean<V, T>::count_> {};
template <auto V, class T, class Before>
struct Codec<detail::Extreme<V, T, Before>>
    : detail::OwnCodec<detail::Extreme<V, T, Before>, &detail::Extreme<V, T, Before>::best_> {};
template <auto V, class T>
struct Codec<List<V, T>> : detail::OwnCodec<List<V, T>, &List<V, T>::values_> {};

}  // namespace tenon
