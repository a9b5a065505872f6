#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/function_ref.h"
#include "base/hash.h"
#include "state/tape.h"

namespace tenon::state {

/// The version of all that a folder holds, which docs/checkpoint-format.md describes.
inline constexpr std::uint32_t format_version = 1;

/// Whose manifest it is. Each refuses the other's.
enum class Author : std::uint8_t { sql, typed_library };

std::string job_name(std::uint64_t job);

struct Checkpoint {
  /// From 1.
  std::uint64_t number = 0;
  /// The author's own.
  std::string body;
  /// The size of each tape that it uses, by number.
  std::map<std::uint64_t, std::uint64_t> tapes;
};

/// The body of the next checkpoint, while it is written.
class Draft : public ByteWriter {
 public:
  /// Flushes the tape, and makes all that it has now a part of the checkpoint. It may be null.
  void tape(const TapePtr& tape);
  /// Makes a text of what `write` adds, so that a reader can pass over it.
  void section(FunctionRef<void()> write);

 private:
  friend class CheckpointFolder;
  std::vector<TapePtr> held_;
  std::map<std::uint64_t, std::uint64_t> sizes_;
};

/// The checkpoints of one job. A manifest names tapes, which later checkpoints share and add to. It is
/// written beside the current one, and a renaming switches to it.
///
/// It holds the folder's lock, and outlives its tapes. Nothing that was in the folder is changed before
/// `begin`. `prepare` and `commit` may be called on another thread than the rest.
class CheckpointFolder final : public Shelf {
 public:
  /// Makes the folder if there is none. Throws an Error if it is in use, damaged, another author's, or from a
  /// later version.
  CheckpointFolder(std::string folder, Author author, FileSystem& files = real_file_system(),
                   std::uint64_t new_job = random_seed());

  const std::string& path() const { return folder_; }
  FileSystem& files() const { return files_; }
  /// The same for as long as the folder has checkpoints.
  std::string job_name() const { return state::job_name(job_); }

  const std::optional<Checkpoint>& current() const { return current_; }
  /// One that the last run had prepared and not switched to. It is dropped, unless the caller finds that a
  /// commit elsewhere has made it the truth, and adopts it.
  const std::optional<Checkpoint>& prepared() const { return prepared_; }
  void adopt_prepared();
  /// Makes this a new job, with no checkpoint. The old one stays on disk until the first commit.
  void start_over();

  /// For a new folder: makes a copy of another's checkpoint, current or prepared, its own current one. That
  /// folder may be in use. Returns false if it does not have the checkpoint, or has lost it meanwhile.
  bool copy_from(const std::string& other, std::uint64_t number);
  /// Of another folder's current checkpoint; 0 if it has none.
  std::uint64_t number_in(const std::string& other);

  /// Reads all the tapes of the current checkpoint. Throws Damaged.
  void verify();
  /// Reads what `Draft::tape` wrote in the current checkpoint's body.
  TapePtr tape(ByteReader& body);
  /// What to throw for a Damaged.
  Error refusal(const Damaged& cause) const;

  /// The run is accepted: removes what the current checkpoint does not use.
  void begin();
  TapePtr new_tape() override;

  std::uint64_t next_number() const;
  /// Syncs the tapes, and writes the manifest beside the current one.
  void prepare(const Draft& draft);
  /// Switches to it, and removes the tapes that only earlier checkpoints used.
  void commit();

 private:
  std::string path_of(std::string_view name) const;
  std::string tape_path(std::uint64_t number) const;
  std::optional<Checkpoint> read_manifest(const std::string& path);
  void write_manifest(const Checkpoint& checkpoint);
  void copy_tape(const std::string& other, std::uint64_t number, std::uint64_t size);
  /// These three need the lock.
  TapePtr make_tape(std::unique_ptr<File> file, std::uint64_t number, std::uint64_t size);
  bool is_used(std::uint64_t number) const;
  void remove_unused();

  const std::string folder_;
  const Author author_;
  FileSystem& files_;
  std::unique_ptr<FileSystem::Lock> lock_;
  std::uint64_t job_ = 0;
  std::optional<Checkpoint> current_;
  std::optional<Checkpoint> prepared_;
  bool has_adopted_ = false;

  mutable std::mutex mutex_;
  /// The tapes on disk; of those, the ones that are open, and those that a manifest on disk may name.
  std::set<std::uint64_t> stored_;
  std::multiset<std::uint64_t> open_;
  std::set<std::uint64_t> named_;
  std::uint64_t last_tape_ = 0;
};

}  // namespace tenon::state
