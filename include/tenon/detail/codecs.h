#pragma once

#include <new>
#include <typeinfo>

#include "tenon/codec.h"

namespace tenon::detail {

/// Apart from ItemType, so that it is compiled only for what a node may hold.
struct ItemCodec {
  /// If the functions are null, the type that has no codec: this one, or a part of it.
  const std::type_info* id = nullptr;
  void (*encode)(const void* item, std::string& bytes) = nullptr;
  void (*decode)(std::string_view bytes, void* room) = nullptr;
  Shape::Part add_shape = nullptr;
};

template <class T>
inline constexpr ItemCodec item_codec = [] {
  if constexpr (HasCodec<T>) {
    return ItemCodec{
        &typeid(T),
        [](const void* item, std::string& bytes) { Encoder(bytes).write(*static_cast<const T*>(item)); },
        [](std::string_view bytes, void* room) { ::new (room) T(decoded<T>(bytes)); }, &add_shape<T>};
  } else {
    return ItemCodec{&typeid(std::remove_cvref_t<WithoutCodec<T>>)};
  }
}();

}  // namespace tenon::detail
