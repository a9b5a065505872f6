#include "stores/asker.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "base/names.h"
#include "data/gather.h"
#include "stores/records.h"

namespace tenon::stores {
namespace {

class AskerPool final : public run::Store {
 public:
  AskerPool(const plan::Lookup& lookup, const std::vector<bool>& columns, std::string_view server,
            const connect::Surroundings& surroundings, Link<Asker>::Connect connect)
      : asking_(lookup.asking),
        decoder_(lookup.store, {columns}),
        connect_(std::move(connect)),
        outage_(server_for(server, lookup.store.name), surroundings) {}

  ~AskerPool() override {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  void ask(Batch keys, Reply reply) override {
    const std::lock_guard lock(mutex_);
    unasked_ += (keys.rows + asking_.batch_size - 1) / asking_.batch_size;
    requests_.push_back(std::make_shared<Request>(Request{std::move(keys), std::move(reply)}));
    try {
      while (threads_.size() < std::min(asking_.concurrency, busy_ + unasked_))
        threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    } catch (const std::system_error&) {
      // The system allows no more threads. Those that it gave do the same work.
      if (threads_.empty()) throw;
    }
    has_work_.notify_all();
  }

  run::Decoded decode(Buffer<char> records) const override { return decoder_.decode(std::move(records), 1); }

 private:
  struct Request {
    Batch keys;
    Reply reply;
    /// The keys before it are in a question.
    std::size_t next = 0;
  };

  void work(const std::stop_token& stop) {
    ignore_broken_pipes();
    Link<Asker> link(connect_, {asking_.retries, std::chrono::nanoseconds(asking_.backoff_ns)}, outage_,
                     stop);
    std::unique_lock lock(mutex_);
    while (has_work_.wait(lock, stop, [this] { return !requests_.empty(); }) && !stop.stop_requested()) {
      const std::shared_ptr<Request> request = requests_.front();
      const std::size_t count = std::min(asking_.batch_size, request->keys.rows - request->next);
      const std::size_t first = std::exchange(request->next, request->next + count);
      if (request->next == request->keys.rows) requests_.pop_front();
      --unasked_;
      ++busy_;
      lock.unlock();
      std::vector<run::Answer> answers = answer(link, slice(request->keys, first, count));
      request->reply(first, answers);
      lock.lock();
      --busy_;
    }
  }

  static std::vector<run::Answer> answer(Link<Asker>& link, const Batch& keys) {
    std::vector<run::Answer> answers;
    try {
      link.run([&](Asker& asker) {
        answers.assign(keys.rows, {});
        asker.ask(keys, answers);
      });
    } catch (const std::exception& failure) {
      answers.assign(keys.rows, {.failure = failure.what()});
    }
    return answers;
  }

  const plan::Asking asking_;
  const RecordDecoder decoder_;
  const Link<Asker>::Connect connect_;
  connect::Outage outage_;

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  /// The oldest first, since its batch is the next to be joined.
  std::deque<std::shared_ptr<Request>> requests_;
  /// Both count questions.
  std::size_t unasked_ = 0;
  std::size_t busy_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<run::Store> make_store(const plan::Lookup& lookup, const std::vector<bool>& columns,
                                       std::string_view server, const connect::Surroundings& surroundings,
                                       Link<Asker>::Connect connect) {
  return std::make_unique<AskerPool>(lookup, columns, server, surroundings, std::move(connect));
}

std::string server_for(std::string_view server, std::string_view stream) {
  return fmt::format("{} (for \"{}\")", server, printable(stream));
}

}  // namespace tenon::stores
