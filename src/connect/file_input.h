#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connect/byte_streams.h"
#include "connect/file_options.h"
#include "connect/file_positions.h"
#include "connect/follower.h"
#include "plan/plan.h"
#include "run/source.h"

namespace tenon::connect {

/// A query asked for all the columns of an input, and more have turned up than were inferred. After
/// `infer_from_all_rows` the job can be planned again.
class MoreColumns : public Error {
 public:
  using Error::Error;
};

/// What an input asks of the run that reads it. Any thread.
struct InputHooks {
  std::function<bool()> can_run_again;
  std::function<void(const std::string& message)> warn;
  /// Counts the bytes that runs read, as they are stored.
  std::atomic<std::uint64_t>* bytes_read = nullptr;
  std::function<bool(const InputFile&)> is_off_limits;
};

struct ColumnMap;

/// The files and pipes that one `WITH (...)` names. They are found once, so planning and every attempt to run
/// see the same ones; only files that are followed may become more.
class FileInput {
 public:
  /// Reads no file yet. `follows` holds unless the options say otherwise.
  FileInput(std::string folder, const plan::Options& options, bool follows, InputHooks hooks);

  const std::vector<InputFile>& files() const { return files_; }
  bool has_pipe() const;
  bool is_endless() const { return follows_ || has_pipe(); }

  /// The declared columns, checked against the first files; or, with none declared, those that they show.
  Schema describe(const Schema& declared);

  /// As plan::Catalog's.
  bool look_further();
  void expect_all_columns() { expects_all_columns_ = true; }

  /// If this input has thrown MoreColumns, or `even_unasked`.
  void infer_from_all_rows(bool even_unasked);

  /// Tells of the columns in which a file differs from those inferred, or throws MoreColumns. Any thread.
  void check_columns(const std::string& file, const format::Rows& rows);

  /// With a pipe, only once.
  run::OpenSource open(const plan::Source& source, const run::Wanted& wanted);

 private:
  struct OpenPipe {
    format::Reader reader;
    std::shared_ptr<Inflow> inflow;
  };

  bool is_parquet() const;
  /// It waits for the first bytes if only they can tell the format.
  format::Reader reader_of(const std::string& name, std::unique_ptr<format::ByteStream> stored) const;
  format::Reader open_stored(const InputFile& file) const;
  std::unique_ptr<run::Partition> open_pipe(std::size_t file, const std::shared_ptr<const ColumnMap>& map);
  std::unique_ptr<run::Partition> open_followed(const Follower::Followed& followed, const FileStart& start,
                                                const std::shared_ptr<const ColumnMap>& map) const;
  std::unique_ptr<run::Partition> open_plain(const InputFile& file, FileStart start,
                                             const run::Wanted& wanted,
                                             const std::shared_ptr<const ColumnMap>& map) const;
  std::vector<FileStart> find_starts(const run::Wanted& wanted,
                                     const std::shared_ptr<const ColumnMap>& map) const;
  format::Reader& pipe_reader(std::size_t file);
  void warn_of_near_misses(format::Reader& reader, const Schema& declared) const;
  void survey(std::uint64_t bytes);

  std::string folder_;
  InputOptions options_;
  bool follows_;
  InputHooks hooks_;
  std::vector<InputFile> files_;
  /// The pipes that have been sampled, by their place in `files_`: their readers hold bytes still to be
  /// given.
  std::map<std::size_t, OpenPipe> pipes_;
  bool pipes_taken_ = false;
  std::optional<Schema> inferred_;
  std::vector<format::Doubt> doubts_;
  /// The limit of the longest look that `inferred_` has had.
  std::uint64_t surveyed_bytes_ = 0;
  bool expects_all_columns_ = false;
  std::atomic<bool> has_stray_ = false;
  std::atomic<bool> has_told_absent_ = false;
};

}  // namespace tenon::connect
