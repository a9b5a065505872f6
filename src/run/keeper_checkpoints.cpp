// A Keeper's part in checkpoints: its log, and saving and restoring.

#include <fmt/core.h>

#include <algorithm>

#include "run/keeper.h"
#include "run/saved_rows.h"

namespace tenon::run {

// A quiet input has fifty steps a second, and nearly all of them change nothing.
void Keeper::note_in_log(std::span<const Progress> inputs) {
  const bool settles = std::ranges::any_of(inputs, &Progress::settles);
  const bool has_rows = std::exchange(step_has_rows_, false);
  if (!has_rows && !StepNews(logged_step_, inputs).any() && !step_.goes_by_clock &&
      !(settles && has_unsettled_log_))
    return;
  write_step(*log_, inputs);
  logged_step_.assign(inputs.begin(), inputs.end());
  log_has_input_ = true;
  has_unsettled_log_ = !settles;
  drop_log_if_long();
}

void Keeper::drop_log_if_long() {
  if (log_ && log_->size() > 2 * (working_->state_bytes() + working_->shed_bytes())) log_.reset();
}

void Keeper::snapshot() {
  log_ = step_.storage().shelf.new_tape();
  log_has_input_ = has_unsettled_log_ = step_has_rows_ = false;
  logged_step_.clear();
  TapeSaver saver(*log_);
  NoOutlet outlet;
  working_->save(saver, outlet);
  ByteWriter counts;
  counts_.save(working_.get(), counts);
  counts_before_log_ = counts.string();
}

void Keeper::save(state::Draft& draft, bool is_complete) {
  using enum Saved::Form;
  const Saved::Form form = is_complete || has_ended_ || is_satisfied() ? ended
                           : spill_                                    ? spilled
                           : is_fresh_                                 ? fresh
                                                                       : in_memory;
  const bool is_new = form == in_memory && (!log_ || (is_thorough_ && log_has_input_));
  if (is_new) snapshot();
  const bool has_work = form == spilled && spill_->has_work();
  draft.text(name_);
  fit_.save(draft);
  draft.put(static_cast<std::uint8_t>(form), has_work || (form == in_memory && log_has_input_), has_work);
  const bool holds_results = form == spilled && spill_->holds_results();
  draft.put(holds_results);
  if (holds_results) Fit{.kept = result_columns()}.save(draft);
  draft.section([&] {
    save_watermarks(passed_, draft);
    if (form == spilled) spill_->save(draft);
    if (form != in_memory) return counts_.save(working_.get(), draft);
    draft.tape(log_);
    draft.raw(counts_before_log_);
  });

  // Where rows pass through faster than they gather, the state is cheaper to write than the input.
  const bool is_worth_logging =
      form == in_memory && working_->takes_log() &&
      (!is_new || bytes_since_checkpoint_ < working_->state_bytes() + working_->shed_bytes());
  if (!is_worth_logging) log_.reset();
  bytes_since_checkpoint_ = 0;
  is_thorough_ = false;
  refill_.reset();
}

Keeper::Saved Keeper::Saved::read(ByteReader& in) {
  Saved saved{std::string(in.text()), Fit::load(in), static_cast<Form>(in.get<std::uint8_t>())};
  ByteReader::require(saved.form <= Form::ended);
  in.into(saved.has_input, saved.has_work);
  if (in.get<bool>()) saved.held_columns = Fit::load(in).kept;
  saved.body = in.text();
  return saved;
}

std::optional<std::string> Keeper::misfit(const Saved& saved) const {
  std::optional<std::string> cause = fit_.misfit(saved.fit);
  if (!cause && saved.held_columns)
    cause = Fit{.kept = result_columns()}.misfit({.kept = *saved.held_columns});
  if (!cause && saved.form == Saved::Form::spilled && !hasher_)
    cause = "can't spill, and its state is on disk";
  return cause ? std::optional(fmt::format("{} {}", name_, *cause)) : std::nullopt;
}

void Keeper::refill_like(const Saved& saved) {
  ByteReader body(saved.body);
  refill_ = {load_watermarks(body), !fit_.misfit(saved.fit) && fit_.can_replay(saved.fit)};
  if (saved.form == Saved::Form::ended || refill_->watermarks.size() != passed_.size()) refill_.reset();
}

void Keeper::restore(const Saved& saved, state::CheckpointFolder& folder) {
  ByteReader body(saved.body);
  std::vector<Watermark> passed = load_watermarks(body);
  if (saved.form == Saved::Form::in_memory) {
    const state::TapePtr tape = folder.tape(body);
    ByteReader::require(tape != nullptr);
    TapeCheck(step_.context, needs_).require_all(*tape);
    const std::uint64_t generation = generation_;
    counts_before_log_ = body.raw(body.left());
    replay(*tape);
    if (generation == generation_ && working_->takes_log()) log_ = tape;
    log_has_input_ = saved.has_input;
  } else if (saved.form == Saved::Form::spilled) {
    replace_working(nullptr);
    spill_.emplace(step_, *hasher_, counts_).load(body, folder, needs_);
  }
  if (saved.form != Saved::Form::in_memory) counts_.load(working_.get(), body);
  if (passed.size() == passed_.size()) passed_ = std::move(passed);
  is_fresh_ = saved.form == Saved::Form::fresh;
  was_restored_ended_ = saved.form == Saved::Form::ended;
  bytes_since_checkpoint_ = 0;
  step_has_rows_ = false;
}

// The memory limit may be lower than it was, so the state may have to spill at any point of this.
void Keeper::replay(state::Tape& tape) {
  NoOutlet outlet;
  Saver* spilling = nullptr;
  state::Tape::Reader frames = tape.read();
  std::optional<TapeEntry> entry;
  while ((entry = read_entry(frames)) && entry->is_state()) {
    if (spilling != nullptr) {
      entry->kind == TapeEntry::Kind::head ? spilling->head(entry->head)
                                           : spilling->rows(std::move(entry->batch));
      continue;
    }
    given_rows_ += entry->batch.rows;
    given_bytes_ = frames.offset();
    load_entry(*working_, std::move(*entry), outlet);
    if (!hasher_) {
      make_room(outlet);
    } else if (step_.is_crowded(*working_, given_rows_, given_bytes_)) {
      spilling = &begin_spill(outlet);
      replace_working(nullptr);
      frames = tape.read();
    }
  }
  if (working_) working_->finish_loading(outlet);
  ByteReader counts(counts_before_log_);
  counts_.load(working_.get(), counts);

  std::vector<Progress> last_step;
  for (; entry; entry = read_entry(frames)) {
    if (entry->kind == TapeEntry::Kind::input) {
      accept(entry->input, prepare(entry->input, std::move(entry->batch)), outlet);
      continue;
    }
    last_step = std::move(entry->progress);
    finish_step(last_step, outlet);
  }
  // Its results have been given already.
  if (spill_ && !last_step.empty()) spill_->finish_step(last_step, /*must_drain=*/true, outlet);
}

}  // namespace tenon::run
