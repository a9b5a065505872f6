#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>

#include "tenon/concepts.h"
#include "tenon/detail/nodes.h"

namespace tenon {

/// The answer that a lookup owes for one key. Give it once: at once or later, on any thread. One that comes
/// after a time-out or after the run is ignored, and a Reply that is destroyed with none has failed.
template <class V>
class Reply {
 public:
  Reply(std::shared_ptr<detail::ReplyBox> box, detail::ReplyBox::Ticket ticket)
      : box_(std::move(box)), ticket_(ticket) {}
  Reply(Reply&&) noexcept = default;
  Reply& operator=(Reply&& other) noexcept {
    Reply replaced(std::move(*this));
    box_ = std::move(other.box_);
    ticket_ = other.ticket_;
    return *this;
  }
  ~Reply() {
    if (box_) box_->abandon(ticket_);
  }

  void found(V value) { answer(std::addressof(value), nullptr); }
  void missing() { answer(nullptr, nullptr); }
  /// The node's ErrorPolicy says what follows. A failure is never taken for a miss.
  void fail(std::exception_ptr error) {
    if (error) return answer(nullptr, std::move(error));
    Reply abandoned(std::move(*this));
  }

  /// Stops when the answer is no longer wanted: the attempt has timed out, or the run is over.
  std::stop_token stop_token() const { return box_ ? box_->stop_token(ticket_) : std::stop_token(); }

 private:
  void answer(void* value, std::exception_ptr error) {
    if (!box_) return;
    box_->answer(ticket_, value, std::move(error));
    box_.reset();
  }

  std::shared_ptr<detail::ReplyBox> box_;
  detail::ReplyBox::Ticket ticket_;
};

namespace detail {

template <class K>
const auto& unwrapped(const K& key) {
  if constexpr (is_optional<K>) {
    return *key;
  } else {
    return key;
  }
}

/// What a store is asked: never an empty optional.
template <class F, class T>
using QuestionFor = decltype(unwrapped(std::declval<std::invoke_result_t<F&, const T&>>()));

template <class Table, class K>
inline constexpr bool is_table = requires(const Table& table, K key) { table.find(key)->second; };

template <class Store, class K>
auto looked_up_type() {
  if constexpr (is_table<Store, K>) {
    return std::type_identity<std::remove_cvref_t<decltype(std::declval<const Store&>().begin()->second)>>();
  } else if constexpr (std::is_invocable_v<Store&, K>) {
    using Answer = std::remove_cvref_t<std::invoke_result_t<Store&, K>>;
    if constexpr (is_optional<Answer>) return std::type_identity<typename Answer::value_type>();
  }
}
template <class Store, class K>
using LookedUp = typename decltype(looked_up_type<std::remove_reference_t<Store>, K>())::type;

/// `Store` is a reference if the caller keeps it.
template <class T, class V, class F, class Store, bool AnswersLater>
class TypedAsker final : public Asker {
 public:
  TypedAsker(F key_of, Store&& store) : key_of_(std::move(key_of)), store_(std::forward<Store>(store)) {
    value_type = &item_type<V>;
  }

  Answer ask(const void* item, void* room, const std::shared_ptr<ReplyBox>& box,
             ReplyBox::Ticket ticket) override {
    auto&& key = std::invoke(key_of_, *static_cast<const T*>(item));
    if constexpr (may_be_null<decltype(key)>) {
      if (is_null_key(key)) return {};
    }
    if constexpr (AnswersLater) {
      std::invoke(store_, unwrapped(key), Reply<V>(box, ticket));
      return {true};
    } else if constexpr (is_table<std::remove_reference_t<Store>, QuestionFor<F, T>>) {
      const auto& table = store_;
      const auto found = table.find(unwrapped(key));
      return {false, found == table.end() ? nullptr : std::addressof(found->second)};
    } else {
      std::optional<V> value = std::invoke(store_, unwrapped(key));
      return {false, value ? ::new (room) V(std::move(*value)) : nullptr};
    }
  }

 private:
  template <class K>
  static bool is_null_key(const K& key) {
    if constexpr (is_optional<K>) {
      return !key || is_null_key(*key);
    } else if constexpr (may_be_null<K>) {
      return is_null(store(key));
    } else {
      return false;
    }
  }

  F key_of_;
  Store store_;
};

}  // namespace detail

/// A map that has `find`, or a function that takes a key and returns a std::optional.
template <class Store, class K>
concept MapOrFunctionOfKey =
    !std::is_void_v<decltype(detail::looked_up_type<std::remove_reference_t<Store>, K>())>;

/// It takes a key and a `Reply<V>`.
template <class F, class K, class V>
concept FunctionOfKeyAndReply = std::is_invocable_v<F&, K, Reply<V>>;

}  // namespace tenon
