#include "connect/file_connectors.h"

#include <fmt/core.h>

#include <algorithm>

#include "connect/confinement.h"
#include "connect/file_input.h"
#include "connect/file_sink.h"
#include "connect/parquet_module.h"

namespace tenon::connect {
namespace {

// Two readers of one pipe would each get some of its rows.
void check_pipes_differ(const FileInput& input, const FileInput& other) {
  for (const InputFile& file : input.files()) {
    if (!file.is_pipe() || S_ISCHR(file.status.st_mode)) continue;
    for (const InputFile& other_file : other.files()) {
      if (&file == &other_file || !same_file(file.status, other_file.status)) continue;
      throw plan::OptionError("path",
                              fmt::format("{} is a pipe, which can be read only once; declare one stream "
                                          "for it, and use that twice",
                                          quoted_path(file.name)));
    }
  }
}

}  // namespace

FileConnectors::FileConnectors(Settings settings)
    : settings_(std::move(settings)), folder_(folder_of(settings_.script_path)) {
  delivery_.is_prompt = settings_.is_prompt;
  delivery_.before_terminal_output = settings_.before_terminal_output;
  delivery_.warn = settings_.on_warning;
}

FileConnectors::~FileConnectors() = default;

FileInput& FileConnectors::input_with(const plan::Options& options) {
  if (settings_.is_confined) check_confined(options, folder_);
  for (const auto& [known_options, input] : inputs_) {
    if (known_options == options) return *input;
  }
  auto input = std::make_unique<FileInput>(
      folder_, options, settings_.follows,
      InputHooks{[this] { return can_run_again(); }, settings_.on_warning, &bytes_read_,
                 [this](const InputFile& file) {
                   return is_output(file) || (settings_.is_confined && !is_inside(folder_, file.name));
                 }});
  check_pipes_differ(*input, *input);
  for (const auto& known : inputs_) check_pipes_differ(*input, *known.second);
  return *inputs_.emplace_back(options, std::move(input)).second;
}

plan::InputDescription FileConnectors::describe_input(const plan::Options& options, const Schema& declared) {
  FileInput& input = input_with(options);
  return {.columns = input.describe(declared),
          .endless = input.is_endless(),
          .metadata = {{{"filename", Type::string()}}}};
}

bool FileConnectors::look_further() {
  bool has_changed = false;
  for (const auto& known : inputs_) has_changed |= known.second->look_further();
  return has_changed;
}

void FileConnectors::expect_all_columns(const plan::Options& options) {
  input_with(options).expect_all_columns();
}

void FileConnectors::infer_from_all_rows() {
  for (const auto& known : inputs_) known.second->infer_from_all_rows(/*even_unasked=*/false);
}

void FileConnectors::infer_from_all_rows(const plan::Options& options) {
  for (const auto& [known_options, input] : inputs_) {
    if (known_options == options) input->infer_from_all_rows(/*even_unasked=*/true);
  }
}

void FileConnectors::expect_checkpoints(bool resumes) {
  delivery_.has_checkpoints = true;
  resumes_ = resumes;
}

void FileConnectors::check_sink(const plan::Options& options, bool has_primary_key) {
  check_file_has_no_key(has_primary_key);
  if (settings_.is_confined) check_confined(options, folder_);
  const OutputOptions output(options);
  try {
    check_is_not_read(Destination(folder_, output.path));
    if (output.writer.format == format::OutputFormat::parquet) parquet_module();
  } catch (const UsageError& error) {
    throw plan::OptionError("path", error.what());
  }
}

void FileConnectors::begin_run(const plan::Plan& plan, const std::vector<std::string>& other_outputs) {
  delivery_.endless = plan.is_endless();
  delivery_.input_bytes = 0;
  if (!delivery_.endless) bytes_read_ = 0;
  std::vector<Destination>& destinations = destinations_;
  destinations.clear();
  for (const plan::Sink& sink : plan.sinks) {
    if (sink.is_tap) continue;
    if (sink.options ? names_files(*sink.options) : settings_.results.has_value())
      destinations.push_back(destination_of(sink));
  }
  const std::size_t sinks = destinations.size();
  if (std::ranges::count(destinations, standard_stream, &Destination::path) > 1) {
    throw UsageError("two results would be mixed on standard output; give one of them a file");
  }
  const auto is_file = [](const Destination& destination) {
    return destination.way == Destination::Way::replace;
  };
  if (resumes_ && (sinks < plan.sinks.size() || !std::ranges::all_of(destinations, is_file))) note_delivery();
  for (const std::string& path : other_outputs) destinations.emplace_back("", path);
  for (std::size_t i = 0; i < destinations.size(); ++i) {
    check_is_not_read(destinations[i]);
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      const bool share_a_stream = destinations[i].way == Destination::Way::standard && i >= sinks;
      if (share_a_stream || !destinations[i].collides_with(destinations[earlier])) continue;
      throw UsageError(fmt::format("two outputs, {} and {}, are the same file; give each its own",
                                   quoted_path(destinations[earlier].name),
                                   quoted_path(destinations[i].name)));
    }
  }
}

