// Left rows take a ticket and queue. The kernel within knows them by their tickets and answers in any order;
// results leave from the front of the queue.

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>
#include <numeric>

#include "base/limits.h"
#include "join/emitter.h"
#include "join/families.h"

namespace tenon::join {
namespace {

using Ticket = RowId;

struct Turn {
  /// `no_row` once the turn has nothing more to give.
  RowId row;
  RowId partner;
};

constexpr RowId unanswered = ~RowId{0};

/// The turns by ticket, by value, so that a loop which writes row ids need not load the queue's members
/// again.
class Ring {
 public:
  /// The size is a power of two.
  explicit Ring(Buffer<Turn>& turns) : turns_(turns.data()), mask_(turns.size() - 1) {}

  Turn& operator[](Ticket ticket) const { return turns_[ticket & mask_]; }

 private:
  Turn* turns_;
  std::size_t mask_;
};

/// The least time among the left rows from the stretch before it up to `end`.
struct Stretch {
  Ticket end;
  Time least;
};

class OrderedKernel final : public Kernel, private Host, private Observer {
 public:
  OrderedKernel(const Setup& setup, MakeKernel make_shard)
      : rules_(setup.rules),
        host_(*setup.host),
        observer_(setup.observer),
        emitter_(setup.rules, *setup.host) {
    Setup inner = setup;
    inner.rules.type = {.pairs = true, .unmatched = {true, false}};
    inner.host = this;
    inner.flushes_on_advance = true;
    inner.observer = observer_ != nullptr ? this : nullptr;
    inner_ = make_sharded(inner, make_shard);
  }

  void push(Side side, const Arrivals& rows) override {
    if (side == right) {
      inner_->push(right, rows);
      return;
    }
    reserve(end_ + rows.size);
    tickets_.resize(rows.size);
    std::iota(tickets_.begin(), tickets_.end(), end_);
    const Ring turns(turns_);
    for (std::size_t i = 0, end = end_, count = rows.size; i < count; ++i) {
      prefetch_to_write(&turns[end + i]);
      turns[end + i] = {rows.rows[i], unanswered};
    }
    end_ += rows.size;
    note_least_time(rows.times == nullptr ? start_of_time : least_time(rows));
    Arrivals ticketed = rows;
    ticketed.rows = tickets_.data();
    inner_->push(left, ticketed);
  }

  void advance(const std::array<InputState, 2>& inputs) override {
    inner_->advance(inputs);
    note_live_rows();
    give_answered();
    if (!inputs[left].is_last && !inputs[right].is_last) return;
    for (Ticket ticket = front_; ticket < end_; ++ticket) {
      if (turn(ticket).partner != unanswered) give(std::exchange(turn(ticket), {no_row, no_row}));
    }
  }

  void flush() override {
    give_answered();
    emitter_.flush();
  }

  Time output_watermark(Side side) const override {
    const Time queued = stretches_.empty() ? end_of_time : stretches_.front().least;
    const Time lefts = std::min(queued, inner_->output_watermark(left));
    if (side == left) return lefts;
    if (rules_.family != Family::asof) return start_of_time;
    if (rules_.asof.direction == Direction::ahead) return lefts;
    return rules_.asof.tolerance ? shifted(lefts, -*rules_.asof.tolerance) : start_of_time;
  }

  Tally tally() const override { return {inner_->tally().counts, emitter_.emitted()}; }
  std::size_t allocated_bytes() const override {
    return inner_->allocated_bytes() + turns_.allocated_bytes();
  }
  std::array<InputState, 2> inputs() const override { return inner_->inputs(); }

  void visit_part(std::size_t part, Side side, FunctionRef<void(RowId&)> visit) override {
    const auto start_of = [this](std::size_t index) { return front_ + ((end_ - front_) * index / parts()); };
    for (Ticket ticket = start_of(part), end = start_of(part + 1); ticket < end; ++ticket) {
      RowId& row = side == left ? turn(ticket).row : turn(ticket).partner;
      if (row != no_row && row != unanswered) visit(row);
    }
    if (side == right) inner_->visit_part(part, right, visit);
  }
  std::size_t parts() const override { return inner_->parts(); }

