#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "connect/appended_output.h"
#include "connect/connector.h"
#include "connect/output_file.h"

namespace tenon::connect {

class FileInput;
struct InputFile;

/// The files and pipes of one script, for planning it and for running it. One thread at a time.
class FileConnectors final : public Connector {
 public:
  struct Settings {
    /// The script's file, if it has one. The script's paths are relative to its folder.
    std::string script_path;
    /// The options of the bare SELECT's sink. Its path is relative to the current folder. With none, the
    /// front end opens that sink itself.
    std::optional<plan::Options> results = plan::Options{{"path", {"-"}}};
    /// Whether files are read on as they grow, unless their stream says otherwise.
    bool follows = false;
    /// Whether the script may reach no file outside its folder, through any connector.
    bool is_confined = false;
    /// See Delivery.
    bool is_prompt = false;
    std::function<void()> before_terminal_output;
    /// Any thread may call it.
    std::function<void(const std::string& message)> on_warning = [](const std::string&) {};
  };

  explicit FileConnectors(Settings settings);
  ~FileConnectors() override;

  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) override;
  bool look_further() override;
  void expect_all_columns(const plan::Options& options) override;
  void check_sink(const plan::Options& options, bool has_primary_key) override;

  /// Called before each attempt to run, with the paths of the outputs that are not sinks, such as the report.
  /// Throws a UsageError if an output can't be written, is an input or the script, or is another output too.
  void begin_run(const plan::Plan& plan, const std::vector<std::string>& other_outputs);

  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override;
  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) override;
  /// One of the `other_outputs`.
  std::unique_ptr<OutputFile> open_output(const std::string& path);
  /// The same for one that grows with the results. Null unless it is a file, and the run has checkpoints.
  std::unique_ptr<AppendedOutput> open_appended(const std::string& path);

  /// Before the first attempt. `resumes`: an earlier run may have delivered results.
  void expect_checkpoints(bool resumes);

  /// Whether no result has left the process, and every input can be read again.
  bool can_run_again() const { return !delivery_.endless && !delivery_.irrevocable; }
  /// How far the attempt has come with the inputs that it has opened. Any thread.
  struct Progress {
    std::uint64_t bytes_read = 0;
    /// None if an input is endless.
    std::optional<std::uint64_t> bytes_in_all;
  };
  Progress progress() const;

  /// The front end has handed on a result itself. Any thread.
  void note_delivery() { delivery_.irrevocable = true; }

  /// After MoreColumns, and before the job is planned again.
  void infer_from_all_rows();
  /// The same for an input in which an earlier run has found more columns.
  void infer_from_all_rows(const plan::Options& options);

 private:
  FileInput& input_with(const plan::Options& options);
  const plan::Options& options_of(const plan::Sink& sink) const;
  Destination destination_of(const plan::Sink& sink) const;
  bool is_output(const InputFile& file) const;
  void check_is_not_read(const Destination& destination) const;

  Settings settings_;
  std::string folder_;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  /// Of the attempt that is under way.
  std::vector<Destination> destinations_;
  std::vector<std::pair<plan::Options, std::unique_ptr<FileInput>>> inputs_;
  Delivery delivery_;
  bool resumes_ = false;
};

}  // namespace tenon::connect
