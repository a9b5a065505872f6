#include "connect/file_partition.h"

#include "plan/catalog.h"

namespace tenon::connect {
namespace {

class FileBlock final : public run::Block {
 public:
  FileBlock(const format::Reader& reader, const ColumnMap& map, format::Chunk chunk)
      : reader_(reader), map_(map), chunk_(std::move(chunk)) {}

  run::Decoded decode() override {
    format::Rows rows = decode_rows();
    map_.input.check_columns(reader_.name(), rows);
    run::Decoded decoded{.batch = {rows.batch.rows, std::vector<ColumnPtr>(map_.width)},
                         .lines = std::move(rows.lines),
                         .records = std::move(rows.records)};
    for (std::size_t i = 0; i < map_.slots.size(); ++i) {
      decoded.batch.columns[map_.slots[i]] = std::move(rows.batch.columns[i]);
    }
    if (map_.filename) decoded.batch.columns[*map_.filename] = repeated_text(reader_.name(), rows.batch.rows);
    for (format::BadRow& bad : rows.bad)
      decoded.bad.push_back({bad.line, std::move(bad.message), std::move(bad.text)});
    return decoded;
  }

 private:
  format::Rows decode_rows() {
    // Its memory goes back for the next read while it is still in cache, however long the block lives.
    const format::Chunk chunk = std::move(chunk_);
    try {
      return reader_.decode(chunk);
    } catch (const format::TypeTooNarrow& narrow) {
      throw plan::InferredTooNarrow({map_.source_name, narrow.column, narrow.wider}, narrow.what());
    }
  }

  const format::Reader& reader_;
  const ColumnMap& map_;
  format::Chunk chunk_;
};

}  // namespace

ColumnMap::ColumnMap(FileInput& from, const plan::Source& source, const run::Wanted& wanted)
    : input(from), source_name(source.name), width(source.columns.size()) {
  request.records = wanted.records;
  request.marks = wanted.resumption.has_value();
  for (std::size_t i = 0; i < width; ++i) {
    const plan::SourceColumn& column = source.columns[i];
    if (column.from == plan::SourceColumn::From::metadata && wanted.columns[i]) filename = i;
    if (column.from != plan::SourceColumn::From::record) continue;
    if (!column.inferred) request.settled.push_back(slots.size());
    request.columns.push_back(column.field);
    request.wanted.push_back(wanted.columns[i]);
    request.inferred = request.inferred || column.inferred;
    slots.push_back(i);
  }
}

FilePartition::FilePartition(format::Reader reader, std::shared_ptr<const ColumnMap> map,
                             const FileStart& start)
    : reader_(std::move(reader)), map_(std::move(map)), start_(start) {
  reader_.start(map_->request);
}

void FilePartition::read_header() const {
  const std::lock_guard lock(opening_);
  if (!is_open_) reader_.skip_to({});
  is_open_ = true;
}

bool FilePartition::skip_to(const format::Mark& mark) {
  read_header();
  return reader_.skip_to(mark);
}

run::Read FilePartition::read(std::size_t bytes) {
  read_header();
  format::Chunk chunk = reader_.next(bytes);
  if (chunk.empty()) return {.supply = run::Supply::ended};
  run::Read read{std::make_unique<FileBlock>(reader_, *map_, std::move(chunk))};
  if (!map_->request.marks) return read;
  FilePosition position = start_.position;
  position.mark = reader_.mark();
  read.position = position.text();
  return read;
}

std::string FilePartition::record_as_json(std::string_view text) const {
  read_header();
  return reader_.record_as_json(text);
}

}  // namespace tenon::connect
