#include "kafka/change_files.h"

#include <algorithm>
#include <deque>

#include "base/names.h"
#include "connect/option_values.h"
#include "connect/wrapped_partition.h"
#include "data/text_parse.h"
#include "kafka/message_decoder.h"
#include "kafka/options.h"

namespace tenon::kafka {
namespace {

/// Something to declare, so that the file's reader infers nothing. Only the text of each line is used.
const Field& any_column() {
  static const Field column{"op", Type::string()};
  return column;
}

plan::Options options_of_lines(plan::Options options) {
  std::erase_if(options, [](const plan::Option& option) { return option.name == "changes"; });
  std::ranges::find(options, "format", &plan::Option::name)->values = {"jsonl"};
  return options;
}

MessageLayout layout_of(const plan::Options& options) {
  MessageLayout layout{.is_debezium = true};
  read_row_options(options, layout);
  return layout;
}

Schema row_of_events(std::span<const Field> event) {
  for (const std::string_view name : {"payload", "after", "before"}) {
    const std::optional<std::size_t> found = find_field(event, name);
    if (!found || event[*found].type.kind() != Kind::row) continue;
    const std::span<const Field> fields = event[*found].type.children();
    return name == "payload" ? row_of_events(fields) : Schema(fields.begin(), fields.end());
  }
  throw Error(
      "the first lines are no change events with a row in \"after\", so the columns can't be inferred");
}

class ChangePartition final : public connect::WrappedPartition {
 public:
  ChangePartition(std::unique_ptr<run::Partition> lines, std::shared_ptr<const MessageDecoder> decoder)
      : WrappedPartition(std::move(lines)), decoder_(std::move(decoder)) {}

  std::string record_as_json(std::string_view text) const override { return decoder_->record_as_json(text); }

 private:
  run::Decoded after_decoding(run::Decoded lines) const override {
    Messages messages;
    for (std::size_t row = 0; row < lines.lines.size(); ++row)
      messages.add(static_cast<std::int64_t>(lines.lines[row]), -1, std::nullopt, lines.records->text(row));
    run::Decoded decoded = decoder_->decode(messages, {name()}, name());
    for (run::BadRecord& bad : lines.bad) {
      // That is how a dump shows the tombstone after a delete.
      if (trim_spaces(bad.text) != "null") decoded.bad.push_back(std::move(bad));
    }
    std::ranges::sort(decoded.bad, {}, &run::BadRecord::line);
    return decoded;
  }

  std::shared_ptr<const MessageDecoder> decoder_;
};

class ChangeFiles final : public connect::Connector {
 public:
  explicit ChangeFiles(connect::Connector& files) : files_(files) {}

  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) override {
    const MessageLayout layout = layout_of(options);
    plan::InputDescription input =
        files_.describe_input(options_of_lines(options), declared.empty() ? Schema{} : Schema{any_column()});
    input.columns = declared.empty() ? row_of_events(input.columns) : declared;
    input.metadata = change_columns(layout, input.columns);
    if (!layout.appends_changes) input.changes = plan::InputDescription::Changes::always;
    return input;
  }

  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override {
    const plan::Options& options = source.options.value();
    const auto decoder = std::make_shared<const MessageDecoder>(layout_of(options), source, wanted);
    const plan::Source& lines = sources_.emplace_back(plan::Source{.name = source.name,
                                                                   .columns = {{any_column()}},
                                                                   .options = options_of_lines(options),
                                                                   .endless = source.endless});
    const auto unwrapping = [decoder](run::Partitions partitions) {
      for (auto& partition : partitions)
        partition = std::make_unique<ChangePartition>(std::move(partition), decoder);
      return partitions;
    };
    run::OpenSource opened =
        files_.open_source(lines, {.columns = {false}, .records = true, .resumption = wanted.resumption});
    opened.partitions = unwrapping(std::move(opened.partitions));
    if (opened.newcomers)
      opened.newcomers = [unwrapping, more = std::move(opened.newcomers)] { return unwrapping(more()); };
    return opened;
  }

  /// The files' own connector refuses the format.
  void check_sink(const plan::Options& options, bool has_primary_key) override {
    files_.check_sink(options, has_primary_key);
  }
  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) override {
    return files_.open_sink(sink, schema);
  }

 private:
  connect::Connector& files_;
  /// They must outlive what is opened.
  std::deque<plan::Source> sources_;
};

}  // namespace

bool names_change_events(const plan::Options& options) {
  const plan::Option* format = connect::find_option(options, "format");
  return format != nullptr && same_name(connect::only_value(*format), "debezium-json");
}

std::unique_ptr<connect::Connector> make_change_files(connect::Connector& files) {
  return std::make_unique<ChangeFiles>(files);
}

}  // namespace tenon::kafka
