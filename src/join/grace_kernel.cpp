// Lets a live left row of an enrichment join wait for a partner. The kernel within answers at once, as ever.
// A miss is kept from the results, and asked again when a right row of its key comes:
//
//   order 7 for customer 3    a miss: it waits, and the answers behind it wait their turn
//   customer 3                order 7 is asked again, and all of them come out

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "join/emitter.h"
#include "join/families.h"

namespace tenon::join {
namespace {

using Ticket = RowId;

struct Question {
  enum class State : std::uint8_t { asked, waiting, settled, given };

  RowId row = no_row;
  Key key = 0;
  Time time = 0;
  std::uint8_t flags = 0;
  State state = State::asked;
  Reason reason = Reason::no_partner;
  RowId nearest = no_row;
  /// By the clock. Both are set by the first advance after its arrival.
  std::int64_t arrived_ns = 0;
  bool is_live = false;
  std::vector<RowId> partners;
};

using State = Question::State;

class GraceKernel final : public Kernel, private Host, private Observer {
 public:
  explicit GraceKernel(const Setup& setup)
      : rules_(setup.rules),
        host_(*setup.host),
        observer_(setup.observer),
        emitter_(setup.rules, *setup.host) {
    Setup inner = setup;
    inner.rules.type = {.pairs = true};
    inner.rules.grace_ns = 0;
    inner.host = this;
    inner.observer = this;
    inner.shards = 1;
    inner_ = make_kernel(inner);
  }

  void push(Side side, const Arrivals& rows) override {
    if (side == right) {
      inner_->push(right, rows);
      ask_again({rows.keys, rows.size});
      return;
    }
    Buffer<Ticket> tickets;
    for (std::size_t i = 0; i < rows.size; ++i)
      tickets.push_back(add({rows.rows[i], rows.keys[i], rows.time(i), rows.flag(i)}));
    Arrivals ticketed = rows;
    ticketed.rows = tickets.data();
    inner_->push(left, ticketed);
  }

  void advance(const std::array<InputState, 2>& inputs) override {
    frontier_.advance(inputs);
    now_ns_ = std::max(inputs[left].now_ns, inputs[right].now_ns);
    for (; dated_until_ < end(); ++dated_until_) {
      at(dated_until_).arrived_ns = now_ns_;
      at(dated_until_).is_live = inputs[left].has_given_live_rows;
    }
    inner_->advance(for_inner(inputs));
    inner_->flush();
    give_settled();
    if (!inputs[left].is_last && !inputs[right].is_last) return;
    for (Question& question : queue_) give_if_settled(question);
  }

  void flush() override {
    inner_->flush();
    emitter_.flush();
  }

  Time output_watermark(Side side) const override {
    if (!rules_.is_timed())
      return side == right ? start_of_time : queue_.empty() ? end_of_time : queue_.front().arrived_ns;
    const Time least = least_times_.empty() ? end_of_time : least_times_.front().second;
    return side == left ? std::min(least, inner_->output_watermark(left)) : start_of_time;
  }

  Tally tally() const override {
    Tally tally = inner_->tally();
    tally.counts[left].rows -= asked_again_;
    tally.counts[left].unmatched -= asked_again_ + waiting_.size();
    tally.emitted = emitter_.emitted();
    return tally;
  }

  std::size_t allocated_bytes() const override {
    constexpr std::size_t node_bytes = 48;
    return inner_->allocated_bytes() + (queue_.size() * (sizeof(Question) + node_bytes));
  }
  std::array<InputState, 2> inputs() const override { return {frontier_[left], frontier_[right]}; }

  void visit_part(std::size_t /*part*/, Side side, FunctionRef<void(RowId&)> visit) override {
    for (Question& question : queue_) {
      if (side == left) visit(question.row);
      if (side == right) std::ranges::for_each(question.partners, visit);
    }
    if (side == right) inner_->visit_rows(right, visit);
  }

