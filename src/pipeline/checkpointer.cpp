#include "pipeline/checkpointer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/names.h"
#include "pipeline/graph.h"
#include "pipeline/saving.h"

namespace tenon::detail {
namespace {

/// The pipeline runs for so many times as long as it stood still for a checkpoint, before it takes the next.
constexpr Time work_per_stall = 9;

void call_hook(const std::string& name, FunctionRef<void()> call) {
  try {
    call();
  } catch (...) {
    std::throw_with_nested(Error(fmt::format("the checkpoint hooks \"{}\" failed: {}", printable(name),
                                             message_of(std::current_exception()))));
  }
}

}  // namespace

Checkpointer::Checkpointer(Graph& graph, std::string folder, const CheckpointOptions& options,
                           state::FileSystem& files)
    : graph_(graph), context_(graph.context), interval_(options.interval.count()) {
  if (folder.empty()) throw UsageError("the name of the checkpoint folder is empty");
  if (interval_ <= 0) throw UsageError("the interval between checkpoints must be positive");
  folder_.emplace(std::move(folder), state::Author::typed_library, files);
  try {
    if (folder_->current()) resumed_ = Manifest::read(folder_->current()->body);
  } catch (const Damaged& damage) {
    throw folder_->refusal(damage);
  }
}

std::uint64_t Checkpointer::resume_position(std::string_view source) const {
  if (!resumed_) return 0;
  std::vector<std::string> sources;
  for (const auto& [name, node] : resumed_->nodes) {
    if (node.kind != "source") continue;
    if (name == source) return node.counters.received;
    sources.push_back(name);
  }
  throw UsageError(fmt::format("The checkpoint has no source \"{}\".{}", printable(source),
                               did_you_mean(source, sources)));
}

void Checkpointer::begin() {
  for (const auto& node : graph_.nodes()) {
    if (node->has_state())
      node->describe(keepers_.try_emplace(node->name, *node, *folder_).first->second.traits);
  }
  if (resumed_) resume();
  folder_->begin();
  due_ = shifted(context_.now, interval_);
  // What a sink writes before its first mark could never be undone. A new job's first checkpoint has no
  // tapes, so none is ever there without a manifest.
  const auto is_marked = [this](const auto& named) {
    return !named.second.mark || resumed_->marks.contains(named.first);
  };
  if (!resumed_ || !std::ranges::all_of(graph_.hooks, is_marked)) take();
}

void Checkpointer::resume() {
  check_names();
  {
    const Hub::Lock lock = context_.hub->lock();
    context_.hub->skip_to(resumed_->time);
    context_.now = context_.hub->now();
  }
  for (const auto& node : graph_.nodes()) {
    try {
      restore(*node, saturate(Int128{context_.now} - resumed_->time));
    } catch (const Misfit& misfit) {
      refuse(node->label(), misfit.what());
    } catch (const Damaged& damage) {
      throw folder_->refusal(damage);
    }
  }
  give_marks(*resumed_, &CheckpointHooks::resume);
  give_marks(*resumed_, &CheckpointHooks::commit);
}

void Checkpointer::check_names() const {
  for (const auto& [name, saved] : resumed_->nodes) {
    if (saved.has_state && !keepers_.contains(name))
      refuse("the pipeline", fmt::format("its {} \"{}\" is gone", printable(saved.kind), printable(name)));
  }
  for (const auto& [name, mark] : resumed_->marks) {
    if (!graph_.hooks.contains(name))
      refuse("the pipeline", fmt::format("its checkpoint hooks \"{}\" are gone", printable(name)));
  }
}

void Checkpointer::restore(Node& node, Time pause) {
  const auto found = resumed_->nodes.find(node.name);
  const SavedNode* saved = found == resumed_->nodes.end() ? nullptr : &found->second;
  if (saved != nullptr && saved->kind == node.kind) node.resume_from(saved->counters);
  if (!node.has_state()) {
    node.progress = node.inputs[0]->progress;
    return;
  }
  if (saved == nullptr) throw Misfit("it is new");
  if (saved->kind != node.kind) throw Misfit(fmt::format("its kind was {}", printable(saved->kind)));
  ByteReader::require(saved->has_state);
  keepers_.at(node.name).traits.check(saved->traits);
  Restoring in{ByteReader(saved->state), {*folder_, ByteReader(resumed_->tapes.at(node.name))}, pause};
  Progress& progress = node.progress;
  in.state.into(progress.watermark, progress.is_caught_up, progress.follows_clock);
  progress.idle_since = in.after_pause(get_optional<Time>(in.state));
  node.restore(in);
  ByteReader::require(in.state.left() == 0);
}

void Checkpointer::refuse(std::string_view subject, std::string_view misfit) const {
  throw UsageError(fmt::format(
      "{} no longer fits the checkpoint in {}: {}. Undo that, or name another folder to start the "
      "job from the beginning",
      subject, quoted_path(folder_->path()), misfit));
}

void Checkpointer::after_step() {
  may_have_changed_ = true;
  if (has_synced_) conclude();
  if (context_.now < due_ || syncer_.joinable()) return;
  if (!context_.may_block) return take();
  if (!write()) return;
  syncer_ = std::thread([this] {
    make_safe();
    has_synced_ = true;
    const Hub::Lock lock = context_.hub->lock();
    context_.hub->announce();
  });
}

void Checkpointer::take() {
  if (syncer_.joinable()) conclude();
  if (!write()) return;
  make_safe();
  conclude();
}

bool Checkpointer::write() {
  const Time start = context_.clock_time();
  may_have_changed_ = false;
  due_ = shifted(start, interval_);
  Manifest next{.time = context_.now};
  for (const auto& node : graph_.nodes()) {
    SavedNode& saved = next.nodes[node->name] = {node->kind, node->counters(), node->has_state()};
    if (!saved.has_state) continue;
    Keeper& keeper = keepers_.at(node->name);
    ByteWriter state;
    state.put(node->progress.watermark, node->progress.is_caught_up, node->progress.follows_clock);
    put_optional(state, node->progress.idle_since);
    node->save(state);
    saved.traits = keeper.traits.values();
    saved.state = state.string();
    if (const auto before = last_.nodes.find(node->name);
        before == last_.nodes.end() || before->second != saved)
      keeper.holdings.rewrite([&] { node->save_holdings(keeper.holdings); });
  }
  for (const auto& named : graph_.hooks) {
    if (named.second.mark) call_hook(named.first, [&] { next.marks[named.first] = named.second.mark(); });
  }
  if (next.nodes == last_.nodes && next.marks == last_.marks) return false;
  last_ = std::move(next);
  last_.write(draft_.emplace(),
              [this](const std::string& name) { keepers_.at(name).holdings.name_tapes_in(*draft_); });
  const Time end = context_.clock_time();
  due_ = std::max(due_, shifted(end, work_per_stall * (end - start)));
  return true;
}

void Checkpointer::make_safe() {
  try {
    for (const auto& [name, hooks] : graph_.hooks) {
      if (hooks.sync) call_hook(name, hooks.sync);
    }
    folder_->prepare(*draft_);
    folder_->commit();
  } catch (...) {
    sync_failure_ = std::current_exception();
  }
}

void Checkpointer::conclude() {
  if (syncer_.joinable()) syncer_.join();
  has_synced_ = false;
  draft_.reset();
  if (sync_failure_) std::rethrow_exception(sync_failure_);
  give_marks(last_, &CheckpointHooks::commit);
}

void Checkpointer::give_marks(const Manifest& manifest, MarkHook hook) const {
  for (const auto& named : manifest.marks) {
    const auto& function = graph_.hooks.at(named.first).*hook;
    if (function) call_hook(named.first, [&] { function(named.second); });
  }
}

void Checkpointer::close() noexcept {
  if (syncer_.joinable()) syncer_.join();
  draft_.reset();
  keepers_.clear();
  folder_.reset();
}

}  // namespace tenon::detail
