#include "connect/file_sink.h"

#include "connect/appended_output.h"
#include "format/table_writer.h"

namespace tenon::connect {
namespace {

Buffer<char> encode_lines(const format::RowEncoder& encoder, const Batch& batch, Compression compression) {
  if (batch.rows == 0) return {};
  Buffer<char> lines;
  encoder.encode(batch, lines);
  return compressed(compression, std::move(lines));
}

Buffer<char> encode_text(std::string_view text, Compression compression) {
  Buffer<char> bytes;
  bytes.append(text);
  return compressed(compression, std::move(bytes));
}

class FileSink : public run::Sink {
 public:
  FileSink(const Destination& destination, Delivery& delivery, Compression compression)
      : file_(destination, delivery), compression_(compression) {}

  void commit() final { file_.commit(); }

 protected:
  void write_text(std::string_view text) { file_.write(encode_text(text, compression_)); }

  OutputFile file_;
  Compression compression_;
};

class LineSink final : public FileSink {
 public:
  LineSink(const OutputOptions& options, const Schema& schema, const Destination& destination,
           Delivery& delivery)
      : FileSink(destination, delivery, options.compression), encoder_(schema, options.writer) {}

  run::Encoded encode(const Batch& batch) const override {
    return {.bytes = encode_lines(encoder_, batch, compression_),
            .most_left_over = file_.most_left_over_bytes()};
  }

  void write(run::Encoded encoded) override {
    if (encoded.bytes.empty()) return;
    start();
    file_.write(std::move(encoded.bytes));
  }

  void prepare() override {
    start();
    file_.prepare();
  }

 private:
  // An empty header is written too: an archive with no member at all is not valid.
  void start() {
    if (!std::exchange(started_, true)) write_text(encoder_.header());
  }

  format::RowEncoder encoder_;
  bool started_ = false;
};

class AppendedSink final : public run::Sink {
 public:
  AppendedSink(const OutputOptions& options, const Schema& schema, const Destination& destination,
               const Delivery& delivery)
      : compression_(options.compression),
        encoder_(schema, options.writer),
        file_({destination.name, destination.path, delivery.endless, header(), header_columns(schema),
               delivery.warn}) {}

  run::Encoded encode(const Batch& batch) const override {
    return {encode_lines(encoder_, batch, compression_)};
  }
  void write(run::Encoded encoded) override { file_.write(encoded.bytes); }
  run::Rewindable* rewindable() override { return &file_; }

  // The last checkpoint has done both.
  void prepare() override {}
  void commit() override {}

 private:
  std::string header() const {
    const Buffer<char> bytes = encode_text(encoder_.header(), compression_);
    return {bytes.begin(), bytes.end()};
  }

  std::vector<std::string> header_columns(const Schema& schema) const {
    std::vector<std::string> names;
    for (const Field& field : encoder_.header().empty() ? Schema() : schema) names.push_back(field.name);
    return names;
  }

  Compression compression_;
  format::RowEncoder encoder_;
  AppendedOutput file_;
};

class TextTableSink final : public FileSink {
 public:
  TextTableSink(const OutputOptions& options, const Schema& schema, const Destination& destination,
                Delivery& delivery)
      : FileSink(destination, delivery, options.compression),
        table_(schema, file_.terminal_width().value_or(format::TableWriter::any_width),
               is_watched(delivery) ? 1 : rows_to_measure) {}

  std::optional<std::string> whole_file() const override { return file_.whole_file(); }

  run::Encoded encode(const Batch& batch) const override { return {.batch = batch}; }

  void write(run::Encoded encoded) override {
    if (const std::string lines = table_.add(encoded.batch); !lines.empty()) write_text(lines);
  }

  void prepare() override {
    write_text(table_.finish());
    file_.prepare();
  }

 private:
  static constexpr std::size_t rows_to_measure = 1000;

  bool is_watched(const Delivery& delivery) const {
    return delivery.has_checkpoints ? !file_.whole_file() : delivery.endless || delivery.is_prompt;
  }

  format::TableWriter table_;
};

}  // namespace

std::unique_ptr<run::Sink> open_file_sink(const OutputOptions& options, const Schema& schema,
                                          const Destination& destination, Delivery& delivery) {
  if (options.writer.format == format::OutputFormat::parquet)
    return open_parquet_sink(schema, destination, delivery);
  if (options.writer.format == format::OutputFormat::table) {
    return std::make_unique<TextTableSink>(options, schema, destination, delivery);
  }
  if (destination.is_appended(delivery.has_checkpoints))
    return std::make_unique<AppendedSink>(options, schema, destination, delivery);
  return std::make_unique<LineSink>(options, schema, destination, delivery);
}

}  // namespace tenon::connect
