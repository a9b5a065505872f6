#include "connect/file_sink.h"

#include "format/table_writer.h"

namespace tenon::connect {
namespace {

class FileSink : public run::Sink {
 public:
  FileSink(const Destination& destination, Delivery& delivery, Compression compression)
      : file_(destination, delivery), compression_(compression) {}

  void commit() final { file_.commit(); }

 protected:
  void write_text(std::string_view text) {
    Buffer<char> bytes;
    bytes.append(text);
    file_.write(compressed(compression_, std::move(bytes)));
  }

  OutputFile file_;
  Compression compression_;
};

class LineSink final : public FileSink {
 public:
  LineSink(const OutputOptions& options, const Schema& schema, const Destination& destination,
           Delivery& delivery)
      : FileSink(destination, delivery, options.compression), encoder_(schema, options.writer) {}

  run::Encoded encode(const Batch& batch) const override {
    if (batch.rows == 0) return {};
    Buffer<char> lines;
    encoder_.encode(batch, lines);
    return {.bytes = compressed(compression_, std::move(lines))};
  }

  void write(run::Encoded encoded) override {
    if (encoded.bytes.empty()) return;
    start();
    file_.write(encoded.bytes);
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

class TableSink final : public FileSink {
 public:
  TableSink(const OutputOptions& options, const Schema& schema, const Destination& destination,
            Delivery& delivery)
      : FileSink(destination, delivery, options.compression),
        table_(schema, file_.terminal_width().value_or(format::TableWriter::any_width),
               delivery.endless || delivery.is_prompt ? 1 : rows_to_measure) {}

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

  format::TableWriter table_;
};

}  // namespace

std::unique_ptr<run::Sink> open_file_sink(const OutputOptions& options, const Schema& schema,
                                          const Destination& destination, Delivery& delivery) {
  if (options.writer.format == format::OutputFormat::parquet)
    return open_parquet_sink(schema, destination, delivery);
  if (options.writer.format == format::OutputFormat::table) {
    return std::make_unique<TableSink>(options, schema, destination, delivery);
  }
  return std::make_unique<LineSink>(options, schema, destination, delivery);
}

}  // namespace tenon::connect
