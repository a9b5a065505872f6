#include "run/checkpoints.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/names.h"
#include "run/status.h"

namespace tenon::run {

namespace {

/// Stands for a partition in a run that only settles, and keeps its bookmark.
class UnreadPartition final : public Partition {
 public:
  UnreadPartition(Bookmark bookmark, std::size_t number) : bookmark_(std::move(bookmark)), number_(number) {}

  const std::string& name() const override { return bookmark_.name; }
  std::uint64_t size_hint() const override { return 0; }
  Read read(std::size_t /*bytes*/) override { return {}; }
  Start start() const override { return {bookmark_.position, number_}; }
  std::string record_as_json(std::string_view text) const override { return json_string(text); }

 private:
  Bookmark bookmark_;
  std::size_t number_;
};

}  // namespace

std::string_view note_of(const state::Checkpoint& checkpoint) { return ByteReader(checkpoint.body).text(); }

Checkpoints::Manifest::Manifest(std::string_view body) {
  ByteReader in(body);
  note = in.text();
  in.into(is_complete);
  outputs = SavedOutput::read_all(in);
  inputs = SavedInputs::load(in);
  places = in.text();
  rejections = in.text();
  for (std::size_t left = in.count(); left > 0; --left) steps.push_back(Keeper::Saved::read(in));
}

Checkpoints::Checkpoints(const plan::Plan& plan, Connectors& connectors, const Settings& settings)
    : plan_(plan),
      connectors_(connectors),
      settings_(settings),
      options_(settings.checkpointing.value()),
      folder_(*options_.folder) {
  for (Rewindable* file : options_.side_outputs)
    outputs_.push_back(side_outputs_.emplace_back(std::make_unique<KeptOutput>(*file, folder_)).get());
}

OpenSource Checkpoints::open_source(const plan::Source& source, const Wanted& wanted) {
  if (options_.purpose != Checkpointing::Purpose::settle) return connectors_.open_source(source, wanted);
  OpenSource unread{.newcomers = [] { return Partitions(); }};
  for (const Bookmark& bookmark : wanted.resumption.value().bookmarks)
    unread.partitions.push_back(std::make_unique<UnreadPartition>(bookmark, unread.partitions.size()));
  return unread;
}

std::unique_ptr<Store> Checkpoints::open_store(const plan::Lookup& lookup, const std::vector<bool>& columns) {
  return connectors_.open_store(lookup, columns);
}

std::unique_ptr<Sink> Checkpoints::open_sink(const plan::Sink& sink, const Schema& schema) {
  const bool takes_results = !plan_.dead_letters || &sink != &*plan_.dead_letters;
  auto output = std::make_unique<KeptOutput>(connectors_.open_sink(sink, schema), sink.name, schema,
                                             takes_results, folder_);
  if (output_at(output->destination()) != nullptr) {
    throw UsageError(
        fmt::format("two outputs go to {}, and a checkpoint could not tell them apart. Make them one, "
                    "with UNION ALL",
                    printable_place(output->destination())));
  }
  outputs_.push_back(output.get());
  if (commit_point_ == nullptr && output->may_be_commit_point()) commit_point_ = output.get();
  return output;
}

KeptOutput* Checkpoints::output_at(const std::string& destination) const {
  const auto output = std::ranges::find(outputs_, destination, &KeptOutput::destination);
  return output == outputs_.end() ? nullptr : *output;
}

// The last run may have ended between its commit point's commit and the switch, and only that can tell.
void Checkpoints::settle_prepared() {
  if (!folder_.prepared()) return;
  const std::uint64_t number = folder_.prepared()->number;
  const Manifest prepared(folder_.prepared()->body);
  for (const SavedOutput& saved : prepared.outputs) {
    if (!saved.is_commit_point) continue;
    KeptOutput* output = output_at(saved.destination);
    if (output == nullptr && saved.written > 0) throw NeedsSettling(std::string(prepared.note));
    if (output != nullptr && output->last_delivered() == number) return folder_.adopt_prepared();
    if (output != nullptr && output->last_delivered() == 0 && saved.written > 0) {
      throw Error(fmt::format(
          "{} no longer knows which checkpoint it took last, so it may or may not have the results "
          "of checkpoint {}. To go on as if it had not, remove tenon.checkpoint.next from {}",
          printable_place(saved.destination), number, quoted_path(folder_.path())));
    }
  }
}

void Checkpoints::choose(Graph& graph, Problems& problems) {
  problems_ = &problems;
  keepers_ = graph.keepers();
  for (KeptOutput* output : outputs_) output->last_delivered();
  settle_prepared();
  if (!folder_.current() && commit_point_ != nullptr && commit_point_->last_delivered() > 0)
    throw Overtaken(fmt::format("another process has begun to write to {}",
                                printable_place(commit_point_->destination())));
  if (!folder_.current()) return;
  resumed_from_ = folder_.current()->number;
  saved_body_ = folder_.current()->body;
  saved_.emplace(saved_body_);
  folder_.verify();

  if (const std::optional<std::string> cause = is_rebuilding() ? std::nullopt : misfit()) {
    throw UsageError(
        fmt::format("the query no longer fits the checkpoint in {}: {}. Pass --rebuild to refill its "
                    "state from the inputs, which repeats no result that has been written",
                    quoted_path(folder_.path()), *cause));
  }
  if (needs_settling()) throw NeedsSettling(std::string(saved_->note));
  for (const SavedOutput& saved : saved_->outputs) {
    KeptOutput* output = output_at(saved.destination);
    if (output == nullptr) continue;
    output->take_over(saved, *resumed_from_, is_rebuilding());
    output->mute(is_rebuilding() && output->takes_results());
  }
  for (KeptOutput* output : outputs_) {
    if (std::ranges::count(saved_->outputs, output->destination(), &SavedOutput::destination) == 0)
      output->check_is_new();
  }
  if (!is_rebuilding()) problems.load_places(ByteReader(saved_->places));
}

std::optional<std::string> Checkpoints::misfit() const {
  for (const plan::Source& source : plan_.sources) {
    if (saved_->inputs.find(source.name) == nullptr)
      return fmt::format("the input {} is new", printable(source.name));
  }
  for (const SavedSource& source : saved_->inputs.sources) {
    if (std::ranges::count(plan_.sources, source.name, &plan::Source::name) == 0)
      return fmt::format("the input {} is no longer read", printable(source.name));
  }
  const std::vector<Keeper::Saved>& steps = saved_->steps;
  for (std::size_t i = 0; i < std::min(steps.size(), keepers_.size()); ++i) {
    if (std::optional<std::string> cause = keepers_[i]->misfit(steps[i])) return cause;
  }
  if (keepers_.size() > steps.size()) return keepers_[steps.size()]->name() + " is new";
  if (keepers_.size() < steps.size()) return steps[keepers_.size()].name + " is gone";
  return std::nullopt;
}

bool Checkpoints::needs_settling() const {
  for (std::size_t i = 0; i < saved_->steps.size(); ++i) {
    const Keeper::Saved& step = saved_->steps[i];
    if (is_rebuilding() ? step.has_work : keepers_[i]->needs_settling(step)) return true;
  }
  return std::ranges::any_of(saved_->outputs, [this](const SavedOutput& saved) {
    KeptOutput* output = output_at(saved.destination);
    if (output == nullptr) return saved.is_transactional && saved.has_results();
    return output->needs_settling(saved, *resumed_from_);
  });
}

Sequencer::Resuming Checkpoints::resuming() const {
  return {saved_ ? &saved_->inputs : nullptr, is_rebuilding()};
}

void Checkpoints::restore() {
  problems_->mute(true);
  for (std::size_t i = 0; i < keepers_.size(); ++i) keepers_[i]->restore(saved_->steps[i], folder_);
  problems_->mute(false);
  problems_->load_rejections(ByteReader(saved_->rejections));
}

void Checkpoints::begin(Sequencer& sequencer, Reader& reader) {
  sequencer_ = &sequencer;
  reader_ = &reader;
  if (saved_ && !is_rebuilding()) restore();
  folder_.begin();
  has_spent_results_ = saved_ && std::ranges::any_of(saved_->outputs, &SavedOutput::has_results);
  std::ranges::for_each(outputs_, &KeptOutput::catch_up);
  // This one fixes where the inputs begin, and says that the outputs are the job's before any is emptied.
  if (!is_rebuilding() && !is_complete() && sequencer.can_save()) {
    save(false);
    wait();
  }
  std::ranges::for_each(outputs_, &KeptOutput::begin);
  if (is_rebuilding() || options_.purpose == Checkpointing::Purpose::settle)
    std::ranges::for_each(keepers_, &Keeper::settle_thoroughly);
  const bool has_same_steps =
      saved_ && std::ranges::equal(keepers_, saved_->steps, {}, &Keeper::name, &Keeper::Saved::name);
  for (std::size_t i = 0; is_rebuilding() && has_same_steps && i < keepers_.size(); ++i)
    keepers_[i]->refill_like(saved_->steps[i]);
  problems_->mute(is_rebuilding());
  if (resumed_from_ && options_.on_resume) options_.on_resume(*resumed_from_, is_complete());
}

// What has been read from a pipe would be lost, so the sequencer first gives all of that.
bool Checkpoints::wants_stop() const {
  if (options_.purpose == Checkpointing::Purpose::settle) return true;
  return settings_.drain.stop_requested() &&
         (!sequencer_->drains() || sequencer_->is_drained() || sequencer_->is_refilling());
}

std::uint64_t Checkpoints::activity() const {
  std::uint64_t rows = 0;
  for (const Feed& feed : sequencer_->feeds()) rows += feed.rows_read() + feed.rows_given();
  for (const KeptOutput* output : outputs_) rows += output->written();
  return rows;
}

bool Checkpoints::is_due() {
  if (committing_.valid() && committing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    wait();
  if (wants_stop()) return true;
  const bool is_overdue = std::ranges::any_of(
      outputs_, [](const KeptOutput* output) { return output->waiting_bytes() > limits::transaction_bytes; });
  const bool is_time = !committing_.valid() && settings_.now_ns() - taken_at_ns_ >= options_.every_ns;
  return (is_overdue || (is_time && activity() != activity_)) && !sequencer_->is_refilling() &&
         sequencer_->can_save();
}

bool Checkpoints::take() {
  const bool stops = wants_stop();
  if (sequencer_->is_refilling()) {
    if (!sequencer_->has_refilled()) return !stops;
    problems_->mute(false);
    for (KeptOutput* output : outputs_) output->mute(false);
    sequencer_->end_refill();
  }
  if (!sequencer_->can_save()) return !stops;
  save(false);
  has_saved_at_stop_ = stops;
  return !stops;
}

void Checkpoints::save(bool is_complete) {
  wait();
  auto draft = std::make_unique<state::Draft>();
  draft->text(options_.note);
  draft->put(is_complete);
  draft->count(outputs_.size());
  for (KeptOutput* output : outputs_) output->save(*draft, output == commit_point_);
  SavedInputs inputs = sequencer_->save();
  inputs.save(*draft);
  draft->section([&] { problems_->save_places(*draft); });
  draft->section([&] { problems_->save_rejections(*draft); });
  draft->count(keepers_.size());
  for (Keeper* keeper : keepers_) keeper->save(*draft, is_complete);

  activity_ = activity();
  taken_at_ns_ = settings_.now_ns();
  const auto policy = options_.commits_beside_run ? std::launch::async : std::launch::deferred;
  committing_ = std::async(policy, [this, own = std::move(draft), read = std::move(inputs)]() mutable {
    commit(*std::exchange(own, nullptr), read);
  });
  if (!options_.commits_beside_run) wait();
}

void Checkpoints::commit(const state::Draft& draft, const SavedInputs& inputs) {
  const std::uint64_t number = folder_.next_number();
  std::ranges::for_each(outputs_, &KeptOutput::sync);
  folder_.prepare(draft);
  if (commit_point_ != nullptr) commit_point_->deliver(number);
  folder_.commit();
  if (settings_.status != nullptr) settings_.status->post_checkpoint(number);
  if (options_.on_commit) options_.on_commit();
  has_spent_results_ = false;
  for (KeptOutput* output : outputs_) {
    if (output != commit_point_) has_spent_results_ |= output->deliver(number);
  }
  if (!settings_.commits_inputs) return;
  for (const SavedSource& source : inputs.sources) {
    for (const SavedPartition& partition : source.partitions)
      reader_->note_checkpoint(partition.number, partition.bookmark.position);
  }
}

void Checkpoints::wait() {
  if (committing_.valid()) committing_.get();
}

void Checkpoints::finish(Report& report) {
  const bool has_ended = !report.was_stopped;
  if (has_ended && sequencer_->is_refilling()) sequencer_->end_refill();
  if (has_ended && !is_complete()) save(true);
  wait();
  // A sink may forget what it has taken long before the job is started again.
  if (has_spent_results_ && (has_ended || has_saved_at_stop_)) {
    save(has_ended);
    wait();
  }
  report.was_drained = report.was_stopped && has_saved_at_stop_;
  report.checkpoint = folder_.next_number() - 1;
  auto counts = report.outputs.begin();
  for (const KeptOutput* output : outputs_) {
    if (output->takes_results()) counts++->written = output->written();
  }
}

void Checkpoints::abandon() noexcept {
  if (!committing_.valid()) return;
  std::ranges::for_each(outputs_, &KeptOutput::interrupt);
  committing_.wait();
  committing_ = {};
}

}  // namespace tenon::run