bool FileConnectors::is_output(const InputFile& file) const {
  return std::ranges::any_of(destinations_, [&file](const Destination& destination) {
    const auto status =
        destination.way == Destination::Way::replace ? status_of(destination.path) : destination.status;
    return status && same_file(*status, file.status);
  });
}

void FileConnectors::check_is_not_read(const Destination& destination) const {
  // A terminal or a socket can be read and written at once.
  if (!destination.status || !(S_ISREG(destination.status->st_mode) || S_ISFIFO(destination.status->st_mode)))
    return;
  const std::string name = quoted_path(destination.name);
  if (const auto script = status_of(settings_.script_path);
      script && same_file(*script, *destination.status)) {
    throw UsageError(fmt::format("the output {} is the script itself; write to another file", name));
  }
  for (const auto& known : inputs_) {
    for (const InputFile& file : known.second->files()) {
      if (!same_file(file.status, *destination.status)) continue;
      throw UsageError(fmt::format("the output {} is also the input {}; write to another file", name,
                                   quoted_path(file.name)));
    }
  }
}

const plan::Options& FileConnectors::options_of(const plan::Sink& sink) const {
  return sink.options ? *sink.options : settings_.results.value();
}

Destination FileConnectors::destination_of(const plan::Sink& sink) const {
  if (settings_.is_confined && sink.options) check_confined(*sink.options, folder_);
  return {sink.options ? folder_ : "", OutputOptions(options_of(sink)).path};
}

run::OpenSource FileConnectors::open_source(const plan::Source& source, const run::Wanted& wanted) {
  FileInput& input = input_with(source.options.value());
  for (const InputFile& file : input.files()) delivery_.input_bytes += file.status.st_size;
  return input.open(source, wanted);
}

FileConnectors::Progress FileConnectors::progress() const {
  return {bytes_read_, delivery_.endless ? std::nullopt : std::optional(delivery_.input_bytes.load())};
}

std::unique_ptr<run::Sink> FileConnectors::open_sink(const plan::Sink& sink, const Schema& schema) {
  return open_file_sink(OutputOptions(options_of(sink)), schema, destination_of(sink), delivery_);
}

std::unique_ptr<OutputFile> FileConnectors::open_output(const std::string& path) {
  return std::make_unique<OutputFile>(Destination("", path), delivery_);
}

std::unique_ptr<AppendedOutput> FileConnectors::open_appended(const std::string& path) {
  const Destination destination("", path);
  if (!destination.is_appended(delivery_.has_checkpoints)) return nullptr;
  return std::make_unique<AppendedOutput>(
      AppendedOutput::Settings{destination.name, destination.path, delivery_.endless});
}

}  // namespace tenon::connect
