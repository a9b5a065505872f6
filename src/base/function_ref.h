#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace tenon {

template <class Signature>
class FunctionRef;

/// A callback that is borrowed for the length of a call. Unlike std::function it never allocates.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <std::invocable<Arguments...> Function>
    requires(!std::same_as<Function, FunctionRef>)
  FunctionRef(const Function& function)
      : function_(std::addressof(function)), call_([](const void* self, Arguments... arguments) -> Result {
          return (*static_cast<const Function*>(self))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const {
    return call_(function_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* function_;
  Result (*call_)(const void*, Arguments...);
};

/// Runs `task(0)` to `task(count - 1)`, perhaps on several threads, and returns when all are done.
using ParallelFor = FunctionRef<void(std::size_t count, FunctionRef<void(std::size_t)> task)>;

/// The ParallelFor of a single thread.
inline constexpr auto one_by_one = [](std::size_t count, FunctionRef<void(std::size_t)> task) {
  for (std::size_t index = 0; index < count; ++index) task(index);
};

}  // namespace tenon
