#include "job/co_partitioning.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/names.h"
#include "connect/option_values.h"
#include "connect/wrapped_partition.h"
#include "data/text.h"
#include "kafka/connector.h"
#include "sql/spelling.h"

namespace tenon::job {

class CoPartitioning::GuardedPartition final : public connect::WrappedPartition {
 public:
  GuardedPartition(std::unique_ptr<Partition> inner, const CoPartitioning& rules, std::size_t source,
                   std::size_t key, std::int32_t number)
      : WrappedPartition(std::move(inner)), rules_(rules), source_(source), key_(key), number_(number) {}

 private:
  run::Decoded after_decoding(run::Decoded rows) const override {
    const ColumnPtr keys = rows.batch.rows > 0 ? rows.batch.columns[key_] : nullptr;
    for (std::size_t row = 0; keys && row < rows.batch.rows; ++row)
      rules_.check_row(source_, *keys, row, number_,
                       [&] { return fmt::format("{}:{}", name(), rows.lines[row]); });
    return rows;
  }

  const CoPartitioning& rules_;
  std::size_t source_;
  std::size_t key_;
  std::int32_t number_;
};

CoPartitioning::CoPartitioning(const plan::Plan& plan, const connect::Surroundings& surroundings)
    : plan_(plan) {
  std::vector<bool> is_split;
  for (const plan::Source& source : plan.sources) {
    const bool is_topic = source.options && kafka::names_topics(*source.options);
    is_split.push_back(is_topic && !kafka::Spread(*source.options, surroundings).is_read_whole());
  }
  split_ = split_plan(plan, is_split);
  leader_ = static_cast<std::size_t>(std::ranges::find(is_split, true) - is_split.begin());
  topics_.resize(plan.sources.size());
  for (std::size_t source = leader_; source < is_split.size(); ++source) {
    if (!is_split[source]) continue;
    const plan::Options& options = plan.sources[source].options.value();
    Topics& own = topics_[source].emplace(Topics{{options, surroundings}, {options, surroundings}});
    const Topics& leading = topics_[leader_].value();
    if (own.spread.partitioner() != leading.spread.partitioner()) {
      refuse(source, fmt::format("its partitioner is '{}', and that of {} is '{}'", own.spread.partitioner(),
                                 printable(plan.sources[leader_].name), leading.spread.partitioner()));
    }
    for (const std::string& topic : own.spread.topics()) {
      const std::int32_t count = own.counter.count(topic);
      if (partitions_ == 0) partitions_ = count;
      if (count == partitions_) continue;
      refuse(source, fmt::format("\"{}\" has {}, and \"{}\" has {}", topic, counted(count, "partition"),
                                 leading.spread.topics()[0], partitions_));
    }
  }
}

void CoPartitioning::check_counts() {
  for (std::size_t source = 0; source < topics_.size(); ++source) {
    std::optional<Topics>& own = topics_[source];
    for (const std::string& topic : own ? own->spread.topics() : std::vector<std::string>()) {
      if (const std::int32_t count = own->counter.recount(topic).value_or(partitions_); count != partitions_)
        refuse(source, fmt::format("\"{}\" has grown from {} to {}, which moves its keys", topic,
                                   counted(partitions_, "partition"), count));
    }
  }
}

run::OpenSource CoPartitioning::guard(run::OpenSource opened, const plan::Source& source,
                                      std::int32_t partition) const {
  const auto number = static_cast<std::size_t>(
      std::ranges::find(plan_.sources, source.name, &plan::Source::name) - plan_.sources.begin());
  const std::optional<std::size_t> first_key = split_.inputs.at(number).key;
  if (!first_key) return opened;
  // A pipeline infers its columns anew, and may find them in another order.
  const Field& field = plan_.sources[number].columns[*first_key].field;
  const auto key = std::ranges::find_if(source.columns, [&field](const plan::SourceColumn& column) {
    return column.field.name == field.name && column.field.type.kind() == field.type.kind();
  });
  if (key == source.columns.end()) {
    throw Error(fmt::format("the key {} of {} is no longer inferred as {}. Declare the stream's columns",
                            printable(field.name), printable(source.name), field.type.name()));
  }
  for (std::unique_ptr<run::Partition>& inner : opened.partitions)
    inner = std::make_unique<GuardedPartition>(std::move(inner), *this, number, key - source.columns.begin(),
                                               partition);
  return opened;
}

void CoPartitioning::check_row(std::size_t source, const Column& keys, std::size_t row,
                               std::int32_t partition, FunctionRef<std::string()> place) const {
  const Split::Input& input = split_.inputs[source];
  if (keys.is_null(row) && !input.nulls_meet) return;
  const kafka::Spread& spread = topics_[source].value().spread;
  const auto partition_of = [&](std::string_view text) { return spread.partition_of(text, partitions_); };
  std::int32_t home = 0;
  if (keys.is_null(row)) {
    home = partition_of("");
  } else if (keys.type.kind() == Kind::string) {
    home = partition_of(keys.text(row));
  } else {
    const auto digits = keys.type.is_uint64() ? fmt::format_int(keys.values<std::uint64_t>()[row])
                                              : fmt::format_int(keys.values<std::int64_t>()[row]);
    home = partition_of({digits.data(), digits.size()});
  }
  if (home == partition) return;
  refuse(source, fmt::format("{} has {} = {}, which {} puts in partition {}", place(),
                             printable(plan_.sources[source].columns[input.key.value()].field.name),
                             printable(value_text(keys, row)), spread.partitioner(), home));
}

void CoPartitioning::refuse(std::size_t source, const std::string& fault) const {
  const std::string name = printable(plan_.sources[source].name);
  if (!split_.inputs[source].key) {
    throw Error(
        fmt::format("{} can't be split as the job's other streams are: {}. If it is a small table, give it "
                    "read_whole = true",
                    name, fault));
  }
  throw Error(fmt::format(
      "{} is not partitioned as its join needs: {}. If it is a small table, give it read_whole = true. "
      "Else make a topic of {}, fill it with this script, and read that:\n\n{}",
      name, fault, counted(std::max(partitions_, 1), "partition"), rekeying_script(source)));
}

// Of the stream's options it has only those that are sure to hold no secret.
std::string CoPartitioning::rekeying_script(std::size_t number) const {
  const plan::Source& source = plan_.sources[number];
  const Split::Input& input = split_.inputs[number];
  const std::string key = sql::spell_name(source.columns[input.key.value()].field.name);
  std::vector<std::string> columns;
  for (const plan::SourceColumn& column : source.columns) {
    if (column.from == plan::SourceColumn::From::record)
      columns.push_back(sql::spell_name(column.field.name) + ' ' + column.field.type.name());
  }
  std::vector<std::string> topics;
  for (const std::string& topic : topics_[number].value().spread.topics())
    topics.push_back(sql::spell_text(topic));
  std::string format;
  for (const char* name : {"format", "value.format", "time_unit", "time_zone", "separator"}) {
    if (const plan::Option* option = connect::find_option(source.options.value(), name))
      format += fmt::format(", {} = {}", sql::spell_text(name), sql::spell_text(option->values.front()));
  }
  const std::string new_topic = topics_[number]->spread.topics()[0] + ".rekeyed";
  const bool uses_crc32 = topics_[leader_].value().spread.partitioner() == "crc32";
  return fmt::format(
      "CREATE STREAM source ({})\n"
      "  WITH (connector = 'kafka', brokers = '${{BROKERS}}', topic = [{}]{});\n"
      "CREATE SINK rekeyed WITH (connector = 'kafka', brokers = '${{BROKERS}}', topic = {},\n"
      "  key_fields = 'new_key', value_fields = 'except_key'{});\n"
      "INSERT INTO rekeyed SELECT *, coalesce(CAST({} AS STRING), '') AS new_key FROM source;",
      fmt::join(columns, ", "), fmt::join(topics, ", "), format, sql::spell_text(new_topic),
      uses_crc32 ? ", 'properties.partitioner' = 'consistent'" : "", key);
}

}  // namespace tenon::job
