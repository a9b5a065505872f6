// Items queue in their order. Each has a question, which is asked when a slot is free; results leave from the
// front of the queue as its questions are settled.

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "pipeline/call.h"
#include "pipeline/graph.h"
#include "pipeline/join_rules.h"
#include "pipeline/questions.h"
#include "pipeline/reply_slots.h"
#include "pipeline/saving.h"
#include "tenon/error.h"

namespace tenon::detail {
namespace {

struct Entry {
  RowId item;
  Questions::Handle question;
  bool is_live;
  Time time;
  Time stamp;
  /// The input's, before the item came.
  Time watermark;
};

/// A question that has a slot: an attempt is under way, or the next is waited for.
struct Asking {
  Questions::Handle question = 0;
  RowId item = join::no_row;
  unsigned retries = 0;
  bool is_under_way = false;
  /// When the attempt times out, or the next begins.
  Time due = end_of_time;
};

class LookupNode final : public Node {
 public:
  LookupNode(const KeyedInput& input, std::unique_ptr<Asker> asker, const LookupOptions& options)
      : Node(input.node->graph, "lookup", {input.node}, &pair_type_),
        options_(options),
        join_type_(kernel_type(options.type)),
        pair_type_(pair_type(*input.node->type, *asker->value_type, join_type_)),
        asker_(std::move(asker)),
        key_(input.key),
        codec_(*input.codec),
        key_of_(*this, key_.function, *input.node->type),
        items_(*input.node->type),
        questions_(*key_.type, *asker_->value_type, options),
        pairs_(pair_type_) {
    pair_type_.sides[0].is_given_up = true;
  }

  Demand demand(std::size_t /*input*/) const override {
    return {.appetite = {.takes = true}, .keeps_items = true, .times = wants_times};
  }
  bool has_ledger() const override { return true; }

  void prepare() override {
    check_enrichment_type(*this, options_.type);
    if (options_.concurrency == 0 || options_.concurrency > limits::lookup_concurrency)
      refuse(fmt::format("its concurrency must be from 1 to {}", limits::lookup_concurrency));
    refuse_unless(!options_.timeout || *options_.timeout > Duration::zero(), "its timeout must be positive");
    refuse_unless(!options_.cache_ttl || *options_.cache_ttl > Duration::zero(),
                  "its cache_ttl must be positive");
    refuse_unless(!options_.cache_ttl || options_.cache_size > 0, "it has a cache_ttl, but no cache_size");
    box_ = replies_ = std::make_shared<ReplySlots>(context.hub, *asker_->value_type, options_.concurrency);
    asking_.resize(options_.concurrency);
    for (std::size_t slot = asking_.size(); slot-- > 0;)
      free_slots_.push_back(static_cast<std::uint32_t>(slot));
  }

  void accept(std::size_t /*input*/, const Chunk& given) override {
    const bool has_cache = options_.cache_size > 0;
    const Chunk chunk = has_cache ? key_of_.apply(given) : given;
    for (std::size_t i = 0; i < chunk.size; ++i) {
      const RowId item = items_.keep(chunk.items[i], chunk.is_owned);
      const Questions::Handle question =
          has_cache ? questions_.cached(key_of_.results().items()[i], context.now) : questions_.fresh();
      queue_.push_back(
          {item, question, chunk.is_live, chunk.time(i), chunk.stamp(i), inputs[0]->progress.watermark});
    }
    counts_.rows += chunk.size;
    work();
  }

  void advance() override {
    work();
    progress = inputs[0]->progress;
    if (front_ < queue_.size()) progress = {.watermark = queue_[front_].watermark};
  }

  bool is_full() const override { return queue_.size() - front_ >= chunk_items + options_.concurrency; }
  Time deadline() const override { return next_due_; }

  void interrupt() noexcept override {
    for (std::uint32_t slot = 0; slot < asking_.size(); ++slot) {
      if (std::exchange(asking_[slot].is_under_way, false)) replies_->cancel(slot);
    }
  }

