#include "state/checkpoint_folder.h"

#include <fmt/core.h>

#include <charconv>

#include "base/descriptor.h"
#include "base/hash.h"

namespace tenon::state {
namespace {

constexpr std::string_view current_name = "tenon.checkpoint";
constexpr std::string_view prepared_name = "tenon.checkpoint.next";
constexpr std::string_view tape_prefix = "tenon.state.";
constexpr std::string_view magic = "TENON CHECKPOINT";

std::optional<std::uint64_t> tape_number(std::string_view name) {
  if (!name.starts_with(tape_prefix)) return std::nullopt;
  name.remove_prefix(tape_prefix.size());
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), number);
  return error == std::errc() && end == name.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string job_name(std::uint64_t job) { return fmt::format("tenon-{:016x}", job); }

void Draft::tape(const TapePtr& tape) {
  put(tape ? tape->number() : 0);
  if (!tape) return;
  tape->flush();
  held_.push_back(tape);
  sizes_[tape->number()] = tape->size();
}

void Draft::section(FunctionRef<void()> write) {
  count(0);
  const std::size_t start = view().size();
  write();
  const std::uint64_t length = view().size() - start;
  std::memcpy(buffer().data() + start - sizeof(length), &length, sizeof(length));
}

CheckpointFolder::CheckpointFolder(std::string folder, Author author, FileSystem& files,
                                   std::uint64_t new_job)
    : folder_(std::move(folder)), author_(author), files_(files), job_(new_job) {
  files_.make_folder(folder_);
  lock_ = files_.try_lock(folder_);
  if (!lock_) {
    throw Error(
        fmt::format("the checkpoint folder {} is in use by another run. Stop that, or name another folder",
                    quoted_path(folder_)));
  }
  for (const std::string& name : files_.names_in(folder_)) {
    if (const auto number = tape_number(name)) stored_.insert(*number);
  }
  last_tape_ = stored_.empty() ? 0 : *stored_.rbegin();
  named_ = stored_;
  try {
    prepared_ = read_manifest(path_of(prepared_name));
  } catch (const Damaged&) {
    prepared_.reset();  // A crash has torn it, and so nothing was committed on its word.
  }
  try {
    const std::uint64_t prepared_job = job_;
    current_ = read_manifest(path_of(current_name));
    if (current_ && job_ != prepared_job) prepared_.reset();
    if (!current_ && !prepared_ && !stored_.empty())
      throw Damaged(fmt::format("it has state, and no file {}", current_name));
  } catch (const Damaged& damage) {
    throw refusal(damage);
  }
}

std::string CheckpointFolder::path_of(std::string_view name) const {
  return fmt::format("{}/{}", folder_, name);
}

std::string CheckpointFolder::tape_path(std::uint64_t number) const {
  return path_of(fmt::format("{}{}", tape_prefix, number));
}

Error CheckpointFolder::refusal(const Damaged& cause) const {
  return Error(
      fmt::format("the checkpoint in {} is damaged: {}. Put a copy of the folder in its place, or remove "
                  "it to start the job from the beginning",
                  quoted_path(folder_), cause.what()));
}

std::optional<Checkpoint> CheckpointFolder::read_manifest(const std::string& path) {
  std::unique_ptr<File> file = files_.open(path);
  if (!file) return std::nullopt;
  const std::uint64_t size = file->size();
  Tape manifest(std::move(file), {.path = path}, size);
  Tape::Reader frames = manifest.read();
  const auto next = [&] {
    const std::optional<std::string_view> frame = frames.next();
    if (!frame) throw Damaged(fmt::format("{} is cut short", quoted_path(path)));
    return ByteReader(*frame);
  };
  // The first frame is the same in every version.
  ByteReader first = next();
  ByteReader::require(first.raw(magic.size()) == magic);
  if (const auto version = first.get<std::uint32_t>(); version != format_version) {
    throw Error(fmt::format("the checkpoint in {} has format version {}, and this Tenon reads only up to {}",
                            quoted_path(folder_), version, format_version));
  }
  ByteReader rest = next();
  if (rest.get<std::uint8_t>() != static_cast<std::uint8_t>(author_)) {
    throw Error(fmt::format("the checkpoint in {} is that of {}", quoted_path(folder_),
                            author_ == Author::sql ? "a C++ pipeline" : "a SQL script"));
  }
  Checkpoint checkpoint;
  rest.into(job_, checkpoint.number);
  for (std::size_t tapes = rest.count(); tapes > 0; --tapes) {
    const auto number = rest.get<std::uint64_t>();
    ByteReader::require(number != 0);  // That stands for no tape.
    checkpoint.tapes[number] = rest.get<std::uint64_t>();
  }
  checkpoint.body = rest.text();
  ByteReader::require(frames.offset() == size);
  return checkpoint;
}

void CheckpointFolder::adopt_prepared() {
  current_ = std::exchange(prepared_, std::nullopt);
  has_adopted_ = true;
}

void CheckpointFolder::start_over() {
  current_ = prepared_ = std::nullopt;
  job_ = random_seed();
}

std::uint64_t CheckpointFolder::number_in(const std::string& other) {
  const std::uint64_t own_job = job_;
  const std::optional<Checkpoint> found = read_manifest(fmt::format("{}/{}", other, current_name));
  if (std::exchange(job_, own_job) != own_job)
    throw Error(fmt::format("the checkpoint in {} is that of another job", quoted_path(other)));
  return found ? found->number : 0;
}

// A prepared manifest may become the current one between the two looks, and never the other way round.
bool CheckpointFolder::copy_from(const std::string& other, std::uint64_t number) {
  for (const std::string_view name : {prepared_name, current_name}) {
    try {
      const std::optional<Checkpoint> found = read_manifest(fmt::format("{}/{}", other, name));
      if (!found || found->number != number) continue;
      for (const auto& [tape, size] : found->tapes) copy_tape(other, tape, size);
      files_.sync_folder(folder_);
      write_manifest(*found);
      commit();
      return true;
    } catch (const Damaged&) {
      continue;
    }
  }
  return false;
}

void CheckpointFolder::copy_tape(const std::string& other, std::uint64_t number, std::uint64_t size) {
  constexpr std::uint64_t piece_bytes = std::uint64_t{1} << 20;
  const std::unique_ptr<File> from = files_.open(fmt::format("{}/{}{}", other, tape_prefix, number));
  ByteReader::require(from != nullptr);
  const std::unique_ptr<File> to = files_.create(tape_path(number), FileSystem::Readers::owner);
  Buffer<char> piece;
  for (std::uint64_t offset = 0; offset < size; offset += piece.size()) {
    piece.resize(std::min(piece_bytes, size - offset));
    from->read(offset, piece);
    to->write(offset, piece);
  }
  to->sync();
  stored_.insert(number);
  last_tape_ = std::max(last_tape_, number);
}

void CheckpointFolder::verify() {
  for (const auto& [number, size] : current_.value().tapes) {
    ByteWriter name;
    name.put(number);
    ByteReader body(name.view());
    const TapePtr stored = tape(body);
    for (Tape::Reader frames = stored->read(); frames.next();) {
    }
  }
}

TapePtr CheckpointFolder::tape(ByteReader& body) {
  const auto number = body.get<std::uint64_t>();
  if (number == 0) return nullptr;
  const auto& sizes = current_.value().tapes;
  ByteReader::require(sizes.contains(number));
  std::unique_ptr<File> file = files_.open(tape_path(number));
  if (!file) throw Damaged(fmt::format("{} is missing", quoted_path(tape_path(number))));
  if (file->size() < sizes.at(number))
    throw Damaged(fmt::format("{} is cut short", quoted_path(tape_path(number))));
  const std::lock_guard lock(mutex_);
  return make_tape(std::move(file), number, sizes.at(number));
}

TapePtr CheckpointFolder::new_tape() {
  const std::lock_guard lock(mutex_);
  const std::uint64_t number = ++last_tape_;
  std::unique_ptr<File> file = files_.create(tape_path(number), FileSystem::Readers::owner);
  stored_.insert(number);
  return make_tape(std::move(file), number, 0);
}

TapePtr CheckpointFolder::make_tape(std::unique_ptr<File> file, std::uint64_t number, std::uint64_t size) {
  open_.insert(number);
  return std::make_shared<Tape>(std::move(file), Tape::Label{number, mix(job_ + number), tape_path(number)},
                                size, [this, number] {
                                  const std::lock_guard lock(mutex_);
                                  open_.erase(open_.find(number));
                                  if (is_used(number)) return;
                                  files_.remove(tape_path(number));
                                  stored_.erase(number);
                                });
}

bool CheckpointFolder::is_used(std::uint64_t number) const {
  return open_.contains(number) || named_.contains(number);
}

void CheckpointFolder::remove_unused() {
  named_.clear();
  for (const auto& [number, size] : current_.value().tapes) named_.insert(number);
  std::erase_if(stored_, [this](std::uint64_t number) {
    if (!is_used(number)) files_.remove(tape_path(number));
    return !is_used(number);
  });
}

void CheckpointFolder::begin() {
  if (std::exchange(has_adopted_, false)) files_.rename(path_of(prepared_name), path_of(current_name));
  prepared_.reset();
  files_.remove(path_of(prepared_name));
  // The last run may have died before its switch was synced, and no other manifest may come back after a
  // crash.
  files_.sync_folder(folder_);
  const std::lock_guard lock(mutex_);
  if (current_) remove_unused();
}

std::uint64_t CheckpointFolder::next_number() const { return current_ ? current_->number + 1 : 1; }

void CheckpointFolder::prepare(const Draft& draft) {
  for (const TapePtr& tape : draft.held_) {
    const bool is_synced = current_ && current_->tapes.contains(tape->number()) &&
                           current_->tapes.at(tape->number()) == draft.sizes_.at(tape->number());
    if (!is_synced) tape->sync();
    const std::lock_guard lock(mutex_);
    named_.insert(tape->number());
  }
  // A manifest must never outlast a crash that its tapes' names do not.
  if (!draft.held_.empty()) files_.sync_folder(folder_);

  write_manifest({next_number(), draft.string(), draft.sizes_});
}

void CheckpointFolder::write_manifest(const Checkpoint& checkpoint) {
  const std::string path = path_of(prepared_name);
  Tape manifest(files_.create(path, FileSystem::Readers::owner), {.path = path});
  ByteWriter first;
  first.raw(magic);
  first.put(format_version);
  manifest.append(first.view());
  ByteWriter rest;
  rest.put(static_cast<std::uint8_t>(author_), job_, checkpoint.number);
  rest.count(checkpoint.tapes.size());
  for (const auto& [number, size] : checkpoint.tapes) rest.put(number, size);
  rest.text(checkpoint.body);
  manifest.append(rest.view());
  manifest.flush();
  manifest.sync();
  files_.sync_folder(folder_);
  prepared_ = checkpoint;
}

void CheckpointFolder::commit() {
  files_.rename(path_of(prepared_name), path_of(current_name));
  files_.sync_folder(folder_);
  const std::lock_guard lock(mutex_);
  current_ = std::exchange(prepared_, std::nullopt);
  remove_unused();
}

}  // namespace tenon::state
