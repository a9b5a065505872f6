#pragma once

#include <chrono>

namespace tenon::cli {

/// Signals that end the program remove its unfinished files first.
void set_up_signals();
/// For the shell: Ctrl-C only interrupts what is under way.
void survive_interrupts();
/// As if the signal had not been caught, which tells a calling shell to stop its script too.
[[noreturn]] void die_of(int signal);

/// While one lasts, the first Ctrl-C, or SIGTERM if that is wanted too, is only noted. One at a time.
class InterruptCatcher {
 public:
  explicit InterruptCatcher(bool also_termination);
  InterruptCatcher(const InterruptCatcher&) = delete;
  InterruptCatcher& operator=(const InterruptCatcher&) = delete;
  ~InterruptCatcher();

  /// Returns early after Ctrl-C or `wake`.
  static void wait(std::chrono::milliseconds span);
  static void wake();
  /// 0 for none.
  static int caught_signal();
};

}  // namespace tenon::cli