  void count(NodeReport& report) const override {
    Node::count(report);
    report.sides[0] = counts_;
  }

  void describe(Traits& traits) const override { traits.add_type("items", codec_); }
  void save(ByteWriter& out) const override { put_counts(out, counts_); }

  // No answer is saved: the next run asks again for all the items in the queue.
  void save_holdings(HoldingsWriter& out) override {
    for (const Entry& entry : std::span(queue_).subspan(front_)) {
      ByteWriter& record = out.record();
      out.write_item(record, codec_, items_[entry.item]);
      record.put(entry.is_live, entry.time, entry.stamp, entry.watermark);
    }
  }

  void restore(Restoring& in) override {
    counts_ = get_counts(in.state);
    ItemBuffer key(*key_.type->stored, 1);
    in.holdings.for_each_record([&](ByteReader& record) {
      Entry entry{HoldingsReader::read_item(record, codec_, items_)};
      record.into(entry.is_live, entry.time, entry.stamp, entry.watermark);
      void* const made = options_.cache_size > 0 ? try_key_of(items_[entry.item], key) : nullptr;
      entry.question = made != nullptr ? questions_.cached(made, context.now) : questions_.fresh();
      queue_.push_back(entry);
    });
  }

 private:
  void work() {
    if (front_ == queue_.size()) return;
    const auto take = [this](std::uint32_t slot, const ReplySlots::Answer& answer) { settle(slot, answer); };
    do {
      collect(take);
      if (next_due_ <= context.now) act_on_due();
      for (; unasked_ < queue_.size() && !free_slots_.empty(); ++unasked_) begin(queue_[unasked_]);
    } while (collect(take) || next_due_ <= context.now);
    give_settled();
  }

  bool collect(FunctionRef<void(std::uint32_t, const ReplySlots::Answer&)> take) {
    return free_slots_.size() < asking_.size() && replies_->collect(take);
  }

  void begin(const Entry& entry) {
    Question& question = questions_[entry.question];
    if (question.state != Question::State::unasked) return;
    question.state = Question::State::open;
    const std::uint32_t slot = free_slots_.back();
    free_slots_.pop_back();
    asking_[slot] = {entry.question, entry.item};
    attempt(slot);
  }

  void attempt(std::uint32_t slot) {
    Asking& asking = asking_[slot];
    asking.is_under_way = true;
    Asker::Answer answer;
    RowId stored = join::no_row;
    try {
      stored = questions_.values().make([&](void* room) {
        answer = asker_->ask(items_[asking.item], room, box_, replies_->ticket(slot));
        return answer.value == room;
      });
    } catch (...) {
      replies_->cancel(slot);
      retry_or_fail(slot, std::current_exception());
      return;
    }
    if (!answer.comes_later) {
      questions_.answer(asking.question, answer.value, stored, context.now);
      free(slot);
    } else if (options_.timeout) {
      set_due(asking, options_.timeout->count());
    }
  }

  void settle(std::uint32_t slot, const ReplySlots::Answer& answer) {
    if (answer.error) return retry_or_fail(slot, answer.error);
    ItemStore& values = questions_.values();
    const RowId stored = answer.value != nullptr ? values.keep(answer.value, true) : join::no_row;
    questions_.answer(asking_[slot].question, answer.value != nullptr ? values[stored] : nullptr, stored,
                      context.now);
    free(slot);
  }

  void retry_or_fail(std::uint32_t slot, std::exception_ptr error) {
    Asking& asking = asking_[slot];
    asking.is_under_way = false;
    if (asking.retries < policy.retries) return set_due(asking, backoff(asking.retries++));
    questions_.fail(asking.question, std::move(error));
    free(slot);
  }

  // From the clock, since a step may be long and its start long past.
  void set_due(Asking& asking, Time span) {
    const Hub::Lock lock = context.hub->lock();
    asking.due = span == 0 ? context.now : shifted(context.hub->now(), span);
    next_due_ = std::min(next_due_, asking.due);
  }

