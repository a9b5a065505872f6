#include "connect/threaded_partition.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tenon::connect {
namespace {

class ThreadedPartition final : public run::Partition {
 public:
  ThreadedPartition(Unopened known, std::shared_ptr<Inflow> inflow,
                    std::function<std::unique_ptr<Partition>()> open)
      : known_(std::move(known)), open_(std::move(open)), inflow_(std::move(inflow)) {}

  ~ThreadedPartition() override {
    if (inflow_) inflow_->interrupt();
  }

  const std::string& name() const override { return known_.name; }
  run::Start start() const override { return known_.start; }
  std::uint64_t size_hint() const override { return 0; }
  std::string record_as_json(std::string_view text) const override {
    return known_.describe ? known_.describe(text) : inner_->record_as_json(text);
  }
  void on_arrival(const std::function<void()>& wake) override { wake_ = inflow_->on_catching_up = wake; }

  run::PartitionHealth health() const override {
    const std::lock_guard lock(mutex_);
    return {inflow_ && inflow_->lag ? std::optional(inflow_->lag()) : std::nullopt};
  }

  run::Read read(std::size_t bytes) override {
    std::unique_lock lock(mutex_);
    bytes_ = bytes;
    if (open_ && !thread_.joinable())
      thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
    if (!next_) return {.supply = inflow_->is_caught_up() ? run::Supply::caught_up : run::Supply::backlog};
    run::Read read = *std::exchange(next_, std::nullopt);
    if (read.block) {
      // By now the thread has most likely looked for the next block, and knows whether there is one.
      if (inflow_->is_caught_up()) read.supply = run::Supply::caught_up;
      lock.unlock();
      has_room_.notify_one();
      return read;
    }
    lock.unlock();
    thread_.join();
    lock.lock();
    // A run may follow a million files, one after another.
    open_ = nullptr;
    inflow_.reset();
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
      read.is_live = inflow_->is_live;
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
  std::shared_ptr<Inflow> inflow_;
  std::condition_variable_any has_room_;
  std::optional<run::Read> next_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<run::Partition> read_on_own_thread(Unopened known, std::shared_ptr<Inflow> inflow,
                                                   std::function<std::unique_ptr<run::Partition>()> open) {
  return std::make_unique<ThreadedPartition>(std::move(known), std::move(inflow), std::move(open));
}

}  // namespace tenon::connect
