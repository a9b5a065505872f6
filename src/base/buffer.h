#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "base/alignment.h"
#include "base/allocation.h"

namespace tenon {

/// Bytes past a buffer's capacity that may be read and written, so that loops can work in whole vectors.
inline constexpr std::size_t buffer_padding = 64;

/// Copies between places that both end in padding. Going past a short text's end is faster than measuring it.
inline void copy_padded(char* to, const char* from, std::size_t bytes) {
  constexpr std::size_t stride = 32;
  if (bytes <= stride) [[likely]] {
    std::memcpy(to, from, stride);
  } else {
    std::memcpy(to, from, bytes);
  }
}

/// How many rows ahead a loop asks for what it will need: enough to cover the latency of memory.
inline constexpr std::size_t prefetch_distance = 16;

/// Another core takes up to a fifth of a microsecond to give up a line. A tight loop writes this much
/// meanwhile.
inline constexpr std::size_t write_ahead_bytes = 2048;

/// For a loop that writes in order and has come to `place`: asks for a cache line further on. If another core
/// has read that line, a plain prefetch leaves the write to wait for that core. The line need not exist.
inline void prefetch_to_write(const void* place, std::size_t bytes_ahead = write_ahead_bytes) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(place) + bytes_ahead;
#ifdef __x86_64__
  // Only Intel's first 64-bit processors fault on the instruction, and they have no SSSE3.
  if (__builtin_cpu_supports("ssse3")) asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(reinterpret_cast<const void*>(address), 1);
#endif
}

/// The same for a loop that is about to write so many bytes, and whose steps are too short to ask as they go.
inline void prefetch_stretch_to_write(const void* place, std::size_t bytes,
                                      std::size_t bytes_ahead = write_ahead_bytes) {
  for (std::size_t at = 0; at < std::min(bytes, 4 * write_ahead_bytes); at += cache_line_bytes)
    prefetch_to_write(place, bytes_ahead + at);
}

/// A vector for hot loops: it does not initialise what it adds, and once allocated it ends in padding.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { resize(size); }
  Buffer(std::size_t size, T value) { resize(size, value); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (memory_.start != nullptr) deallocate(memory_);
  }

  /// For values that mostly one thread writes, reads and frees, within one piece of work.
  static Buffer scratch() {
    Buffer buffer;
    buffer.memory_.sharing = Sharing::scratch;
    return buffer;
  }

  [[nodiscard]] Buffer clone() const {
    Buffer copy;
    copy.append(*this);
    return copy;
  }

  T* data() { return static_cast<T*>(memory_.start); }
  const T* data() const { return static_cast<const T*>(memory_.start); }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t capacity() const { return capacity_; }
  std::size_t allocated_bytes() const { return memory_.bytes; }

  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](std::size_t index) {
    assert(index < size_);
    return data()[index];
  }
  const T& operator[](std::size_t index) const {
    assert(index < size_);
    return data()[index];
  }
  T& back() { return (*this)[size_ - 1]; }
  const T& back() const { return (*this)[size_ - 1]; }

  void reserve(std::size_t count) {
    if (count > capacity_ || memory_.start == nullptr) [[unlikely]] {
      grow(count);
    }
  }
  void resize(std::size_t size) {
    reserve(size);
    size_ = size;
  }
  void resize(std::size_t size, T value) {
    const std::size_t old_size = std::min(size_, size);
    resize(size);
    std::fill(data() + old_size, end(), value);
  }
  /// Keeps the first values, and gives back the memory of the rest.
  void shrink(std::size_t size) {
    assert(size <= size_);
    size_ = size;
    set_capacity(size);
  }
  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T value) {
    if (size_ == capacity_) [[unlikely]] {
      grow(size_ + 1);
    }
    data()[size_++] = value;
  }
  void append(std::span<const T> values) {
    if (!values.empty()) std::memcpy(room(values.size()), values.data(), values.size_bytes());
    size_ += values.size();
  }

  /// For appends without a check each: write up to `count` values here, then call `set_end`.
  T* room(std::size_t count) {
    reserve(size_ + count);
    return end();
  }
  /// One more place, for which there must be room.
  T* add_in_room() {
    assert(size_ < capacity_);
    return data() + size_++;
  }
  void set_end(const T* new_end) {
    size_ = static_cast<std::size_t>(new_end - data());
    assert(size_ <= capacity_);
  }

  /// Hands its memory over, and is then empty.
  Buffer<char> into_bytes() && {
    Buffer<char> bytes;
    bytes.memory_ = std::exchange(memory_, {});
    bytes.size_ = std::exchange(size_, 0) * sizeof(T);
    bytes.capacity_ = std::exchange(capacity_, 0) * sizeof(T);
    return bytes;
  }

  void swap(Buffer& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  template <class Other>
    requires std::is_trivially_copyable_v<Other>
  friend class Buffer;

  [[gnu::noinline]] void grow(std::size_t count) { set_capacity(std::max(count, capacity_ * 2)); }

  void set_capacity(std::size_t count) {
    memory_ = reallocate(memory_, size_ * sizeof(T), (count * sizeof(T)) + buffer_padding);
    capacity_ = (memory_.bytes - buffer_padding) / sizeof(T);
  }

  Allocation memory_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace tenon
