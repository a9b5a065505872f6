#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "base/idle_rule.h"
#include "run/feed.h"

namespace tenon::run {

/// What becomes of time while partitions have nothing to give. An input whose partitions are all idle is
/// carried along by the inputs that it is joined with, and by the clock while those are idle too. A quiet
/// partition that may not go idle draws a warning.
class QuietInputs {
 public:
  QuietInputs(const plan::Plan& plan, std::deque<Feed>& feeds, Problems& problems);

  /// Before each step.
  void carry_idle_inputs(std::int64_t now_ns);
  void warn_of_stalls(std::int64_t now_ns);
  /// The numbers of the partitions whose watermark is the least of some join's.
  std::vector<std::size_t> hindmost_partitions() const;

 private:
  struct Input {
    /// The sources of the first steps that go by its time, itself among them.
    std::vector<std::size_t> companions;
    /// Whether one of those steps has results that wait for its watermark.
    bool is_waited_for = false;
    bool is_idle = false;
    IdleRule rule;
  };

  void find_companions(const plan::Plan& plan);
  void carry(std::size_t source, std::int64_t now_ns);
  /// Null unless the source has the partition that is hindmost among its companions'.
  const Cursor* hindmost_of(std::size_t source) const;

  std::deque<Feed>& feeds_;
  Problems& problems_;
  std::vector<Input> inputs_;
  std::vector<std::size_t> warned_of_;
};

}  // namespace tenon::run