  void visit_records(FunctionRef<void(const Record&)> visit) override {
    // A pair may still be on its way, behind a row that the kernel within has not answered.
    std::map<Ticket, RowId> on_their_way;
    inner_->visit_records([&](const Record& record) {
      if (record.side == right) visit(record);
      if (record.side == left && record.partner != no_row) on_their_way[record.row] = record.partner;
    });
    for (Ticket ticket = front_; ticket < end(); ++ticket) {
      const Question& question = at(ticket);
      if (question.state == State::given) continue;
      Record record{.kind = question.state == State::settled ? Record::Kind::answer : Record::Kind::row,
                    .flags = static_cast<std::uint8_t>(
                        (question.is_live ? 0 : Record::stored) | (is_dropped(question) ? Record::late : 0) |
                        (question.state == State::waiting ? Record::counted : 0) |
                        (ticket < dated_until_ ? Record::dated : 0)),
                    .row_flags = question.flags,
                    .key = question.key,
                    .time = question.time,
                    .window = question.arrived_ns,
                    .sequence = ticket,
                    .row = question.row};
      if (const auto pair = on_their_way.find(ticket); pair != on_their_way.end())
        record.partner = pair->second;
      if (question.partners.empty()) visit(record);
      for (const RowId partner : question.partners) {
        record.partner = partner;
        visit(record);
      }
    }
  }

  // The rows that the kernel within had not answered are asked anew, before its watermark can make them late.
  void import_state(const Snapshot& snapshot) override {
    Snapshot inner = snapshot;
    const auto queued =
        std::ranges::stable_partition(inner.records, [](const Record& own) { return own.side == right; });
    std::vector<Record> records(queued.begin(), queued.end());
    inner.records.erase(queued.begin(), queued.end());
    const Buffer<Ticket> open = restore_queue(std::move(records));
    inner.tally.counts[left].rows -= open.size();
    inner.tally.counts[left].unmatched += waiting_.size();
    frontier_.advance(snapshot.inputs);
    emitter_.resume_from(snapshot.tally.emitted);
    now_ns_ = std::max(frontier_[left].now_ns, frontier_[right].now_ns);
    inner.inputs[left].watermark = start_of_time;
    inner_->import_state(inner);
    ask(open);
    inner_->flush();
    inner_->import_state({for_inner(snapshot.inputs), inner_->tally(), {}});
  }

 private:
  Ticket end() const { return front_ + queue_.size(); }
  Question& at(Ticket ticket) { return queue_[ticket - front_]; }
  RowId row_of(std::size_t side, RowId row) { return side == left && row != no_row ? at(row).row : row; }
  bool is_dropped(const Question& question) const {
    return question.reason == Reason::late && rules_.on_late == OnLate::drop;
  }

  // A row that waits may be asked again, so the left side has not quite ended.
  static std::array<InputState, 2> for_inner(std::array<InputState, 2> inputs) {
    if (!inputs[right].ended()) inputs[left].watermark = std::min(inputs[left].watermark, end_of_time - 1);
    return inputs;
  }

  /// Returns the rows that have to be asked.
  Buffer<Ticket> restore_queue(std::vector<Record> records) {
    std::ranges::stable_sort(records, {}, &Record::sequence);
    Buffer<Ticket> open;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const Record& record = records[i];
      const auto has = [&record](Record::Flag flag) { return (record.flags & flag) != 0; };
      if (i == 0 || records[i - 1].sequence != record.sequence) {
        const State state = record.kind == Record::Kind::answer ? State::settled
                            : has(Record::counted)              ? State::waiting
                                                                : State::asked;
        const Ticket ticket = add({record.row, record.key, record.time, record.row_flags, state,
                                   has(Record::late) ? Reason::late : Reason::no_partner, no_row,
                                   record.window, !has(Record::stored)});
        if (state == State::asked) open.push_back(ticket);
        if (state == State::waiting) waiting_.emplace(record.key, ticket);
        if (has(Record::dated)) dated_until_ = end();
      }
      if (record.partner != no_row) queue_.back().partners.push_back(record.partner);
    }
    return open;
  }

  Ticket add(Question question) {
    if (rules_.is_timed() && (question.flags & null_time) == 0) {
      while (!least_times_.empty() && least_times_.back().second >= question.time) least_times_.pop_back();
      least_times_.emplace_back(end(), question.time);
    }
    queue_.push_back(std::move(question));
    return end() - 1;
  }

  void ask(std::span<const Ticket> tickets) {
    for (const Ticket& ticket : tickets) {
      Question& question = at(ticket);
      question.state = State::asked;
      inner_->push(left, {.size = 1,
                          .rows = &ticket,
                          .keys = &question.key,
                          .times = rules_.is_timed() ? &question.time : nullptr,
                          .flags = &question.flags});
    }
  }