  // An unanswered row's record is the inner kernel's, so the state reads the same with and without this
  // queue.
  void visit_records(FunctionRef<void(const Record&)> visit) override {
    const auto visit_queued = [&](Record record, Ticket ticket) {
      record.flags |= ticket >= unordered_from_ ? Record::may_overtake : 0;
      record.sequence = ticket;
      record.row = turn(ticket).row;
      visit(record);
    };
    inner_->visit_records([&](const Record& record) {
      record.side == left ? visit_queued(record, record.row) : visit(record);
    });
    auto stretch = stretches_.begin();
    for (Ticket ticket = front_; ticket < end_; ++ticket) {
      while (stretch->end <= ticket) ++stretch;
      const Turn& queued = turn(ticket);
      if (queued.row == no_row || queued.partner == unanswered) continue;
      visit_queued({.kind = Record::Kind::answer, .time = stretch->least, .partner = queued.partner}, ticket);
    }
  }

  void import_state(const Snapshot& snapshot) override {
    Snapshot inner = snapshot;
    std::vector<Record*> queued;
    for (Record& record : inner.records) {
      if (record.side == left) queued.push_back(&record);
    }
    std::ranges::sort(queued, {}, &Record::sequence);
    reserve(end_ + queued.size());
    for (Record* record : queued) {
      if ((record->flags & Record::may_overtake) != 0) unordered_from_ = std::min(unordered_from_, end_);
      turn(end_) = {record->row, record->kind == Record::Kind::answer ? record->partner : unanswered};
      record->row = end_++;
      note_least_time(rules_.is_timed() ? record->time : start_of_time);
    }
    std::erase_if(inner.records, [](const Record& record) { return record.kind == Record::Kind::answer; });
    inner_->import_state(inner);
    emitter_.resume_from(snapshot.tally.emitted);
  }

 private:
  // Live rows must not all wait behind one that waits for ever.
  void note_live_rows() {
    if (rules_.may_wait_for_ever() && inputs()[left].has_been_caught_up)
      unordered_from_ = std::min(unordered_from_, end_);
  }

  Turn& turn(Ticket ticket) { return Ring(turns_)[ticket]; }

  void reserve(Ticket end) {
    if (end - front_ <= turns_.size()) return;
    Buffer<Turn> larger(std::bit_ceil(end - front_));
    const Ring moved(larger);
    for (Ticket ticket = front_; ticket < end_; ++ticket) moved[ticket] = turn(ticket);
    turns_ = std::move(larger);
  }

  static Time least_time(const Arrivals& rows) {
    Time least = end_of_time;
    for (std::size_t i = 0; i < rows.size; ++i) {
      least = std::min(least, (rows.flag(i) & null_time) != 0 ? end_of_time : rows.times[i]);
    }
    return least;
  }

  void note_least_time(Time least) {
    while (!stretches_.empty() && stretches_.back().least >= least) stretches_.pop_back();
    stretches_.push_back({end_, least});
  }

  void give(const Turn& answered) {
    if (answered.partner != no_row) {
      emitter_.pair(answered.row, answered.partner, true);
    } else if (answered.row != no_row) {
      emitter_.unmatched(left, answered.row);
    }
  }

