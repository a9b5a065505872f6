#include "serve/runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "serve/refusal.h"

namespace tenon::serve {
namespace {

constexpr std::ptrdiff_t most_running = 4;
constexpr std::size_t most_kept = 12;
constexpr std::chrono::seconds drain_patience(5);

constexpr auto is_running = [](const auto& entry) { return entry.run->is_running(); };

}  // namespace

Runs::~Runs() {
  for (const Entry& entry : entries_) entry.run->stop();
  const auto deadline = std::chrono::steady_clock::now() + drain_patience;
  while (std::ranges::any_of(entries_, is_running) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

void Runs::check_room(const std::string& name) const {
  const auto is_its_run = [&name](const Entry& entry) { return entry.name == name && is_running(entry); };
  if (!name.empty() && std::ranges::any_of(entries_, is_its_run))
    throw Refusal(Refusal::Status::conflict, "This flow is running already. Stop that run first.");
  if (std::ranges::count_if(entries_, is_running) >= most_running)
    throw Refusal(Refusal::Status::too_many,
                  fmt::format("{} flows are running, which is the limit. Stop one first.", most_running));
}

std::string Runs::start(const std::string& name, flow::Flow flow, FlowRun::Options options) {
  auto run = std::make_shared<FlowRun>(bench_, std::move(flow), options);
  const std::scoped_lock lock(mutex_);
  check_room(name);
  run->begin();
  if (entries_.size() == most_kept) entries_.erase(std::ranges::find_if_not(entries_, is_running));
  return entries_.emplace_back(Entry{std::to_string(++started_), name, std::move(run)}).id;
}

std::shared_ptr<FlowRun> Runs::find(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, id, &Entry::id);
  if (found == entries_.end())
    throw Refusal(Refusal::Status::not_found, "This run is no longer kept. Run the flow again.");
  return found->run;
}

std::optional<std::string> Runs::latest_of(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : std::views::reverse(entries_)) {
    if (entry.name == name) return entry.id;
  }
  return std::nullopt;
}

void Runs::rename(const std::string& name, const std::string& new_name) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.name == name) entry.name = new_name;
  }
}

}  // namespace tenon::serve
