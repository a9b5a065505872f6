#include "kafka/inference.h"

#include <fmt/core.h>

#include "base/names.h"
#include "kafka/excerpts.h"
#include "kafka/lines.h"

namespace tenon::kafka {
namespace {

constexpr std::size_t sampled_messages = 2000;
constexpr std::size_t sampled_partitions = 16;

/// The first messages of some partitions, wherever the stream is to start.
std::vector<Messages> sample(Options options, const connect::Surroundings& surroundings) {
  options.start = {};
  options.stop = {Position::Is::latest};
  std::vector<Range> ranges = find_ranges(options);
  std::erase_if(ranges, [](const Range& range) { return range.start >= range.stored_end; });
  if (ranges.empty()) return {};
  ranges.resize(std::min(ranges.size(), sampled_partitions));

  std::vector<Messages> pieces;
  std::map<std::string, std::pair<std::size_t, std::size_t>> taken;
  try {
    read_excerpts(options, ranges, surroundings, [&](const Range& range, Messages messages) {
      auto& [count, bytes] = taken[partition_name(range.origin)];
      count += messages.list.size();
      bytes += messages.bytes();
      pieces.push_back(std::move(messages));
      return count < sampled_messages / ranges.size() && bytes < format::sample_bytes / ranges.size();
    });
  } catch (const RequestFailed& failure) {
    throw Error(fmt::format("{} to infer the columns from", failure.what()));
  }
  return pieces;
}

Schema columns_of(const format::AvroSchema& schema, bool is_debezium, const std::string& bare_name) {
  const Type type = format::sql_type(schema.root());
  if (!is_debezium) {
    return type.kind() == Kind::row ? Schema(type.children().begin(), type.children().end())
                                    : Schema{{bare_name, type}};
  }
  const std::optional<std::size_t> after =
      type.kind() == Kind::row ? find_field(type.children(), "after") : std::nullopt;
  if (!after || type.children()[*after].type.kind() != Kind::row)
    throw Error("the Avro schema has no record \"after\", so it is not one of Debezium's change events");
  const std::span<const Field> fields = type.children()[*after].type.children();
  return {fields.begin(), fields.end()};
}

class Inference {
 public:
  Inference(const Options& options, const connect::Surroundings& surroundings)
      : options_(options), layout_(options.layout), surroundings_(surroundings) {}

  Schema run() {
    Schema columns = of_part(layout_.value_format, false, "value");
    Schema of_key;
    for (const std::string& name : layout_.key_fields) {
      if (find_field(columns, name)) continue;
      if (of_key.empty()) {
        const Format usual = layout_.key_fields.size() == 1 ? Format::text : Format::json;
        of_key = of_part(layout_.key_format.value_or(usual), true, name);
      }
      auto found = find_field(of_key, name);
      if (!found) found = find_field(of_key, name.substr(std::min(layout_.key_prefix.size(), name.size())));
      if (found) columns.push_back({name, of_key[*found].type});
    }
    return columns;
  }

 private:
  Schema of_part(Format format, bool is_key, const std::string& bare_name) {
    if (has_one_column(format)) return {{bare_name, Type::string()}};
    const Lines::Form form{format, is_key, layout_.is_debezium && !is_key, layout_.reading};
    if (format == Format::avro) {
      Registry registry(options_.registry.value(), options_.topics[0], surroundings_);
      if (const auto schema = registry.latest(is_key ? options_.key_subject : options_.value_subject))
        return columns_of(*schema, form.is_debezium, bare_name);
    }
    if (!sample_) sample_ = sample(options_, surroundings_);
    const Messages none;
    Lines lines(form, none);
    std::string problem = "it has no messages yet";
    for (const Messages& messages : *sample_) {
      for (const Messages::Message& message : messages.list) {
        const Payload payload = messages[is_key ? message.key : message.value];
        const std::optional<std::int32_t> id = schema_id_of(payload);
        if (format == Format::avro) {
          if (id && messages.schemas.at(*id).schema)
            return columns_of(*messages.schemas.at(*id).schema, form.is_debezium, bare_name);
          problem = "no message names a schema that the registry has";
          continue;
        }
        try {
          if (payload) lines.add(0, *payload);
        } catch (const format::BadMessage& bad) {
          // The run will tell of it, with its place.
          problem = bad.what();
        }
      }
    }
    if (!lines.chunk().empty()) {
      try {
        return infer_columns(form, lines, options_.topics[0]);
      } catch (const Error&) {
        problem = "its first messages are not rows in this format";
      }
    }
    throw Error(fmt::format("the columns of \"{}\" can't be inferred: {}. Declare them, or check the format",
                            options_.topics[0], problem));
  }

  const Options& options_;
  const MessageLayout& layout_;
  const connect::Surroundings& surroundings_;
  std::optional<std::vector<Messages>> sample_;
};

}  // namespace

Schema infer_topic_columns(const Options& options, const connect::Surroundings& surroundings) {
  return Inference(options, surroundings).run();
}

}  // namespace tenon::kafka
