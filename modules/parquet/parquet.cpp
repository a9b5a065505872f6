// Reads and writes Parquet with Apache Arrow, behind the few C functions of connect/parquet_abi.h.

#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include <numeric>

#include "connect/parquet_abi.h"

namespace {

using arrow::Status;

/// Small enough that a writer holds little, and large enough to compress well.
constexpr std::int64_t rows_per_group = std::int64_t{1} << 17;

template <class Action>
const char* message_of(Action action) noexcept {
  thread_local std::string message;
  try {
    const Status status = action();
    if (status.ok()) return nullptr;
    message = status.message();
  } catch (const std::exception& error) {
    message = error.what();
  }
  return message.c_str();
}

struct Reader {
  std::unique_ptr<parquet::arrow::FileReader> file;
  std::unique_ptr<arrow::RecordBatchReader> batches;
};

// Parquet numbers the leaves of nested columns, and not the columns.
void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) add_leaves(child, leaves);
}

const char* open_reader(const char* path, void** handle, ArrowSchema* schema, std::int64_t* rows) {
  return message_of([&] {
    ARROW_ASSIGN_OR_RAISE(auto input, arrow::io::ReadableFile::Open(path));
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    // It would hold every row group that has been read.
    properties.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(input));
    auto reader = std::make_unique<Reader>();
    ARROW_ASSIGN_OR_RAISE(reader->file, builder.properties(properties)->Build());
    std::shared_ptr<arrow::Schema> columns;
    ARROW_RETURN_NOT_OK(reader->file->GetSchema(&columns));
    ARROW_RETURN_NOT_OK(arrow::ExportSchema(*columns, schema));
    *rows = reader->file->parquet_reader()->metadata()->num_rows();
    *handle = reader.release();
    return Status::OK();
  });
}

const char* choose_columns(void* handle, const int* columns, std::size_t count, std::int64_t batch_rows) {
  return message_of([&] {
    Reader& reader = *static_cast<Reader*>(handle);
    std::vector<int> leaves;
    for (std::size_t i = 0; i < count; ++i)
      add_leaves(reader.file->manifest().schema_fields.at(columns[i]), leaves);
    std::vector<int> groups(reader.file->num_row_groups());
    std::iota(groups.begin(), groups.end(), 0);
    reader.file->set_batch_size(batch_rows);
    return reader.file->GetRecordBatchReader(groups, leaves).Value(&reader.batches);
  });
}

const char* read_batch(void* handle, ArrowArray* batch) {
  return message_of([&] {
    ARROW_ASSIGN_OR_RAISE(const auto next, static_cast<Reader*>(handle)->batches->Next());
    if (!next) return Status::OK();
    // A damaged file may give offsets that point anywhere.
    ARROW_RETURN_NOT_OK(next->ValidateFull());
    return arrow::ExportRecordBatch(*next, batch);
  });
}

class Output final : public arrow::io::OutputStream {
 public:
  Output(TenonParquet::Write write, void* context) : write_(write), context_(context) {}

  using OutputStream::Write;
  Status Write(const void* bytes, std::int64_t size) override {
    position_ += size;
    const bool is_written = !is_closed_ && write_(context_, static_cast<const char*>(bytes), size);
    return is_written ? Status::OK() : Status::IOError("the output failed");
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  Status Close() override {
    is_closed_ = true;
    return Status::OK();
  }
  bool closed() const override { return is_closed_; }

 private:
  TenonParquet::Write write_;
  void* context_;
  std::int64_t position_ = 0;
  bool is_closed_ = false;
};

struct Writer {
  std::shared_ptr<Output> output;
  std::shared_ptr<arrow::Schema> schema;
  std::unique_ptr<parquet::arrow::FileWriter> file;
};

const char* create_writer(ArrowSchema* schema, TenonParquet::Write write, void* context, void** handle) {
  return message_of([&] {
    auto writer = std::make_unique<Writer>(Writer{std::make_shared<Output>(write, context)});
    ARROW_ASSIGN_OR_RAISE(writer->schema, arrow::ImportSchema(schema));
    const auto properties = parquet::WriterProperties::Builder()
                                .compression(arrow::Compression::SNAPPY)
                                ->max_row_group_length(rows_per_group)
                                ->build();
    // Parquet has no type for a span of time, so Arrow's own schema goes with the file.
    const auto arrow_properties = parquet::ArrowWriterProperties::Builder().store_schema()->build();
    ARROW_ASSIGN_OR_RAISE(writer->file,
                          parquet::arrow::FileWriter::Open(*writer->schema, arrow::default_memory_pool(),
                                                           writer->output, properties, arrow_properties));
    *handle = writer.release();
    return Status::OK();
  });
}

const char* append_batch(void* handle, ArrowArray* batch) {
  return message_of([&] {
    Writer& writer = *static_cast<Writer*>(handle);
    ARROW_ASSIGN_OR_RAISE(const auto rows, arrow::ImportRecordBatch(batch, writer.schema));
    return writer.file->WriteRecordBatch(*rows);
  });
}

const char* finish_writer(void* handle) {
  return message_of([&] { return static_cast<Writer*>(handle)->file->Close(); });
}

// One that was not finished must not write a footer, which would make half a file look whole.
void close_writer(void* handle) {
  const std::unique_ptr<Writer> writer(static_cast<Writer*>(handle));
  static_cast<void>(writer->output->Close());
}

}  // namespace

[[gnu::visibility("default")]] const TenonParquet* tenon_parquet() {
  static constexpr TenonParquet module{TenonParquet::current_version,
                                       open_reader,
                                       choose_columns,
                                       read_batch,
                                       [](void* reader) { delete static_cast<Reader*>(reader); },
                                       create_writer,
                                       append_batch,
                                       finish_writer,
                                       close_writer};
  return &module;
}
