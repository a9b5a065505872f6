#include "connect/flow.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/error.h"

namespace tenon::connect {
namespace {

class ThreadedPartition final : public run::Partition {
 public:
  ThreadedPartition(Unopened known, std::shared_ptr<Flow> flow,
                    std::function<std::unique_ptr<Partition>()> open)
      : known_(std::move(known)), open_(std::move(open)), flow_(std::move(flow)) {}

  ~ThreadedPartition() override {
    if (flow_) flow_->interrupt();
  }

  const std::string& name() const override { return known_.name; }
  run::Start start() const override { return known_.start; }
  std::uint64_t size_hint() const override { return 0; }
  std::string record_as_json(std::string_view text) const override {
    return known_.describe ? known_.describe(text) : inner_->record_as_json(text);
  }
  void on_arrival(const std::function<void()>& wake) override { wake_ = flow_->on_catching_up = wake; }

  run::PartitionHealth health() const override {
    const std::lock_guard lock(mutex_);
    return {flow_ && flow_->lag ? std::optional(flow_->lag()) : std::nullopt};
  }

  run::Read read(std::size_t bytes) override {
    std::unique_lock lock(mutex_);
    bytes_ = bytes;
    if (open_ && !thread_.joinable())
      thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
    if (!next_) return {.supply = flow_->is_caught_up() ? run::Supply::caught_up : run::Supply::backlog};
    run::Read read = *std::exchange(next_, std::nullopt);
    if (read.block) {
      // By now the thread has most likely looked for the next block, and knows whether there is one.
      if (flow_->is_caught_up()) read.supply = run::Supply::caught_up;
      lock.unlock();
      has_room_.notify_one();
      return read;
    }
    lock.unlock();
    thread_.join();
    lock.lock();
    // A run may follow a million files, one after another.
    open_ = nullptr;
    flow_.reset();
    if (failure_) std::rethrow_exception(failure_);
    return read;
  }

 private:
  void work(const std::stop_token& stop) {
    for (bool has_ended = false; !has_ended;) {
      run::Read read = read_inner();
      has_ended = !read.block;
      std::unique_lock lock(mutex_);
      if (!has_room_.wait(lock, stop, [this] { return !next_; })) return;
      next_ = std::move(read);
      lock.unlock();
      wake_();
    }
  }

  run::Read read_inner() {
    try {
      if (!inner_) inner_ = open_();
      run::Read read = inner_->read(bytes_);
      read.is_live = flow_->is_live;
      return read;
    } catch (...) {
      failure_ = std::current_exception();
      return {.supply = run::Supply::ended};
    }
  }

  const Unopened known_;
  std::function<std::unique_ptr<Partition>()> open_;
  std::function<void()> wake_;
  std::unique_ptr<Partition> inner_;
  std::exception_ptr failure_;
  std::atomic<std::size_t> bytes_ = 0;

  mutable std::mutex mutex_;
  std::shared_ptr<Flow> flow_;
  std::condition_variable_any has_room_;
  std::optional<run::Read> next_;
  std::jthread thread_;
};

}  // namespace

Flow::Flow() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_.is_open()) throw Error("cannot wait for more rows: too many files are open");
}

bool Flow::wait(int descriptor, int timeout_ms) {
  std::array<pollfd, 2> waits = {{{descriptor, POLLIN, 0}, {event_.number(), POLLIN, 0}}};
  if (timeout_ms < 0) {
    is_caught_up_ = true;
    if (on_catching_up) on_catching_up();
  }
  if (!is_interrupted_) poll(waits.data(), waits.size(), timeout_ms);
  is_caught_up_ = false;
  if (eventfd_t count = 0; waits[1].revents != 0) eventfd_read(event_.number(), &count);
  if (is_interrupted_) throw Interrupted();
  return waits[0].revents != 0;
}

void Flow::nudge() const { eventfd_write(event_.number(), 1); }

void Flow::interrupt() {
  is_interrupted_ = true;
  nudge();
}

std::unique_ptr<run::Partition> read_on_own_thread(Unopened known, std::shared_ptr<Flow> flow,
                                                   std::function<std::unique_ptr<run::Partition>()> open) {
  return std::make_unique<ThreadedPartition>(std::move(known), std::move(flow), std::move(open));
}

}  // namespace tenon::connect
