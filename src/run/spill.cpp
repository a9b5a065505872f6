#include "run/spill.h"

#include <algorithm>
#include <numeric>

#include "base/descriptor.h"
#include "base/limits.h"
#include "run/keyed_input.h"
#include "run/saved_rows.h"

namespace tenon::run {
namespace {

/// Each part gets the deletes of all the others' rows.
constexpr std::size_t most_parts_with_primary_key = 4;
constexpr std::size_t most_open_parts = std::size_t{1} << 16;
/// A backlog is drained when it is so many times the state.
constexpr std::uint64_t backlog_per_state = 4;
/// Generous guesses at what state takes in memory, from what it takes on disk.
constexpr std::uint64_t memory_per_saved_byte = 8;
constexpr std::uint64_t memory_per_saved_row = 256;

class PartSaver final : public TapeSaver {
 public:
  explicit PartSaver(Part& part) : TapeSaver(*part.tape), part_(part) {}

  void rows(Batch batch) override {
    part_.state_rows += batch.rows;
    TapeSaver::rows(std::move(batch));
  }
  void waiting(std::uint64_t number) override {
    part_.first_waiting = std::min(part_.first_waiting.value_or(number), number);
  }

 private:
  Part& part_;
};

/// However a replay ends, its operator must outlive the making of its results.
struct WaitsForBatches {
  ~WaitsForBatches() { outlet.wait_for_batches(); }

  Outlet& outlet;
};

template <class Size>
std::uint64_t total(const std::vector<Part>& parts, Size size) {
  std::uint64_t sum = 0;
  for (const Part& part : parts) sum += std::invoke(size, part);
  return sum;
}

std::size_t part_count(const Division& division, std::size_t usual) {
  return division.primary_key.empty() ? usual : std::min(usual, most_parts_with_primary_key);
}

bool has_sound_hashes(const Part& part) {
  return part.first_hash <= part.last_hash && part.first_hash <= part.least_hash &&
         part.greatest_hash <= part.last_hash;
}

bool has_live_input(const Context& context) {
  return std::ranges::any_of(context.node.inputs,
                             [&](plan::NodeId input) { return context.all_facts[input].live; });
}

}  // namespace

bool StepIdentity::is_crowded(const Stateful& step, std::uint64_t rows, std::uint64_t bytes) const {
  constexpr std::uint64_t few_rows = 256;
  constexpr std::uint64_t most_growth = 64;
  if (storage().spilling.after_rows) return rows >= *storage().spilling.after_rows;
  const std::size_t state_bytes = step.state_bytes();
  return storage().budget.is_crowded(account, state_bytes) &&
         (rows > few_rows || bytes * most_growth > state_bytes);
}

Spill::Spill(const StepIdentity& step, const KeyHasher& hasher, StepCounts& counts)
    : step_(step),
      hasher_(hasher),
      division_(hasher.division()),
      counts_(counts),
      merges_steps_(!has_live_input(step.context)),
      queued_rows_(division_.keys.size()),
      has_been_caught_up_(division_.keys.size() + 1) {
  allow_descriptors(most_open_parts);
  if (division_.keeps_left_order) order_.emplace(step.storage(), step.context.slots());
}

Saver& Spill::begin(const Division& now, Outlet& outlet) {
  greatest_version_ = now.greatest_version;
  if (now.live_rows_overtake && now.has_left_been_caught_up) order_->let_overtake();
  const Part whole{.least_hash = 0, .greatest_hash = ~std::uint32_t{0}};
  parts_ = divided(whole, part_count(division_, step_.storage().spilling.parts), step_.storage().shelf);
  return scatter(outlet);
}

Scatter& Spill::scatter(Outlet& outlet) {
  if (!scatter_) scatter_.emplace(parts_, hasher_, step_.storage(), outlet);
  scatter_->use(outlet);
  return *scatter_;
}

void Spill::accept(std::size_t input, Batch batch, std::span<const std::uint32_t> hashes, Outlet& outlet) {
  if (order_ && input == join::left) order_->number(batch);
  if (division_.version_time && input == join::right) date_versions(batch);
  if (ColumnPtr& turns = batch.columns[Slots::of(batch).turn()]) {
    turns = word_column(std::span(turns->values<std::int64_t>(), batch.rows),
                        [this](std::int64_t turn) { return (merged_steps_ << 32) + turn; });
  }
  queued_rows_[input] += batch.rows - count_deletes(batch);
  step_has_rows_ = true;
  scatter(outlet).input(input, std::move(batch), hashes);
}

// No part sees all the versions, so each row takes along the greatest time so far.
void Spill::date_versions(Batch& batch) {
  std::vector<expr::RowError> left_to_the_part;
  const ColumnPtr times = as_kernel_times(expr::evaluate(*division_.version_time, batch, left_to_the_part));
  auto greatest = make_column(Type::integer());
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (!times->is_null(row)) greatest_version_ = std::max(greatest_version_, times->values<Time>()[row]);
    greatest->append_value(greatest_version_);
  }
  batch.columns[Slots::of(batch).number()] = std::move(greatest);
}

