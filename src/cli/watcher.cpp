#include "cli/watcher.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "cli/messages.h"

namespace tenon::cli {
namespace {

constexpr std::chrono::milliseconds between_looks(100);
/// A shorter run is over before a bar could be read.
constexpr double quiet_seconds = 1;

std::string bytes_text(double bytes) {
  if (bytes < 1e6) return fmt::format("{:.1f} kB", bytes / 1e3);
  return bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6) : fmt::format("{:.1f} GB", bytes / 1e9);
}

std::string time_text(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::ceil(std::min(seconds, 1e9)));
  if (whole < 100) return fmt::format("{} s", whole);
  return whole < 6000 ? fmt::format("{} min", (whole + 30) / 60) : fmt::format("{} h", (whole + 1800) / 3600);
}

double share_read(const connect::FileConnectors::Progress& progress) {
  const auto all = static_cast<double>(progress.bytes_in_all.value_or(0));
  return all == 0 ? 1 : std::min(1.0, static_cast<double>(progress.bytes_read) / all);
}

bool has_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Watcher::Watcher(const connect::FileConnectors& files, bool is_service)
    : files_(files), catcher_(is_service) {
  allow_status(has_terminal());
  thread_ = std::jthread([this](const std::stop_token& done) { watch(done); });
}

Watcher::~Watcher() {
  thread_.request_stop();
  InterruptCatcher::wake();
  thread_.join();
  allow_status(false);
}

void Watcher::watch(const std::stop_token& done) {
  const auto start = std::chrono::steady_clock::now();
  while (!done.stop_requested()) {
    InterruptCatcher::wait(between_looks);
    if (InterruptCatcher::caught_signal() != 0) stop_.request_stop();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    // A line that wraps can't be replaced.
    if (seconds >= quiet_seconds) show_status(status_line(seconds).substr(0, terminal_width() - 1));
  }
}

std::string Watcher::how_far() const {
  const connect::FileConnectors::Progress progress = files_.progress();
  if (!progress.bytes_in_all) return bytes_text(static_cast<double>(progress.bytes_read));
  const auto all = static_cast<double>(*progress.bytes_in_all);
  return fmt::format("{} of {} ({:.0f}%)", bytes_text(all * share_read(progress)), bytes_text(all),
                     std::floor(100 * share_read(progress)));
}

std::string Watcher::status_line(double seconds) const {
  constexpr std::size_t bar_width = 20;
  const connect::FileConnectors::Progress progress = files_.progress();
  const std::string rate = bytes_text(static_cast<double>(progress.bytes_read) / seconds);
  if (!progress.bytes_in_all) return fmt::format("read {}, {}/s", how_far(), rate);
  const double share = share_read(progress);
  const std::string bar(static_cast<std::size_t>(share * bar_width), '#');
  const std::string left = share == 1   ? "finishing"
                           : share == 0 ? "starting"
                                        : time_text(seconds * (1 - share) / share) + " left";
  return fmt::format("[{:.<{}}] {}, {}/s, {}", bar, bar_width, how_far(), rate, left);
}

}  // namespace tenon::cli
