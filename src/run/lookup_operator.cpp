// A LOOKUP JOIN that asks a store. A batch's questions start as soon as any worker has made it, steps ahead
// of its turn, so the store works while earlier batches are joined.

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/limits.h"
#include "base/names.h"
#include "data/gather.h"
#include "run/lookup_rows.h"
#include "run/saved_rows.h"
#include "run/sink.h"
#include "run/steps.h"

namespace tenon::run {
namespace {

using WallClock = LookupAnswers::Clock;
using Freshness = LookupAnswers::Freshness;
using std::chrono::nanoseconds;

constexpr nanoseconds longest_pause = std::chrono::seconds(5);
/// Keeps a sum with the present time from overflowing.
constexpr nanoseconds longest_grace = std::chrono::years(100);

struct LookupParcel : AskedRows {
  LookupRows::Found found;
  /// The rows before the one have been given, and those before the other may be.
  std::size_t first_waiting = 0;
  std::size_t end_of_settled = 0;
  /// The questions of the rows that have no partner yet, and when to ask them again.
  Buffer<std::uint32_t> to_repeat;
  WallClock::time_point repeat_at;
  std::uint64_t repeats = 0;
  nanoseconds pause{};
  WallClock::time_point asked_at;
  WallClock::time_point grace_ends;
  /// How far the input had come at the end of the last step that no later batch belongs to.
  std::vector<Watermark> watermarks;
};

class LookupOperator final : public Stateful {
 public:
  LookupOperator(const plan::Lookup& lookup, const Context& context, Connectors& connectors)
      : lookup_(lookup),
        left_schema_(context.input_schema(0)),
        width_(context.slots().width),
        grace_(context.input_facts(0).live ? std::min(nanoseconds(lookup.grace_ns), longest_grace)
                                           : nanoseconds()),
        rows_(lookup, context),
        answers_(connectors.open_store(lookup, rows_.store_columns()), lookup.asking) {}

  std::string name() const override {
    return fmt::format("the lookup join of {} and {}", printable(lookup_.sides[join::left].name),
                       printable(lookup_.sides[join::right].name));
  }

  Needs needs(std::size_t /*input*/) const override { return rows_.needs(); }

  std::unique_ptr<Parcel> prepare(std::size_t /*input*/, Batch batch) const override {
    auto rows = std::make_unique<LookupParcel>();
    rows->batch = std::move(batch);
    rows_.find_questions(*rows);
    rows->asked_at = WallClock::now();
    rows->grace_ends = rows->asked_at + grace_;
    rows->pause = std::min(nanoseconds(lookup_.asking.backoff_ns), longest_pause);
    rows->answers = answers_.request(rows->questions, Freshness::cached_will_do);
    return rows;
  }

  void accept(std::size_t /*input*/, std::unique_ptr<Parcel> parcel, Outlet& outlet) override {
    hold(std::move(parcel));
    release(outlet, limits::rows_awaiting_partners);
  }

  Progress finish_step(std::span<const Progress> inputs, Outlet& outlet) override {
    (waiting_.empty() ? passed_ : waiting_.back()->watermarks) = inputs[0].watermarks;
    release(outlet, inputs[0].ended ? 0 : limits::rows_awaiting_partners);
    Progress progress = combined(inputs, width_);
    std::ranges::copy(passed_, progress.watermarks.begin());
    progress.caught_up &= waiting_.empty();
    return progress;
  }

  void interrupt() override { answers_.interrupt(); }
  std::size_t state_bytes() const override { return answers_.cached_bytes(); }
  std::string memory_advice() const override { return "Raise --memory, or lower cache_size."; }

  void report(Report& report) const override {
    JoinReport& join = report.joins.emplace_back(rows_.report());
    const StoreReport asking = answers_.report();
    join.store = {asking.asked, asking.cached, join.store->failed};
    for (const auto& rows : waiting_) {
      join.sides[join::left].counts.rows +=
          std::ranges::count_if(std::span(rows->flags).subspan(rows->first_waiting),
                                [](std::uint8_t flags) { return (flags & join::deletes) == 0; });
    }
  }

  Fit fit() const override {
    Fit fit{.shape = {{"kind", "lookup"}, {"input's columns", std::to_string(left_schema_.size())}}};
    list_columns(needs(0), left_schema_, 0, fit.kept);
    return fit;
  }

  // The store may answer otherwise the next time. The rows that wait are asked anew, and their grace begins
  // again.
  bool takes_log() const override { return false; }