Progress Spill::finish_step(std::span<const Progress> inputs, bool must_drain, Outlet& outlet) {
  Progress progress = combined(inputs, step_.context.slots().width);
  if (division_.live_rows_overtake && inputs[join::left].caught_up) order_->let_overtake();

  const StepNews news(queued_step_, inputs);
  const bool is_needed = merges_steps_ ? news.ends || news.liveness || scatter(outlet).has_overflowed()
                                       : news.any() || step_has_rows_ || step_.goes_by_clock;
  ++merged_steps_;
  if (is_needed || progress.settles) end_queued_step(inputs, outlet);

  if (progress.ended || progress.is_last || must_drain || is_drain_due(progress)) {
    std::vector<Progress> settling(inputs.begin(), inputs.end());
    for (Progress& input : settling) input.settles = true;
    if (!progress.ended) end_queued_step(settling, outlet);
    if (auto watermarks = drain(progress, outlet)) progress.watermarks = std::move(*watermarks);
  }
  progress.caught_up &= !has_work();
  return progress;
}

void Spill::end_queued_step(std::span<const Progress> inputs, Outlet& outlet) {
  const StepNews news(queued_step_, inputs);
  scatter(outlet).step(inputs);
  has_time_moved_ |= news.watermarks;
  // A kernel remembers the first time that an input is caught up.
  bool concerns_all = news.watermarks || news.ends;
  for (std::size_t i = 0; i <= inputs.size(); ++i) {
    const bool is_caught_up =
        i < inputs.size() ? inputs[i].caught_up : std::ranges::all_of(inputs, &Progress::caught_up);
    concerns_all |= is_caught_up && !has_been_caught_up_[i];
    has_been_caught_up_[i] = has_been_caught_up_[i] || is_caught_up;
  }
  const bool may_answer = news.liveness || step_.goes_by_clock;
  for (Part& part : parts_) part.has_work |= concerns_all || (may_answer && part.first_waiting);
  queued_step_.assign(inputs.begin(), inputs.end());
  merged_steps_ = 0;
  step_has_rows_ = false;
}

bool Spill::has_work() const { return step_has_rows_ || std::ranges::any_of(parts_, &Part::has_work); }

bool Spill::is_drain_due(const Progress& inputs) const {
  if (merged_steps_ > 0 && merges_steps_) return false;
  if (!has_work()) return false;
  if (inputs.caught_up && steady_now_ns() >= rests_until_ns_) return true;
  // With no watermark to release rows by, stored rows are best read once, at the end.
  if (merges_steps_ && !has_time_moved_) return false;
  const Storage& storage = step_.storage();
  if (storage.spilling.after_rows)
    return std::reduce(queued_rows_.begin(), queued_rows_.end()) >=
           backlog_per_state * *storage.spilling.after_rows;
  const std::uint64_t state_bytes = std::max(total(parts_, &Part::state_bytes), storage.budget.share_bytes());
  return total(parts_, [](const Part& part) { return part.tape->size(); }) >
         (backlog_per_state + 1) * state_bytes;
}

std::optional<std::vector<Watermark>> Spill::drain(const Progress& inputs, Outlet& outlet) {
  const std::int64_t start_ns = steady_now_ns();
  scatter_.reset();
  std::deque<Part> left(std::move_iterator(parts_.begin()), std::move_iterator(parts_.end()));
  parts_.clear();
  std::ranges::fill(queued_rows_, 0);
  std::vector<Watermark> least(step_.context.slots().width, {end_of_time});
  std::optional<std::uint64_t> first_waiting;
  while (!left.empty()) {
    Part part = std::move(left.front());
    left.pop_front();
    if (order_) order_->begin_part(outlet);
    std::vector<Part> smaller = part.has_work ? replay(part, order_ ? *order_ : outlet) : std::vector<Part>();
    left.insert(left.begin(), std::move_iterator(smaller.begin()), std::move_iterator(smaller.end()));
    if (!smaller.empty() || inputs.ended) continue;
    std::ranges::transform(least, part.watermarks, least.begin(), earlier);
    if (part.first_waiting)
      first_waiting = std::min(first_waiting.value_or(*part.first_waiting), *part.first_waiting);
    parts_.push_back(std::move(part));
  }
  has_time_moved_ = false;
  // A live job spends at most half of its time reading and writing its state.
  const std::int64_t end_ns = steady_now_ns();
  rests_until_ns_ = end_ns - start_ns > limits::tick_ns && !step_.storage().spilling.after_rows
                        ? (2 * end_ns) - start_ns
                        : 0;
  if (!order_) return least;
  const std::uint64_t held_before = order_->held_results();
  auto watermarks = order_->release(inputs.is_last ? std::nullopt : first_waiting, std::move(least), outlet);
  counts_.add_emitted(held_before - order_->held_results());
  return watermarks;
}

