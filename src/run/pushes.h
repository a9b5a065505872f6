#pragma once

#include <functional>
#include <optional>

#include "run/source.h"

namespace tenon::run {

/// The live rows of the sources that a program pushes into, in the order of their arrival. Their stored rows
/// come from one partition each, as a file's do.
class Pushes {
 public:
  struct Arrival {
    std::size_t source = 0;
    /// None if the source has ended.
    std::optional<Decoded> rows;
  };

  virtual ~Pushes() = default;

  /// Never waits.
  virtual std::optional<Arrival> take() = 0;
  /// Has `wake` called whenever there is something new to take. When it returns, the one before is not
  /// running.
  virtual void on_arrival(std::function<void()> wake) = 0;
};

}  // namespace tenon::run
