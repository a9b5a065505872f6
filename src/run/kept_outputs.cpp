#include "run/kept_outputs.h"

#include <fmt/core.h>

#include "base/descriptor.h"
#include "base/names.h"
#include "data/batch_bytes.h"

namespace tenon::run {
namespace {

void give_results(const state::TapePtr& tape, FunctionRef<void(Encoded)> give) {
  if (!tape) return;
  state::Tape::Reader frames = tape->read();
  while (const std::optional<std::string_view> frame = frames.next()) {
    ByteReader in(*frame);
    Encoded encoded;
    encoded.bytes.append(in.text());
    encoded.batch = read_batch(in);
    give(std::move(encoded));
  }
}

}  // namespace

std::vector<SavedOutput> SavedOutput::read_all(ByteReader& in) {
  std::vector<SavedOutput> outputs(in.count());
  for (SavedOutput& output : outputs) {
    output.destination = in.text();
    output.columns = in.text();
    in.into(output.written, output.is_transactional, output.is_commit_point);
    output.mark = in.text();
    output.waiting = in.raw(sizeof(std::uint64_t));
  }
  return outputs;
}

KeptOutput::KeptOutput(std::unique_ptr<Sink> sink, const std::string& name, const Schema& schema,
                       bool takes_results, state::CheckpointFolder& folder)
    : sink_(std::move(sink)),
      rewindable_(sink_->rewindable()),
      transactional_(sink_->transactional()),
      is_whole_file_(sink_->whole_file().has_value()),
      destination_(rewindable_ != nullptr      ? rewindable_->destination()
                   : transactional_ != nullptr ? transactional_->destination()
                                               : sink_->whole_file().value_or("the sink " + name)),
      columns_(Type::row(schema).name()),
      takes_results_(takes_results),
      folder_(folder) {}

KeptOutput::KeptOutput(Rewindable& file, state::CheckpointFolder& folder)
    : rewindable_(&file), destination_(file.destination()), folder_(folder) {}

Encoded KeptOutput::encode(const Batch& batch) const {
  Encoded encoded = sink_->encode(batch);
  encoded.rows = batch.rows;
  return encoded;
}

void KeptOutput::write(Encoded encoded) {
  if (is_muted_) return;
  written_ += encoded.rows;
  if (transactional_ == nullptr && !is_whole_file_) return sink_->write(std::move(encoded));
  if (!waiting_) waiting_ = folder_.new_tape();
  ByteWriter out;
  out.text({encoded.bytes.data(), encoded.bytes.size()});
  write_batch(encoded.batch, out);
  waiting_->append(out.view());
  if (!is_whole_file_) waiting_bytes_ = waiting_->size();
}

void KeptOutput::tick() {
  if (transactional_ == nullptr) sink_->tick();
}

void KeptOutput::interrupt() {
  if (sink_) sink_->interrupt();
}

void KeptOutput::prepare() {
  if (is_whole_file_) give_results(waiting_, [this](Encoded encoded) { sink_->write(std::move(encoded)); });
  if (transactional_ == nullptr && rewindable_ == nullptr) sink_->prepare();
}

void KeptOutput::commit() {
  if (transactional_ == nullptr && rewindable_ == nullptr) sink_->commit();
}

std::uint64_t KeptOutput::last_delivered() {
  if (!last_delivered_)
    last_delivered_ = transactional_ != nullptr ? transactional_->last_delivered(folder_.job_name()) : 0;
  return *last_delivered_;
}

bool KeptOutput::needs_settling(const SavedOutput& saved, std::uint64_t checkpoint) {
  return transactional_ != nullptr && saved.has_results() && last_delivered() < checkpoint &&
         saved.columns != columns_;
}

void KeptOutput::take_over(const SavedOutput& saved, std::uint64_t checkpoint, bool may_repeat) {
  written_ = saved.written;
  ByteReader waiting(saved.waiting);
  if (rewindable_ != nullptr) {
    mark_ = saved.mark;
    if (!mark_.empty()) rewindable_->check(mark_);
  } else if (is_whole_file_) {
    if (saved.columns != columns_ && saved.has_results()) {
      throw UsageError(
          fmt::format("the output {} would get other columns than it has had. Name another file for the "
                      "results that are still to come",
                      quoted_path(destination_)));
    }
    waiting_ = folder_.tape(waiting);
  } else if (transactional_ != nullptr && last_delivered() > checkpoint) {
    throw Overtaken(fmt::format(
        "{} has the results of checkpoint {}, and {} has only checkpoint {}. It is an old copy, and "
        "to go on from it would repeat rows",
        printable_place(destination_), last_delivered(), quoted_path(folder_.path()), checkpoint));
  } else if (transactional_ != nullptr && last_delivered() < checkpoint && saved.has_results()) {
    if (last_delivered() + 1 < checkpoint && !may_repeat) {
      throw Error(fmt::format(
          "{} no longer knows which checkpoint it took last, so it may or may not have the results "
          "of checkpoint {}. To write them all the same, pass --rebuild",
          printable_place(destination_), checkpoint));
    }
    leaving_ = folder_.tape(waiting);
    missed_checkpoint_ = checkpoint;
  }
}

void KeptOutput::check_is_new() {
  if (rewindable_ != nullptr) rewindable_->check("");
}

void KeptOutput::catch_up() {
  if (missed_checkpoint_) deliver(*missed_checkpoint_);
}

void KeptOutput::begin() {
  if (rewindable_ != nullptr) rewindable_->begin(mark_);
  has_begun_ = true;
}

void KeptOutput::save(state::Draft& draft, bool is_commit_point) {
  if (rewindable_ != nullptr && has_begun_) mark_ = rewindable_->mark();
  if (rewindable_ == nullptr && transactional_ == nullptr && !is_whole_file_) sink_->flush();
  if (transactional_ != nullptr) leaving_ = std::exchange(waiting_, nullptr);
  waiting_bytes_ = 0;
  draft.text(destination_);
  draft.text(columns_);
  draft.put(written_.load(), transactional_ != nullptr, is_commit_point);
  draft.text(mark_);
  // A checkpoint that the commit point lacks does not count, so its results need not outlast a crash.
  draft.tape(is_whole_file_ ? waiting_ : is_commit_point ? nullptr : leaving_);
}

void KeptOutput::sync() {
  if (rewindable_ != nullptr && has_begun_) rewindable_->sync();
}

bool KeptOutput::deliver(std::uint64_t checkpoint) {
  if (transactional_ == nullptr) return false;
  const state::TapePtr results = std::exchange(leaving_, nullptr);
  transactional_->deliver(checkpoint,
                          [&results](FunctionRef<void(Encoded)> give) { give_results(results, give); });
  return results != nullptr;
}

}  // namespace tenon::run
