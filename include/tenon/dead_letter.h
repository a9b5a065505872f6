#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "tenon/detail/keys.h"

namespace tenon {

/// An item that a node has set aside. It points into the run, so it lasts only as long as the call that gets
/// it.
class DeadLetter {
 public:
  enum class Reason : std::uint8_t { error, late, duplicate, lookup_failed };

  Reason reason = Reason::error;
  std::string_view node;
  /// The node's input: 0 for the only one or the left, 1 for the right, or the number of a branch.
  std::size_t side = 0;
  std::string message;
  /// For `error` and `lookup_failed`: what was thrown last.
  std::exception_ptr error;

  /// The item as it came, or null if it is not a T or there is none. Of a join's result: its left item.
  template <class T>
  const T* item() const {
    return items_[0].get<T>();
  }
  /// Of a join's result: its right item.
  template <class T>
  const T* right_item() const {
    return items_[1].get<T>();
  }
  /// The item's key, if the node had worked it out, and it is a K.
  template <class K>
  std::optional<K> key() const {
    const auto* stored = key_.get<detail::Stored<K>>();
    if (stored == nullptr || detail::is_null(*stored)) return std::nullopt;
    return detail::restore<K>(*stored);
  }

 private:
  friend class detail::Node;

  std::array<detail::AnyItem, 2> items_;
  detail::AnyItem key_;
};

}  // namespace tenon