  void free(std::uint32_t slot) {
    asking_[slot] = {};
    free_slots_.push_back(slot);
    if (free_slots_.size() == asking_.size()) next_due_ = end_of_time;
  }

  void act_on_due() {
    for (std::uint32_t slot = 0; slot < asking_.size(); ++slot) {
      if (asking_[slot].due > context.now) continue;
      asking_[slot].due = end_of_time;
      if (asking_[slot].is_under_way) {
        replies_->cancel(slot);
        const std::string message = "no answer came within " + span_text(options_.timeout->count());
        retry_or_fail(slot, std::make_exception_ptr(Error(message)));
      } else {
        ++retries_;
        attempt(slot);
      }
    }
    next_due_ = std::ranges::min(asking_, {}, &Asking::due).due;
  }

  void give_settled() {
    const auto is_settled = [this](const Entry& entry) {
      return questions_[entry.question].state >= Question::State::answered;
    };
    while (front_ < queue_.size() && is_settled(queue_[front_])) {
      const bool are_live = queue_[front_].is_live;
      std::size_t end = front_;
      for (; end < queue_.size() && end - front_ < chunk_items && queue_[end].is_live == are_live &&
             is_settled(queue_[end]);
           ++end)
        add_result(queue_[end]);
      emit(results_.take(true, wants_times, are_live));
      for (; front_ < end; ++front_) {
        items_.release(queue_[front_].item);
        questions_.release(queue_[front_].question);
      }
    }
    unasked_ = std::max(unasked_, front_);
    if (2 * front_ < queue_.size()) return;
    queue_.set_end(std::copy(queue_.begin() + front_, queue_.end(), queue_.begin()));
    unasked_ -= std::exchange(front_, 0);
  }

  void add_result(const Entry& entry) {
    const Question& question = questions_[entry.question];
    void* const item = items_[entry.item];
    if (question.state == Question::State::failed) return report_failure(item, question.error);
    const bool is_found = question.value != nullptr;
    ++(is_found ? counts_.matched : counts_.unmatched);
    if (is_found ? !join_type_.pairs : !join_type_.unmatched[join::left]) return;
    Pair* const pair = pairs_.data<Pair>() + results_.size();
    pair->items = {item, join_type_.first_pair_only ? nullptr : const_cast<void*>(question.value)};
    results_.add(pair, entry.time, entry.stamp);
  }

  /// Outside the error policy. Null if the function fails.
  void* try_key_of(void* item, ItemBuffer& key) const {
    key.clear();
    std::size_t made = 0;
    try {
      key_.function->apply(&item, 1, key.end(), made);
    } catch (...) {
      return nullptr;
    }
    key.grow(made);
    return key.items()[0];
  }

  void report_failure(void* item, const std::exception_ptr& error) {
    --counts_.rows;
    ItemBuffer key(*key_.type->stored, 1);
    give_up({{inputs[0]->type, item}, 0, {key_.type->stored, try_key_of(item, key)}}, error,
            DeadLetter::Reason::lookup_failed);
  }

  const LookupOptions options_;
  const join::JoinType join_type_;
  ItemType pair_type_;
  std::unique_ptr<Asker> asker_;
  KeyFunction key_;
  const ItemCodec& codec_;
  Call key_of_;
  ItemStore items_;
  Questions questions_;
  Counts counts_;

  Buffer<Entry> queue_;
  std::size_t front_ = 0;
  std::size_t unasked_ = 0;

  std::shared_ptr<ReplySlots> replies_;
  std::shared_ptr<ReplyBox> box_;
  std::vector<Asking> asking_;
  Buffer<std::uint32_t> free_slots_;
  /// No slot is due before this.
  Time next_due_ = end_of_time;

  ItemBuffer pairs_;
  ChunkBuilder results_;
};

}  // namespace

Node& add_lookup(const KeyedInput& input, std::unique_ptr<Asker> asker, const LookupOptions& options) {
  return input.node->graph.add<LookupNode>(input, std::move(asker), options);
}

}  // namespace tenon::detail
