#include "run/keeper.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "run/state_tape.h"

namespace tenon::run {

/// Its batch is the one that came, if a log may want it; or the rows that go to a spill.
struct Keeper::Prepared : Parcel {
  std::uint64_t generation = 0;
  std::size_t bytes = 0;
  /// For an operator, or else for a spill.
  std::unique_ptr<Parcel> parcel;
  Buffer<std::uint32_t> hashes;
};

Keeper::Keeper(std::function<std::unique_ptr<Stateful>()> make, const Context& context)
    : step_{std::move(make), context},
      working_(step_.make()),
      name_(working_->name()),
      reading_(working_->reading()),
      counts_(*working_),
      passed_(context.slots().width) {
  for (std::size_t input = 0; input < context.node.inputs.size(); ++input)
    needs_.push_back(working_->needs(input));
  step_.goes_by_clock = working_->goes_by_clock();
  if (context.storage.has_checkpoints) fit_ = own_fit();
  // A tracer names rows by their places in memory.
  std::optional<Division> division =
      context.problems.tracer() == nullptr ? working_->division() : std::nullopt;
  if (division) hasher_.emplace(std::move(*division), context);
  step_.account = context.storage.budget.open(
      name_, (hasher_ ? "It spills to disk, but the rows of one key must fit in memory together. " : "") +
                 working_->memory_advice());
}

Fit Keeper::own_fit() const {
  const Context& context = step_.context;
  Fit fit = working_->fit();
  std::string sources;
  for (std::size_t input = 0; input < needs_.size(); ++input) {
    std::vector<std::string> names;
    for (const std::size_t source : context.input_facts(input).sources)
      names.push_back(context.plan.sources[source].name);
    std::ranges::sort(names);
    for (const std::string& name : names) sources += between_quotes(name, '"');
    sources += ';';
    list_columns(needs_[input], context.input_schema(input), input, fit.read);
  }
  fit.shape.push_back({"inputs", std::move(sources)});
  return fit;
}

std::vector<std::string> Keeper::result_columns() const {
  std::vector<std::string> columns;
  list_columns(step_.context.needs, step_.context.node.schema, 0, columns);
  return columns;
}

std::unique_ptr<Parcel> Keeper::prepare(std::size_t input, Batch batch) const {
  auto prepared = std::make_unique<Prepared>();
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Stateful> working = working_;
  prepared->generation = generation_;
  lock.unlock();
  prepared->bytes = allocated_bytes(batch);
  if (!working) {
    prepared->hashes = hasher_->of_input(input, batch);
    prepared->batch = std::move(batch);
    return prepared;
  }
  prepared->batch = step_.storage().has_checkpoints ? batch : Batch{batch.rows};
  prepared->parcel = working->prepare(input, std::move(batch));
  return prepared;
}

void Keeper::accept(std::size_t input, std::unique_ptr<Parcel> parcel, Outlet& outlet) {
  auto& prepared = static_cast<Prepared&>(*parcel);
  if (prepared.generation != generation_) {
    // The state has moved since. Rows that failed have been reported, and are not among these.
    Batch rows = std::move(prepared.parcel ? prepared.parcel->batch : prepared.batch);
    if (rows.rows > 0) accept(input, prepare(input, std::move(rows)), outlet);
    return;
  }
  is_fresh_ = false;
  bytes_since_checkpoint_ += prepared.bytes;
  if (spill_) {
    spill_->accept(input, std::move(prepared.batch), prepared.hashes, outlet);
  } else {
    if (log_) write_input(*log_, input, prepared.batch);
    step_has_rows_ = true;
    given_rows_ += prepared.batch.rows;
    given_bytes_ += prepared.bytes;
    prepared.batch = {};
    working_->accept(input, std::move(prepared.parcel), outlet);
    drop_log_if_long();
  }
  make_room(outlet);
}

Progress Keeper::finish_step(std::span<const Progress> inputs, Outlet& outlet) {
  is_fresh_ = false;
  if (log_) note_in_log(inputs);
  const bool must_drain = is_thorough_ && std::ranges::any_of(inputs, &Progress::settles);
  Progress progress =
      spill_ ? spill_->finish_step(inputs, must_drain, outlet) : working_->finish_step(inputs, outlet);
  // An operator that has just been loaded does not know how far its forerunner had come.
  for (std::size_t column = 0; column < passed_.size(); ++column) {
    Watermark reached = progress.watermarks[column];
    if (refill_) {
      const Watermark saved{refill_->watermarks[column].time};
      reached = must_drain && refill_->holds_the_same ? saved : earlier(reached, saved);
    }
    progress.watermarks[column] = passed_[column] = later(passed_[column], reached);
  }
  has_ended_ = progress.ended;
  if (has_ended_) {
    step_.storage().budget.update(step_.account, 0);
    return progress;
  }
  if (spill_ && spill_->may_return()) end_spill(outlet);
  make_room(outlet);
  return progress;
}

void Keeper::replace_working(std::shared_ptr<Stateful> step) {
  log_.reset();
  given_rows_ = given_bytes_ = 0;
  const std::lock_guard lock(mutex_);
  working_.swap(step);
  ++generation_;
}

void Keeper::make_room(Outlet& outlet) {
  if (working_ && working_->can_save() && step_.is_crowded(*working_, given_rows_, given_bytes_)) {
    if (hasher_) {
      working_->save(begin_spill(outlet), outlet);
      outlet.wait_for_batches();
      counts_.add(*working_);
      replace_working(nullptr);
      release_free_memory();
    } else {
      working_->shed(outlet);
      given_rows_ = given_bytes_ = 0;
    }
  }
  step_.storage().budget.update(step_.account, kept_bytes());
}

Saver& Keeper::begin_spill(Outlet& outlet) {
  if (!std::exchange(has_told_of_spill_, true)) {
    step_.context.problems.warn(
        fmt::format("{} has outgrown its share of --memory, and goes on from disk. {}", name_,
                    working_->memory_advice()));
  }
  return spill_.emplace(step_, *hasher_, counts_).begin(working_->division().value(), outlet);
}

void Keeper::end_spill(Outlet& outlet) {
  std::shared_ptr<Stateful> step = step_.make();
  spill_->load_into(*step, outlet);
  replace_working(std::move(step));
  given_rows_ = spill_->state_rows();
  spill_.reset();
}

void Keeper::interrupt() {
  const std::lock_guard lock(mutex_);
  if (working_) working_->interrupt();
}

std::size_t Keeper::kept_bytes() const {
  return spill_ ? spill_->allocated_bytes() : working_->state_bytes();
}

void Keeper::report(Report& report) const {
  counts_.report(working_.get(), spill_ ? spill_->queued_rows() : std::span<const std::uint64_t>(), report);
}

}  // namespace tenon::run
