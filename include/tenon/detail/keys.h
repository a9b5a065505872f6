#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "tenon/detail/codecs.h"
#include "tenon/detail/items.h"

// A key is stored in a form that owns its text, has integers of one width, and may be empty in each part. So
// `int` meets `std::optional<long>`, and `std::string` meets `std::string_view`.
namespace tenon::detail {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
inline constexpr bool is_tuple = false;
template <class... Parts>
inline constexpr bool is_tuple<std::tuple<Parts...>> = true;

template <class K>
struct KeyForm {
  static auto leaf() {
    if constexpr (std::is_convertible_v<const K&, std::string_view>) {
      return std::type_identity<std::string>();
    } else if constexpr (std::is_integral_v<K> && (std::is_signed_v<K> ? sizeof(K) <= 8 : sizeof(K) < 8)) {
      return std::type_identity<std::int64_t>();
    } else if constexpr (std::is_integral_v<K> && sizeof(K) == 8) {
      return std::type_identity<std::uint64_t>();
    } else {
      return std::type_identity<K>();
    }
  }
  using Stored = std::optional<typename decltype(leaf())::type>;
  /// As results have it: never a view.
  using Owned = std::conditional_t<std::is_convertible_v<const K&, std::string_view>, std::string, K>;
  static constexpr bool may_be_null = std::is_pointer_v<K> && std::is_same_v<Owned, std::string>;
};

template <class K>
using Stored = typename KeyForm<std::decay_t<K>>::Stored;
template <class K>
using Owned = typename KeyForm<std::decay_t<K>>::Owned;
template <class K>
inline constexpr bool may_be_null = KeyForm<std::decay_t<K>>::may_be_null;

template <class K>
struct KeyForm<std::optional<K>> {
  using Stored = detail::Stored<K>;
  using Owned = std::optional<detail::Owned<K>>;
  static constexpr bool may_be_null = true;
};

template <class... Parts>
struct KeyForm<std::tuple<Parts...>> {
  using Stored = std::tuple<detail::Stored<Parts>...>;
  using Owned = std::tuple<detail::Owned<Parts>...>;
  static constexpr bool may_be_null = (detail::may_be_null<Parts> || ...);
};

template <class First, class Second>
struct KeyForm<std::pair<First, Second>> : KeyForm<std::tuple<First, Second>> {
  using Owned = std::pair<detail::Owned<First>, detail::Owned<Second>>;
};

template <class K>
Stored<K> store(K&& key) {
  using Plain = std::decay_t<K>;
  if constexpr (is_optional<Plain>) {
    return key ? store(*std::forward<K>(key)) : Stored<K>();
  } else if constexpr (is_tuple<Stored<K>>) {
    return std::apply(
        [](auto&&... parts) { return Stored<K>(store(std::forward<decltype(parts)>(parts))...); },
        std::forward<K>(key));
  } else {
    if constexpr (may_be_null<K> && !std::is_array_v<std::remove_reference_t<K>>) {
      if (key == nullptr) return std::nullopt;
    }
    return Stored<K>(std::in_place, std::forward<K>(key));
  }
}

/// As in SQL, a key with an empty part is equal to no other.
template <class S>
bool is_null(const S& stored) {
  if constexpr (is_tuple<S>) {
    return std::apply([](const auto&... parts) { return (is_null(parts) || ...); }, stored);
  } else {
    return !stored.has_value();
  }
}

template <class K, class S>
K restore(const S& stored) {
  if constexpr (is_optional<K>) {
    if (is_null(stored)) return std::nullopt;
    return restore<typename K::value_type>(stored);
  } else if constexpr (is_tuple<S>) {
    return [&]<std::size_t... Part>(std::index_sequence<Part...>) {
      return K(restore<std::tuple_element_t<Part, K>>(std::get<Part>(stored))...);
    }(std::make_index_sequence<std::tuple_size_v<S>>());
  } else if constexpr (std::is_same_v<K, std::string>) {
    return stored.value_or(K());
  } else {
    return static_cast<K>(*stored);
  }
}

template <class S>
constexpr bool is_hashable() {
  if constexpr (is_tuple<S>) {
    return []<class... Parts>(std::tuple<Parts...>*) {
      return (is_hashable<Parts>() && ...);
    }(static_cast<S*>(nullptr));
  } else {
    using Leaf = typename S::value_type;
    return std::equality_comparable<Leaf> &&
           (std::is_default_constructible_v<std::hash<Leaf>> || requires { typename Leaf::period; });
  }
}

std::uint64_t hash_text(std::string_view text, std::uint64_t seed);
std::uint64_t hash_word(std::uint64_t word, std::uint64_t seed);

template <class S>
std::uint64_t hash_key(const S& stored, std::uint64_t seed) {
  if constexpr (is_tuple<S>) {
    std::apply([&](const auto&... parts) { ((seed = hash_key(parts, seed)), ...); }, stored);
    return seed;
  } else {
    using Leaf = typename S::value_type;
    if (!stored) return hash_word(seed, 1);
    if constexpr (std::is_same_v<Leaf, std::string>) {
      return hash_text(*stored, seed);
    } else if constexpr (std::is_default_constructible_v<std::hash<Leaf>>) {
      return hash_word(std::hash<Leaf>()(*stored), seed);
    } else if constexpr (requires { stored->count(); }) {
      return hash_word(std::hash<typename Leaf::rep>()(stored->count()), seed);
    } else {
      return hash_word(std::hash<typename Leaf::rep>()(stored->time_since_epoch().count()), seed);
    }
  }
}

template <class S>
inline constexpr bool is_word = false;
template <class Leaf>
inline constexpr bool is_word<std::optional<Leaf>> =
    (std::is_integral_v<Leaf> || std::is_enum_v<Leaf>) && sizeof(Leaf) <= 8;

struct KeyType {
  const ItemType* stored = nullptr;
  const ItemCodec* codec = nullptr;
  const void* null_key = nullptr;
  /// Of keys that stand side by side: each one's word, or else its hash, and whether it is null. Returns
  /// whether any is.
  bool (*digest)(const void* keys, std::size_t count, std::uint64_t seed, std::uint64_t* words,
                 std::uint8_t* nulls) = nullptr;
  bool (*equal)(const void* a, const void* b) = nullptr;
  /// Null unless a key is its own word.
  void (*from_word)(std::uint64_t word, void* key) = nullptr;
};

template <class S>
bool digest_all(const void* keys, std::size_t count, std::uint64_t seed, std::uint64_t* words,
                std::uint8_t* nulls) {
  bool has_null = false;
  for (std::size_t i = 0; i < count; ++i) {
    const S& key = static_cast<const S*>(keys)[i];
    if constexpr (is_word<S>) {
      words[i] = key ? static_cast<std::uint64_t>(*key) : 0;
    } else {
      words[i] = hash_key(key, seed);
    }
    nulls[i] = is_null(key) ? 1 : 0;
    has_null |= is_null(key);
  }
  return has_null;
}

template <class S>
inline const S null_key{};

template <class S>
inline constexpr KeyType key_type = [] {
  KeyType type{&item_type<S>, &item_codec<S>, &null_key<S>, &digest_all<S>,
               [](const void* a, const void* b) -> bool {
                 return *static_cast<const S*>(a) == *static_cast<const S*>(b);
               }};
  if constexpr (is_word<S>) {
    type.from_word = [](std::uint64_t word, void* key) {
      ::new (key) S(static_cast<typename S::value_type>(word));
    };
  }
  return type;
}();

/// How to find the key of an item.
struct KeyFunction {
  FunctionPtr function;
  const KeyType* type = nullptr;
  bool may_be_null = false;
};

/// The key that some functions of a T make together.
template <class T, class... Parts>
struct KeyOf {
  using Key = std::tuple<std::invoke_result_t<Parts&, const T&>...>;
  static Key of(const T& item, Parts&... parts) { return Key(std::invoke(parts, item)...); }
};
template <class T, class Part>
struct KeyOf<T, Part> {
  using Key = std::invoke_result_t<Part&, const T&>;
  static Key of(const T& item, Part& part) { return std::invoke(part, item); }
};

template <class T, class... Parts>
KeyFunction erase_key(Parts... parts) {
  using Key = typename KeyOf<T, Parts...>::Key;
  auto key_of = [... parts = std::move(parts)](const T& item) mutable {
    return store(KeyOf<T, Parts...>::of(item, parts...));
  };
  return {erase<T, Stored<Key>>(std::move(key_of), {}), &key_type<Stored<Key>>, may_be_null<Key>};
}

}  // namespace tenon::detail
