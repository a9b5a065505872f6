#pragma once

#include <cstdint>
#include <vector>

namespace tenon::join {

/// Values named by small numbers, from 1, which are used again once they are given back.
template <class Value>
class Pool {
 public:
  using Handle = std::uint32_t;

  /// The value is as its last user left it. References to the others do not survive this.
  Handle take() {
    if (free_.empty()) {
      values_.emplace_back();
      return static_cast<Handle>(values_.size() - 1);
    }
    const Handle handle = free_.back();
    free_.pop_back();
    return handle;
  }
  Handle add(Value value) {
    const Handle handle = take();
    values_[handle] = std::move(value);
    return handle;
  }
  void give_back(Handle handle) { free_.push_back(handle); }

  Value& operator[](Handle handle) { return values_[handle]; }
  /// Every handle that has been given out is below this.
  Handle end() const { return static_cast<Handle>(values_.size()); }
  std::size_t allocated_bytes() const {
    return (values_.capacity() * sizeof(Value)) + (free_.capacity() * sizeof(Handle));
  }

 private:
  std::vector<Value> values_ = std::vector<Value>(1);
  std::vector<Handle> free_;
};

/// The links of a value that is in one list of a pool's values.
struct Links {
  std::uint32_t previous = 0;
  std::uint32_t next = 0;
};

/// A doubly linked list of values, which have a member `links`, in the order in which they were added.
struct PoolList {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  bool empty() const { return first == 0; }

  template <class Value>
  void append(Pool<Value>& pool, std::uint32_t handle) {
    pool[handle].links = {last, 0};
    (empty() ? first : pool[last].links.next) = handle;
    last = handle;
  }

  template <class Value>
  void remove(Pool<Value>& pool, std::uint32_t handle) {
    const Links links = pool[handle].links;
    (links.previous == 0 ? first : pool[links.previous].links.next) = links.next;
    (links.next == 0 ? last : pool[links.next].links.previous) = links.previous;
  }
};

}  // namespace tenon::join