std::vector<Part> Spill::replay(Part& part, Outlet& outlet) {
  std::unique_ptr<Stateful> step = step_.make();
  const WaitsForBatches waits{outlet};
  step->expect_numbers();
  bool is_loading = true;
  Progress progress;
  std::uint64_t rows = 0;
  std::vector<Part> smaller;
  state::Tape::Reader frames = part.tape->read();
  while (std::optional<TapeEntry> entry = read_entry(frames)) {
    outlet.unwind_if_stopping();
    rows += entry->batch.rows;
    if (!entry->is_state() && std::exchange(is_loading, false)) step->finish_loading(outlet);
    if (entry->is_state()) {
      load_entry(*step, std::move(*entry), outlet);
    } else if (entry->kind == TapeEntry::Kind::input) {
      step->accept(entry->input, step->prepare(entry->input, std::move(entry->batch)), outlet);
    } else {
      progress = step->finish_step(entry->progress, outlet);
    }
    const bool can_divide = part.can_divide() && step->can_save() && frames.offset() < part.tape->size();
    if (can_divide && step_.is_crowded(*step, rows, frames.offset())) {
      if (is_loading) {
        step.reset();
        return divide(part, nullptr, part.tape->read(), outlet);
      }
      smaller = divide(part, step.get(), std::move(frames), outlet);
      break;
    }
    if (!progress.ended) step_.storage().budget.update(step_.account, step->state_bytes());
  }
  if (smaller.empty() && !progress.ended) {
    part.watermarks = std::move(progress.watermarks);
    put_away(*step, part, outlet);
  }
  outlet.wait_for_batches();
  counts_.add(*step);
  return smaller;
}

std::vector<Part> Spill::divide(const Part& part, Stateful* step, state::Tape::Reader rest, Outlet& outlet) {
  Storage& storage = step_.storage();
  std::vector<Part> smaller = divided(part, part_count(division_, storage.spilling.subparts), storage.shelf);
  Scatter scatter(smaller, hasher_, storage, outlet);
  if (step != nullptr) step->save(scatter, outlet);
  while (std::optional<TapeEntry> entry = read_entry(rest)) {
    outlet.unwind_if_stopping();
    switch (entry->kind) {
      case TapeEntry::Kind::head: scatter.head(entry->head); break;
      case TapeEntry::Kind::rows: scatter.rows(std::move(entry->batch)); break;
      case TapeEntry::Kind::step: scatter.step(entry->progress); break;
      case TapeEntry::Kind::input:
        const Buffer<std::uint32_t> hashes = hasher_.of_input(entry->input, entry->batch);
        scatter.input(entry->input, std::move(entry->batch), hashes);
    }
  }
  return smaller;
}

void Spill::put_away(Stateful& step, Part& part, Outlet& outlet) {
  part.tape = step_.storage().shelf.new_tape();
  part.has_work = false;
  part.state_rows = 0;
  part.first_waiting.reset();
  PartSaver saver(part);
  step.save(saver, outlet);
  part.state_bytes = part.tape->size();
  step_.storage().spilled_bytes += part.state_bytes;
}

std::uint64_t Spill::state_rows() const { return total(parts_, &Part::state_rows); }

bool Spill::may_return() const {
  if (has_work() || holds_results()) return false;
  const Storage& storage = step_.storage();
  if (storage.spilling.after_rows) return state_rows() < *storage.spilling.after_rows;
  return std::max(total(parts_, &Part::state_bytes) * memory_per_saved_byte,
                  state_rows() * memory_per_saved_row) < storage.budget.share_bytes();
}

void Spill::load_into(Stateful& step, Outlet& outlet) const {
  for (const Part& part : parts_) {
    state::Tape::Reader frames = part.tape->read(0, part.state_bytes);
    while (std::optional<TapeEntry> entry = read_entry(frames)) load_entry(step, std::move(*entry), outlet);
  }
  step.finish_loading(outlet);
}

void Spill::save(state::Draft& draft) {
  NoOutlet outlet;
  scatter(outlet).flush();
  draft.put(greatest_version_);
  for (const std::uint64_t rows : queued_rows_) draft.put(rows);
  if (order_) order_->save(draft);
  draft.count(parts_.size());
  for (const Part& part : parts_) {
    draft.put(part.first_hash, part.last_hash, part.least_hash, part.greatest_hash, part.state_bytes);
    draft.tape(part.tape);
  }
}

void Spill::load(ByteReader& in, state::CheckpointFolder& folder, std::span<const Needs> needs) {
  in.into(greatest_version_);
  for (std::uint64_t& rows : queued_rows_) in.into(rows);
  if (order_) order_->load(in, folder, step_.context);
  parts_.resize(in.count());
  for (Part& part : parts_) {
    in.into(part.first_hash, part.last_hash, part.least_hash, part.greatest_hash, part.state_bytes);
    part.tape = folder.tape(in);
    ByteReader::require(part.tape != nullptr && part.state_bytes <= part.tape->size() &&
                        has_sound_hashes(part));
    TapeCheck(step_.context, needs).require_all(*part.tape);
  }
  ByteReader::require(!parts_.empty());
}

}  // namespace tenon::run
