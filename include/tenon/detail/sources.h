#pragma once

#include "tenon/concepts.h"
#include "tenon/detail/nodes.h"

// Ranges and generators, as the engine reads them. `Range` is a reference if the caller keeps the range.
namespace tenon::detail {

template <class Range>
class RangeElements final : public Elements {
 public:
  explicit RangeElements(Range&& range) : range_(std::forward<Range>(range)) {
    are_owned = !std::is_reference_v<Range> && !std::ranges::enable_view<Plain> &&
                !std::is_const_v<std::remove_reference_t<std::iter_reference_t<IteratorOf<Range>>>>;
  }

  std::size_t open() override {
    at_ = std::ranges::begin(range_);
    return std::ranges::size(range_);
  }

  void next(void** items, std::size_t count) override {
    auto at = at_;
    for (std::size_t i = 0; i < count; ++i, ++at)
      items[i] = const_cast<ElementOf<Range>*>(std::addressof(*at));
    at_ = at;
  }

 private:
  using Plain = std::remove_cvref_t<Range>;

  Range range_;
  IteratorOf<Range> at_{};
};

template <class Range>
class RangeGenerator final : public Generator {
 public:
  explicit RangeGenerator(Range&& range) : range_(std::forward<Range>(range)) {
    using Sentinel = decltype(std::ranges::end(range_));
    replays = std::forward_iterator<IteratorOf<Range>>;
    is_stored = replays && (std::ranges::sized_range<Range> || std::is_same_v<IteratorOf<Range>, Sentinel>);
  }

  // It steps only when the next item is wanted, since a step may wait for input.
  bool next(void* item, const std::stop_token& /*stop*/) override {
    if (!at_) at_.emplace(std::ranges::begin(range_));
    if (is_done_with_item_) {
      // A step that has thrown is taken again, unless that has ended the range, as it ends a coroutine.
      if (std::exchange(is_stepping_, true) && *at_ == std::ranges::end(range_)) return false;
      ++*at_;
      is_done_with_item_ = is_stepping_ = false;
    }
    if (*at_ == std::ranges::end(range_)) return false;
    if constexpr (can_copy<ElementOf<Range>>()) {
      ::new (item) ElementOf<Range>(**at_);
    } else {
      ::new (item) ElementOf<Range>(std::ranges::iter_move(*at_));
    }
    is_done_with_item_ = true;
    return true;
  }
  void skip() override { is_done_with_item_ = at_.has_value(); }

 private:
  Range range_;
  std::optional<IteratorOf<Range>> at_;
  bool is_done_with_item_ = false;
  bool is_stepping_ = false;
};

template <class F>
class FunctionGenerator final : public Generator {
 public:
  explicit FunctionGenerator(F function) : function_(std::move(function)) {}

  bool next(void* item, const std::stop_token& stop) override {
    Generated<F> generated = generate(function_, stop);
    if (generated) ::new (item) typename Generated<F>::value_type(std::move(*generated));
    return generated.has_value();
  }

 private:
  F function_;
};

template <class Range>
inline constexpr bool stands_in_memory =
    std::ranges::sized_range<Range> && std::is_lvalue_reference_v<std::iter_reference_t<IteratorOf<Range>>> &&
    (std::contiguous_iterator<IteratorOf<Range>> ||
     (std::forward_iterator<IteratorOf<Range>> && !std::ranges::enable_view<std::remove_cvref_t<Range>>));

template <class Supply>
auto erase_supply(Supply&& supply) {
  if constexpr (!is_range<Supply>) {
    return std::unique_ptr<Generator>(
        new FunctionGenerator<std::decay_t<Supply>>(std::forward<Supply>(supply)));
  } else if constexpr (stands_in_memory<Supply>) {
    return std::unique_ptr<Elements>(new RangeElements<Supply>(std::forward<Supply>(supply)));
  } else {
    return std::unique_ptr<Generator>(new RangeGenerator<Supply>(std::forward<Supply>(supply)));
  }
}

template <class Supply>
auto supplied_type() {
  if constexpr (is_range<Supply>) {
    return std::type_identity<ElementOf<Supply>>();
  } else {
    return std::type_identity<typename Generated<Supply>::value_type>();
  }
}
template <class Supply>
using Supplied = typename decltype(supplied_type<Supply>())::type;

/// With the items' own time, if they have a member or a method `timestamp`.
template <class T>
SourceSpec source_spec(std::string name, const SourceOptions& options) {
  SourceSpec spec{std::move(name), &item_type<T>, nullptr, false, options};
  if constexpr (requires { &T::timestamp; }) {
    if constexpr (ChronoTimeOf<decltype(&T::timestamp), T>) {
      spec.time = erase_time<T>(&T::timestamp);
    } else {
      spec.has_other_timestamp = true;
    }
  }
  return spec;
}

template <class T, class F>
SourceSpec source_spec(std::string name, F time_of, const SourceOptions& options) {
  return {std::move(name), &item_type<T>, erase_time<T>(std::move(time_of)), false, options};
}

}  // namespace tenon::detail
