#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connect/byte_streams.h"
#include "connect/file_options.h"
#include "plan/plan.h"
#include "run/source.h"

namespace tenon::connect {

/// The files and pipes that one `WITH (...)` names. They are found once, so planning and every attempt to run
/// see the same ones.
class FileInput {
 public:
  /// Reads no file yet.
  FileInput(const std::string& folder, const plan::Options& options);

  const std::vector<InputFile>& files() const { return files_; }
  bool has_pipe() const;

  /// The declared columns, checked against the first files; or, with none declared, those that they show.
  Schema describe(const Schema& declared);

  /// With a pipe, only once.
  std::vector<std::unique_ptr<run::Partition>> open(const plan::Source& source, const run::Wanted& wanted);

 private:
  struct Opened {
    format::Reader reader;
    /// Null for a stored file.
    std::shared_ptr<const Interrupter> interrupter;
  };

  Opened open_file(const InputFile& file) const;
  format::Reader& pipe_reader(std::size_t file);

  InputOptions options_;
  std::vector<InputFile> files_;
  /// The pipes that have been sampled, by their place in `files_`: their readers hold bytes still to be
  /// given.
  std::map<std::size_t, Opened> pipes_;
  bool pipes_taken_ = false;
  std::optional<Schema> inferred_;
};

}  // namespace tenon::connect
