#include "connect/file_sink.h"
#include "connect/parquet_module.h"
#include "format/arrow.h"

namespace tenon::connect {
namespace {

class ParquetSink final : public run::Sink {
 public:
  ParquetSink(Schema schema, const Destination& destination, Delivery& delivery)
      : schema_(std::move(schema)), name_(destination.name), file_(destination, delivery) {
    format::Released<ArrowSchema> exported = format::export_schema(schema_);
    void* writer = nullptr;
    check(module_.create(&exported, &take_bytes, this, &writer));
    writer_ = {writer, module_.close_writer};
  }

  run::Encoded encode(const Batch& batch) const override { return {.batch = batch}; }

  void write(run::Encoded encoded) override {
    format::Released<ArrowArray> exported = format::export_batch(encoded.batch, schema_);
    check(module_.append(writer_.get(), &exported));
  }

  void prepare() override {
    check(module_.finish(writer_.get()));
    file_.prepare();
  }
  void commit() override { file_.commit(); }
  std::optional<std::string> whole_file() const override { return name_; }

 private:
  // No exception may pass through the module.
  static bool take_bytes(void* context, const char* bytes, std::size_t size) noexcept {
    auto& sink = *static_cast<ParquetSink*>(context);
    try {
      sink.file_.write(std::span(bytes, size));
    } catch (...) {
      sink.failure_ = std::current_exception();
    }
    return !sink.failure_;
  }

  void check(const char* failure) const {
    if (failure_) std::rethrow_exception(failure_);
    check_parquet(failure, "write", name_);
  }

  const TenonParquet& module_ = parquet_module();
  const Schema schema_;
  const std::string name_;
  OutputFile file_;
  std::exception_ptr failure_;
  std::shared_ptr<void> writer_;
};

}  // namespace

std::unique_ptr<run::Sink> open_parquet_sink(const Schema& schema, const Destination& destination,
                                             Delivery& delivery) {
  return std::make_unique<ParquetSink>(schema, destination, delivery);
}

}  // namespace tenon::connect
