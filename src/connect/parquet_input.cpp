#include "connect/parquet_input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/hash.h"
#include "base/limits.h"
#include "base/names.h"
#include "connect/parquet_module.h"
#include "data/gather.h"
#include "data/text.h"
#include "expr/convert.h"
#include "format/arrow.h"
#include "format/unicode.h"

namespace tenon::connect {
namespace {

using format::Released;

class ParquetFile {
 public:
  explicit ParquetFile(const InputFile& file)
      : name(format::repaired_utf8(file.name)), module_(parquet_module()) {
    if (file.is_pipe() || file.path == standard_stream)
      throw UsageError(
          fmt::format("Parquet is read from its end first, so {} must be a stored file", quoted_path(name)));
    void* reader = nullptr;
    check_parquet(module_.open(file.path.c_str(), &reader, &schema, &rows), "read", name);
    reader_ = {reader, module_.close_reader};
    if (std::cmp_greater(schema.n_children, limits::columns))
      throw Error(fmt::format("{} passes the limit of {} columns", quoted_path(name), limits::columns));
    for (std::int64_t i = 0; i < schema.n_children; ++i)
      fields.push_back({format::repaired_utf8(schema.children[i]->name)});
  }

  Type type_of(std::size_t column) const {
    try {
      return format::import_type(*schema.children[column]);
    } catch (const Error& error) {
      throw UsageError(fmt::format("{}: column \"{}\": {}. Declare the other columns to read those",
                                   quoted_path(name), printable(fields[column].name), error.what()));
    }
  }

  /// The file's column for a declared one.
  std::size_t require(const Field& field) const {
    const std::optional<std::size_t> column = find_field(fields, field.name);
    if (!column) {
      std::vector<std::string> names;
      for (const Field& known : fields) names.push_back(known.name);
      throw UsageError(fmt::format("{} has no column \"{}\".{}", quoted_path(name), printable(field.name),
                                   did_you_mean(field.name, names)));
    }
    if (expr::converts(type_of(*column), field.type) == expr::Converts::never) {
      throw UsageError(fmt::format("{}: column \"{}\" is {}, which can't be read as {}", quoted_path(name),
                                   printable(field.name), printable(type_of(*column).name()),
                                   printable(field.type.name())));
    }
    return *column;
  }

  void choose(const std::vector<int>& columns) {
    check_parquet(module_.choose(reader_.get(), columns.data(), columns.size(), limits::chunk_rows), "read",
                  name);
  }
  /// After the last batch it closes the file.
  Released<ArrowArray> read() {
    Released<ArrowArray> batch;
    if (reader_) check_parquet(module_.read(reader_.get(), &batch), "read", name);
    if (batch.release == nullptr) reader_.reset();
    return batch;
  }

  const std::string name;
  Released<ArrowSchema> schema;
  /// Without their types.
  Schema fields;
  std::int64_t rows = 0;

 private:
  const TenonParquet& module_;
  std::shared_ptr<void> reader_;
};

// The footer has the place, the size and the range of values of every chunk.
std::uint64_t hash_of_end(const InputFile& input) {
  constexpr off_t most_bytes = off_t{256} << 10;
  const off_t size = input.status.st_size;
  std::string end(static_cast<std::size_t>(std::min(size, most_bytes)), '\0');
  const Descriptor file = Descriptor::open(input.path, O_RDONLY);
  if (!file.is_open() || pread(file.number(), end.data(), end.size(), size - std::ssize(end)) < 0)
    throw Error(cannot("read", input.name));
  return hash_bytes(end, 0);
}

class ParquetPartition final : public run::Partition {
 public:
  ParquetPartition(const InputFile& file, const FileStart& start, const plan::Source& source,
                   run::Wanted wanted, std::atomic<std::uint64_t>& bytes_read)
      : input_(file),
        start_(start),
        name_(format::repaired_utf8(file.name)),
        source_(source),
        wanted_(std::move(wanted)),
        bytes_read_(bytes_read) {
    if (!wanted_.resumption) return;
    format::Mark& mark = start_.position.mark;
    const std::uint64_t saved_hash = std::exchange(mark.hash, hash_of_end(file));
    if (start.bookmark && mark.hash != saved_hash) refuse_changed(name_, "has changed");
    if (wanted_.resumption->rereads) mark.line = 0;
    // A glob of many files would otherwise hold all the bookmarks for each.
    wanted_.resumption.emplace();
  }

  run::Start start() const override { return start_.start(); }

  const std::string& name() const override { return name_; }
  std::uint64_t size_hint() const override { return static_cast<std::uint64_t>(input_.status.st_size); }
  std::string record_as_json(std::string_view text) const override {
    return text.empty() ? "null" : std::string(text);
  }

  run::Read read(std::size_t /*bytes*/) override {
    if (!file_) open();
    while (true) {
      Released<ArrowArray> batch = file_->read();
      if (batch.release == nullptr) return {.supply = run::Supply::ended};
      const auto rows = static_cast<std::uint64_t>(batch.length);
      bytes_read_ +=
          static_cast<std::uint64_t>(UInt128{size_hint()} * rows / std::max<std::int64_t>(file_->rows, 1));
      const std::uint64_t first_row = std::exchange(next_row_, next_row_ + rows);
      FilePosition position = start_.position;
      if (next_row_ <= std::exchange(position.mark.line, next_row_)) continue;
      return {.block = std::make_unique<Block>(*this, std::move(batch), first_row),
              .position = position.text()};
    }
  }

