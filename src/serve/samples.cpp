#include "serve/samples.h"

#include <numeric>

namespace tenon::serve {
namespace {

class Block final : public run::Block {
 public:
  explicit Block(Batch rows) : rows_(std::move(rows)) {}

  run::Decoded decode() override {
    run::Decoded decoded{rows_, Buffer<std::uint64_t>(rows_.rows)};
    std::iota(decoded.lines.begin(), decoded.lines.end(), 1);
    return decoded;
  }

 private:
  Batch rows_;
};

class Partition final : public run::Partition {
 public:
  Partition(std::string name, Batch rows) : name_(std::move(name)), rows_(std::move(rows)) {}

  const std::string& name() const override { return name_; }
  std::uint64_t size_hint() const override { return 0; }
  std::string record_as_json(std::string_view /*text*/) const override { return "null"; }
  run::Read read(std::size_t /*bytes*/) override {
    return {rows_.rows > 0 ? std::make_unique<Block>(rows_) : nullptr, run::Supply::ended};
  }

 private:
  std::string name_;
  Batch rows_;
};

std::size_t number_in(const plan::Options& options) { return std::stoul(options.at(0).values.at(0)); }

[[noreturn]] void refuse_sink() { throw UsageError("samples can only be read"); }

}  // namespace

void Samples::add(Schema schema, Batch rows, std::vector<std::string> primary_key) {
  const auto positions = make_column(Type::integer());
  auto* values = positions->resize<std::int64_t>(rows.rows);
  std::iota(values, values + rows.rows, 0);
  rows.columns.push_back(positions);
  schema.push_back({position, Type::integer()});
  samples_.push_back({.columns = std::move(schema), .primary_key = std::move(primary_key)});
  rows_.push_back(std::move(rows));
}

plan::InputDescription Samples::describe_input(const plan::Options& options, const Schema& /*declared*/) {
  return samples_.at(number_in(options));
}

run::OpenSource Samples::open_source(const plan::Source& source, const run::Wanted& /*wanted*/) {
  run::OpenSource opened;
  opened.partitions.push_back(
      std::make_unique<Partition>(source.name, rows_.at(number_in(source.options.value()))));
  return opened;
}

void Samples::check_sink(const plan::Options& /*options*/, bool /*has_primary_key*/) { refuse_sink(); }

std::unique_ptr<run::Sink> Samples::open_sink(const plan::Sink& /*sink*/, const Schema& /*schema*/) {
  refuse_sink();
}

}  // namespace tenon::serve
