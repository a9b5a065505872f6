#pragma once

#include <tuple>

#include "tenon/detail/items.h"

// Calls a user's function of a join's two sides, in whichever form it takes each of them.
namespace tenon::detail {

template <class T>
using SideForms = std::tuple<const T*, const T&, T&&, T*>;

inline constexpr std::size_t side_forms = 4;
/// Each form of the left side with each of the right, without a window and then with one.
inline constexpr std::size_t pair_forms = 2 * side_forms * side_forms;

template <class L, class R, std::size_t Number>
struct PairForm {
  using Left = std::tuple_element_t<Number / side_forms % side_forms, SideForms<L>>;
  using Right = std::tuple_element_t<Number % side_forms, SideForms<R>>;
  static constexpr bool has_window = Number >= pair_forms / 2;

  template <class F>
  static constexpr bool fits() {
    if constexpr (has_window) {
      return std::is_invocable_v<F&, Left, Right, const Window&>;
    } else {
      return std::is_invocable_v<F&, Left, Right>;
    }
  }
};

/// `pair_forms` if none fits.
template <class F, class L, class R, std::size_t Number = 0>
constexpr std::size_t first_fitting_form() {
  if constexpr (Number == pair_forms) {
    return pair_forms;
  } else if constexpr (PairForm<L, R, Number>::template fits<F>()) {
    return Number;
  } else {
    return first_fitting_form<F, L, R, Number + 1>();
  }
}

template <class Form>
inline constexpr bool can_change = !std::is_const_v<std::remove_pointer_t<std::remove_reference_t<Form>>>;

template <class Form>
Form side_as(void* item) {
  if constexpr (std::is_reference_v<Form>) {
    return static_cast<Form>(*static_cast<std::remove_reference_t<Form>*>(item));
  } else {
    return static_cast<Form>(item);
  }
}

/// A function of two sides, as one of a Pair.
template <class L, class R, class F>
struct OnPair {
  using Form = PairForm<L, R, first_fitting_form<F, L, R>()>;
  using Left = typename Form::Left;
  using Right = typename Form::Right;

  static constexpr Appetite appetite{can_change<Left> || can_change<Right>,
                                     {std::is_reference_v<Left>, std::is_reference_v<Right>},
                                     {can_change<Left>, can_change<Right>},
                                     Form::has_window};

  decltype(auto) operator()(const Pair& pair) {
    if constexpr (Form::has_window) {
      return std::invoke(function, side_as<Left>(pair.items[0]), side_as<Right>(pair.items[1]), pair.window);
    } else {
      return std::invoke(function, side_as<Left>(pair.items[0]), side_as<Right>(pair.items[1]));
    }
  }

  F function;
};

}  // namespace tenon::detail