 private:
  struct Block final : run::Block {
    Block(const ParquetPartition& its_partition, Released<ArrowArray> its_batch, std::uint64_t its_first_row)
        : partition(its_partition), batch(std::move(its_batch)), first_row(its_first_row) {}
    run::Decoded decode() override { return partition.decode(batch, first_row); }

    const ParquetPartition& partition;
    Released<ArrowArray> batch;
    std::uint64_t first_row;
  };

  void open() {
    file_.emplace(input_);
    columns_.resize(source_.columns.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const plan::SourceColumn& column = source_.columns[i];
      const bool is_absent = column.inferred && !find_field(file_->fields, column.field.name);
      if (column.from != plan::SourceColumn::From::record || is_absent ||
          !(wanted_.columns[i] || wanted_.records))
        continue;
      columns_[i] = file_->require(column.field);
      chosen_.push_back(static_cast<int>(*columns_[i]));
    }
    std::ranges::sort(chosen_);
    chosen_.erase(std::ranges::unique(chosen_).begin(), chosen_.end());
    for (const int column : chosen_) schema_.push_back({file_->fields[column].name, file_->type_of(column)});
    file_->choose(chosen_);
  }

  Column import(const ArrowArray& batch, std::uint64_t first_row) const {
    Column whole(Type::row(schema_));
    whole.size = static_cast<std::size_t>(batch.length);
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      Column& column = *whole.children[i];
      try {
        column.reserve(whole.size);
        format::import_values(*file_->schema.children[chosen_[i]], *batch.children[i], 0, whole.size, column);
      } catch (const Error& error) {
        throw Error(fmt::format("{}:{}: column \"{}\": {}", printable(name_, 4096), first_row + column.size,
                                printable(schema_[i].name), error.what()));
      }
    }
    return whole;
  }

  run::Decoded decode(const ArrowArray& batch, std::uint64_t first_row) const {
    const Column whole = import(batch, first_row);
    run::Decoded decoded{{whole.size, std::vector<ColumnPtr>(columns_.size())}};
    std::map<std::size_t, std::string> faults;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (wanted_.columns[i]) decoded.batch.columns[i] = column_for(i, whole, faults);
    }
    const auto records = make_column(Type::string());
    Buffer<std::uint32_t> good;
    for (std::uint32_t row = 0; row < whole.size; ++row) {
      if (const auto fault = faults.find(row); fault != faults.end()) {
        decoded.bad.push_back({first_row + row, fault->second, value_text(whole, row)});
        continue;
      }
      good.push_back(row);
      decoded.lines.push_back(first_row + row);
      if (wanted_.records) records->append_text(value_text(whole, row));
    }
    if (wanted_.records) decoded.records = records;
    if (!faults.empty()) decoded.batch = take(decoded.batch, good);
    return decoded;
  }

  ColumnPtr column_for(std::size_t number, const Column& whole,
                       std::map<std::size_t, std::string>& faults) const {
    const Field& field = source_.columns[number].field;
    if (source_.columns[number].from == plan::SourceColumn::From::metadata)
      return repeated_text(name_, whole.size);
    if (!columns_[number]) return null_column(field.type, whole.size);
    ColumnPtr stored = whole.children[std::ranges::find(chosen_, *columns_[number]) - chosen_.begin()];
    if (stored->type == field.type) return stored;
    return expr::convert(stored, field.type, [&](std::size_t row) {
      faults.try_emplace(row, fmt::format("column \"{}\": \"{}\" is not a {}", printable(field.name),
                                          printable(value_text(*stored, row)), printable(field.type.name())));
    });
  }

  const InputFile& input_;
  /// Its mark has the first row to read, and the hash of the file's end.
  FileStart start_;
  const std::string name_;
  const plan::Source& source_;
  run::Wanted wanted_;
  std::atomic<std::uint64_t>& bytes_read_;

  std::optional<ParquetFile> file_;
  /// For each column of the source: the file's that fills it.
  std::vector<std::optional<std::size_t>> columns_;
  /// The file's columns that are read, with their own types.
  std::vector<int> chosen_;
  Schema schema_;
  std::uint64_t next_row_ = 1;
};

void add_columns(const ParquetFile& file, Schema& all) {
  for (std::size_t i = 0; i < file.fields.size(); ++i) {
    const Field field{file.fields[i].name, file.type_of(i)};
    const std::optional<std::size_t> known = find_field(all, field.name);
    if (!known) {
      all.push_back(field);
    } else if (const std::optional<Type> common = expr::common_type(all[*known].type, field.type)) {
      all[*known].type = *common;
    } else {
      throw UsageError(fmt::format("{}: column \"{}\" is {}, but {} in the files before it: declare its type",
                                   quoted_path(file.name), printable(field.name),
                                   printable(field.type.name()), printable(all[*known].type.name())));
    }
  }
}

}  // namespace

Schema describe_parquet(std::span<const InputFile> files, const Schema& declared) {
  Schema all;
  for (const InputFile& input : files) {
    const ParquetFile file(input);
    for (const Field& field : declared) file.require(field);
    if (declared.empty()) add_columns(file, all);
  }
  return declared.empty() ? all : declared;
}

std::unique_ptr<run::Partition> open_parquet(const InputFile& file, const FileStart& start,
                                             const plan::Source& source, const run::Wanted& wanted,
                                             std::atomic<std::uint64_t>& bytes_read) {
  return std::make_unique<ParquetPartition>(file, start, source, wanted, bytes_read);
}

}  // namespace tenon::connect