  void ask_again(std::span<const Key> keys) {
    Buffer<Ticket> tickets;
    for (std::size_t i = 0; i < keys.size() && !waiting_.empty(); ++i) {
      auto known = waiting_.lower_bound({keys[i], 0});
      for (; known != waiting_.end() && known->first == keys[i]; known = waiting_.erase(known)) {
        if (known->second >= dated_until_ || may_wait(at(known->second))) {
          tickets.push_back(known->second);
        } else {
          give_up(at(known->second));
        }
      }
    }
    asked_again_ += tickets.size();
    ask(tickets);
  }

  // Once the watermark has passed its time, no version can come that would serve it.
  bool may_wait(const Question& question) const {
    const bool is_proved =
        frontier_[right].ended() || (rules_.is_timed() && frontier_.watermark() > question.time);
    return question.is_live && !is_proved && Int128{now_ns_} - question.arrived_ns < rules_.grace_ns;
  }

  void give_up(Question& question) {
    question.state = State::settled;
    if (observer_ != nullptr) observer_->decided({left, question.row, question.reason, question.nearest});
  }

  void give_if_settled(Question& question) {
    // The kernel within gives its pairs in order, so one that it has decided may still be on its way.
    if (question.state != State::settled || (question.reason == Reason::matched && question.partners.empty()))
      return;
    for (const RowId& partner : question.partners)
      emitter_.pair(question.row, partner, &partner == question.partners.data());
    if (question.partners.empty() && !is_dropped(question)) emitter_.unmatched(left, question.row);
    question.state = State::given;
  }

  void give_settled() {
    for (; !queue_.empty(); queue_.pop_front(), ++front_) {
      Question& question = queue_.front();
      if (question.state == State::waiting && !may_wait(question)) {
        waiting_.erase({question.key, front_});
        give_up(question);
      }
      give_if_settled(question);
      if (question.state != State::given) break;
    }
    while (!least_times_.empty() && least_times_.front().first < front_) least_times_.pop_front();
  }

  void deliver(Results& results) override {
    for (std::size_t i = 0; i < results.size(); ++i)
      at(results.rows[left][i]).partners.push_back(results.rows[right][i]);
  }

  void test(std::span<const RowId> tickets, std::span<const RowId> right_rows, std::uint8_t* holds) override {
    Buffer<RowId> left_rows(tickets.size());
    std::ranges::transform(tickets, left_rows.begin(), [this](Ticket ticket) { return at(ticket).row; });
    host_.test(left_rows, right_rows, holds);
  }
  void late(Side side, RowId row, Time in_time_until) override {
    host_.late(side, row_of(side, row), in_time_until);
  }
  void duplicate(Side side, RowId row) override { host_.duplicate(side, row_of(side, row)); }

  void decided(const Decision& decision) override {
    if (decision.side == left) {
      Question& question = at(decision.row);
      question.reason = decision.reason;
      const bool is_miss =
          question.flags == 0 && decision.reason != Reason::matched && decision.reason != Reason::late;
      question.state = is_miss ? State::waiting : State::settled;
      question.nearest = decision.partner;
      if (is_miss) {
        waiting_.emplace(question.key, decision.row);
        return;
      }
    }
    if (observer_ == nullptr) return;
    observer_->decided({decision.side, row_of(decision.side, decision.row), decision.reason,
                        row_of(1 - decision.side, decision.partner)});
  }
  void refused(RowId left_row, RowId right_row) override {
    if (observer_ != nullptr) observer_->refused(row_of(left, left_row), right_row);
  }

  const Rules rules_;
  Host& host_;
  Observer* observer_;
  Emitter emitter_;
  std::unique_ptr<Kernel> inner_;
  Frontier frontier_{2};
  std::int64_t now_ns_ = 0;

  /// The left rows whose results have not come out, from the ticket `front_` on.
  std::deque<Question> queue_;
  Ticket front_ = 1;
  Ticket dated_until_ = 1;
  /// Ascending in both members, so the first has the least time in the queue.
  std::deque<std::pair<Ticket, Time>> least_times_;
  std::set<std::pair<Key, Ticket>> waiting_;
  std::uint64_t asked_again_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> make_grace_kernel(const Setup& setup) { return std::make_unique<GraceKernel>(setup); }

}  // namespace tenon::join
