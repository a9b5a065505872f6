#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <new>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include "tenon/time.h"

// Nothing in `detail` is for users. The engine is compiled once, and knows items only by their addresses;
// these templates are the few loops that must know their types.
namespace tenon::detail {

class Graph;
class Node;

using Items = void* const*;

/// A container of items that can't be copied still claims that it can.
template <class T>
constexpr bool can_copy() {
  if constexpr (requires { typename T::allocator_type; }) {
    return can_copy<typename T::value_type>();
  } else if constexpr (requires { typename T::first_type; }) {
    return can_copy<typename T::first_type>() && can_copy<typename T::second_type>();
  } else {
    return std::is_copy_constructible_v<T>;
  }
}

struct ItemType;

/// What is known of one side of a join's results.
struct PairSide {
  const ItemType* type = nullptr;
  bool is_always_there = false;
  /// Whether the join is done with an item once it has given one result for it.
  bool is_given_up = false;
};

struct ItemType {
  /// If it throws, it leaves nothing constructed.
  using Construct = void (*)(Items from, Items to, std::size_t count);

  const std::type_info* id = nullptr;
  std::size_t size = 0;
  std::size_t alignment = 0;
  Construct move = nullptr;
  /// These two are null if it can't be copied, and if it needs no destruction.
  Construct copy = nullptr;
  void (*destroy)(Items items, std::size_t count) = nullptr;
  /// Only for a Pair.
  std::array<PairSide, 2> sides{};
  bool has_window = false;
};

template <class T>
void destroy_all(Items items, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) static_cast<T*>(items[i])->~T();
}

template <class T, class From>
void construct_all(Items from, Items to, std::size_t count) {
  std::size_t i = 0;
  try {
    for (; i < count; ++i) ::new (to[i]) T(static_cast<From>(*static_cast<T*>(from[i])));
  } catch (...) {
    destroy_all<T>(to, i);
    throw;
  }
}

template <class T>
inline constexpr ItemType item_type = [] {
  ItemType type{&typeid(T), sizeof(T), alignof(T), &construct_all<T, T&&>};
  if constexpr (can_copy<T>()) type.copy = &construct_all<T, const T&>;
  if constexpr (!std::is_trivially_destructible_v<T>) type.destroy = &destroy_all<T>;
  return type;
}();

struct AnyItem {
  const ItemType* type = nullptr;
  const void* address = nullptr;

  template <class T>
  const T* get() const {
    return address != nullptr && *type->id == typeid(T) ? static_cast<const T*>(address) : nullptr;
  }
};

/// A result of a join or a lookup. A missing side is null.
struct Pair {
  std::array<void*, 2> items{};
  Window window;
};

/// What a function asks of its argument.
struct Appetite {
  /// It may move from it, or change it.
  bool takes = false;
  /// Of a Pair: the sides that must be there, and those that it may move from.
  std::array<bool, 2> needs_side{};
  std::array<bool, 2> takes_side{};
  bool needs_window = false;
};

/// A user's function of one item.
class Function {
 public:
  Function(const ItemType* result_type, Appetite its_appetite)
      : result(result_type), appetite(its_appetite) {}
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  virtual ~Function() = default;

  /// Constructs the results side by side. If it throws, `done` says how many it has made.
  virtual void apply(Items items, std::size_t count, void* results, std::size_t& done) = 0;

  /// Null if it returns nothing.
  const ItemType* result;
  Appetite appetite;
};

using FunctionPtr = std::shared_ptr<Function>;

/// A function that can do with a constant item gets one, so that several nodes can share it.
template <class F, class T>
inline constexpr bool only_reads =
    std::is_invocable_v<F&, const T&> &&
    (can_copy<T>() || !std::is_copy_constructible_v<T> || !std::is_invocable_v<F&, T&&>);

template <class F, class T>
constexpr auto argument_form() {
  if constexpr (only_reads<F, T>) {
    return std::type_identity<const T&>();
  } else if constexpr (std::is_invocable_v<F&, T&&>) {
    return std::type_identity<T&&>();
  } else {
    return std::type_identity<T&>();
  }
}

template <class F, class T>
using Argument = typename decltype(argument_form<F, T>())::type;
template <class F, class T>
using Returned = std::invoke_result_t<F&, Argument<F, T>>;
template <class F, class T>
using ResultOf = std::remove_cvref_t<Returned<F, T>>;

template <class F, class T>
constexpr Appetite appetite_of() {
  if constexpr (std::is_same_v<T, Pair> && requires { F::appetite; }) {
    return F::appetite;
  } else {
    return {!only_reads<F, T>};
  }
}

template <class T, class Result, class F>
class TypedFunction final : public Function {
 public:
  TypedFunction(F function, Appetite its_appetite)
      : Function(result_type(), its_appetite), function_(std::move(function)) {}

  void apply(Items items, std::size_t count, void* results, std::size_t& done) override {
    std::size_t i = 0;
    try {
      for (; i < count; ++i) {
        auto&& item = static_cast<Argument<F, T>>(*static_cast<T*>(items[i]));
        if constexpr (std::is_void_v<Result>) {
          static_cast<void>(std::invoke(function_, std::forward<decltype(item)>(item)));
        } else {
          ::new (static_cast<Result*>(results) + i)
              Result(std::invoke(function_, std::forward<decltype(item)>(item)));
        }
      }
    } catch (...) {
      done = i;
      throw;
    }
    done = count;
  }

 private:
  static const ItemType* result_type() {
    if constexpr (std::is_void_v<Result>) {
      return nullptr;
    } else {
      return &item_type<Result>;
    }
  }

  F function_;
};

template <class T, class Result, class F>
FunctionPtr erase(F function, Appetite appetite = appetite_of<F, T>()) {
  return FunctionPtr(new TypedFunction<T, Result, F>(std::move(function), appetite));
}

}  // namespace tenon::detail