  /// What `give` does, for up to a chunk of the turns at the front. Returns how many had their answers.
  std::size_t give_from_front() {
    Results& results = emitter_.results();
    const std::size_t most = std::min(end_ - front_, limits::chunk_rows - results.size());
    if (most == 0 || turn(front_).partner == unanswered) return 0;
    RowId* const lefts = results.rows[left].room(most);
    RowId* const rights = results.rows[right].room(most);
    const std::array<bool, 2> is_given = {rules_.type.unmatched[left], rules_.type.pairs};
    const bool hides_partners = rules_.type.first_pair_only;
    const Ring turns(turns_);
    std::size_t taken = 0;
    std::size_t given = 0;
    for (const Ticket front = front_; taken < most; ++taken) {
      const Turn next = turns[front + taken];
      if (next.partner == unanswered) break;
      prefetch_to_write(lefts + given);
      prefetch_to_write(rights + given);
      lefts[given] = next.row;
      rights[given] = hides_partners ? no_row : next.partner;
      given += is_given[next.partner != no_row ? 1 : 0] && next.row != no_row ? 1 : 0;
    }
    results.rows[left].set_end(lefts + given);
    results.rows[right].set_end(rights + given);
    front_ += taken;
    return taken;
  }

  void give_answered() {
    inner_->flush();
    while (give_from_front() > 0) emitter_.flush_if_full();
    // Shards deliver in any order.
    std::ranges::sort(out_of_turn_);
    for (const Ticket ticket : out_of_turn_) {
      if (ticket >= front_) give(std::exchange(turn(ticket), {no_row, no_row}));
    }
    out_of_turn_.clear();
    while (!stretches_.empty() && stretches_.front().end <= front_) stretches_.pop_front();
  }

  void deliver(Results& results) override {
    const Ring turns(turns_);
    const std::span<const Ticket> tickets = results.rows[left];
    const RowId* const partners = results.rows[right].data();
    for (std::size_t i = 0; i < tickets.size(); ++i) {
      if (i + prefetch_distance < tickets.size())
        prefetch_to_write(&turns[tickets[i + prefetch_distance]], 0);
      turns[tickets[i]].partner = partners[i];
    }
    if (unordered_from_ >= end_) return;
    const std::lock_guard lock(mutex_);
    for (const Ticket ticket : tickets) {
      if (ticket >= unordered_from_) out_of_turn_.push_back(ticket);
    }
  }

  void test(std::span<const RowId> tickets, std::span<const RowId> right_rows, std::uint8_t* holds) override {
    Buffer<RowId> left_rows(tickets.size());
    std::ranges::transform(tickets, left_rows.begin(), [this](Ticket ticket) { return turn(ticket).row; });
    host_.test(left_rows, right_rows, holds);
  }

  RowId row_of(std::size_t side, RowId row) { return side == left && row != no_row ? turn(row).row : row; }

  void late(Side side, RowId row, Time in_time_until) override {
    host_.late(side, row_of(side, row), in_time_until);
    if (side == left && rules_.on_late == OnLate::drop) turn(row) = {no_row, no_row};
  }
  void duplicate(Side side, RowId row) override { host_.duplicate(side, row_of(side, row)); }
  void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) override {
    host_.parallel_for(count, task);
  }

  void decided(const Decision& decision) override {
    observer_->decided({decision.side, row_of(decision.side, decision.row), decision.reason,
                        row_of(1 - decision.side, decision.partner)});
  }
  void refused(RowId left_row, RowId right_row) override {
    observer_->refused(row_of(left, left_row), right_row);
  }

  const Rules rules_;
  Host& host_;
  Observer* observer_;
  Emitter emitter_;
  std::unique_ptr<Kernel> inner_;

  Buffer<Turn> turns_;
  Ticket front_ = 1;
  Ticket end_ = 1;
  /// Ascending in both members, so the first has the least time in the queue.
  std::deque<Stretch> stretches_;
  Buffer<Ticket> tickets_;

  Ticket unordered_from_ = unanswered;
  std::mutex mutex_;
  std::vector<Ticket> out_of_turn_;
};

}  // namespace

std::unique_ptr<Kernel> make_ordered(const Setup& setup, MakeKernel make_shard) {
  return std::make_unique<OrderedKernel>(setup, make_shard);
}

}  // namespace tenon::join