  void save(Saver& saver, Outlet& /*outlet*/) override {
    ByteWriter head;
    save_watermarks(passed_, head);
    saver.head(head.view());
    for (const auto& rows : waiting_)
      saver.rows(slice(rows->batch, rows->first_waiting, rows->batch.rows - rows->first_waiting));
  }

  void load_head(ByteReader& head, Outlet& /*outlet*/) override {
    passed_ = load_watermarks(head);
    ByteReader::require(passed_.size() <= width_);
  }

  void load_rows(Batch batch, Outlet& /*outlet*/) override {
    require_rows(batch, left_schema_, needs(0));
    hold(prepare(0, std::move(batch)));
  }

  void shed(Outlet& /*outlet*/) override { answers_.halve_cache(); }

 private:
  void hold(std::unique_ptr<Parcel> parcel) {
    waiting_.emplace_back(static_cast<LookupParcel*>(parcel.release()));
    waiting_rows_ += waiting_.back()->batch.rows;
    review(*waiting_.back());
  }

  /// Waits for a batch's answers, and works out which rows are to be asked for again.
  void review(LookupParcel& rows) {
    answers_.wait(rows.answers);
    rows.found = rows_.decode(rows, answers_.store());
    rows.end_of_settled = rows.batch.rows;
    rows.to_repeat.clear();
    const bool has_retries = rows.repeats < lookup_.asking.retry_on_miss;
    if (!has_retries && rows.asked_at >= rows.grace_ends) return;

    const Buffer<std::uint32_t> lonely = rows_.without_partner(rows, rows.found, rows.first_waiting);
    if (lonely.empty()) return;
    rows.end_of_settled = lonely[0];
    std::vector<bool> is_listed(rows.questions.rows);
    for (const std::uint32_t row : lonely) {
      const std::uint32_t question = rows.question_of[row];
      if (!is_listed[question]) rows.to_repeat.push_back(question);
      is_listed[question] = true;
    }
    rows.repeat_at = WallClock::now() + std::exchange(rows.pause, std::min(2 * rows.pause, longest_pause));
    if (!has_retries) rows.repeat_at = std::min(rows.repeat_at, rows.grace_ends);
  }

  void repeat_what_is_due() {
    const WallClock::time_point now = WallClock::now();
    std::vector<LookupParcel*> due;
    for (const auto& rows : waiting_) {
      if (rows->to_repeat.empty() || rows->repeat_at > now) continue;
      LookupAnswers::Slots fresh =
          answers_.request(take(rows->questions, rows->to_repeat), Freshness::must_be_new);
      for (std::size_t i = 0; i < fresh.size(); ++i) rows->answers[rows->to_repeat[i]] = std::move(fresh[i]);
      rows->asked_at = now;
      ++rows->repeats;
      due.push_back(rows.get());
    }
    for (LookupParcel* rows : due) review(*rows);
  }

  /// Gives all the rows that no row before them keeps waiting, and waits until at most so many are left.
  void release(Outlet& outlet, std::size_t most_waiting) {
    repeat_what_is_due();
    while (!waiting_.empty()) {
      LookupParcel& rows = *waiting_.front();
      rows_.emit(rows, rows.found, rows.first_waiting, rows.end_of_settled, outlet);
      waiting_rows_ -= rows.end_of_settled - rows.first_waiting;
      rows.first_waiting = rows.end_of_settled;
      if (rows.to_repeat.empty()) {
        if (!rows.watermarks.empty()) passed_ = std::move(rows.watermarks);
        waiting_.pop_front();
      } else if (waiting_rows_ > most_waiting) {
        answers_.sleep_until(rows.repeat_at);
        repeat_what_is_due();
      } else {
        return;
      }
    }
  }

  const plan::Lookup& lookup_;
  const Schema& left_schema_;
  const std::size_t width_;
  const nanoseconds grace_;
  LookupRows rows_;
  mutable LookupAnswers answers_;
  /// In their order. The first has a row that is to be asked for again.
  std::deque<std::unique_ptr<LookupParcel>> waiting_;
  std::size_t waiting_rows_ = 0;
  /// The input's watermarks after the last step all of whose rows have been given.
  std::vector<Watermark> passed_;
};

}  // namespace

std::unique_ptr<Stateful> make_step(const plan::Lookup& lookup, const Context& context,
                                    Connectors& connectors) {
  return std::make_unique<LookupOperator>(lookup, context, connectors);
}

}  // namespace tenon::run
