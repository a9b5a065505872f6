#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "connect/file_input.h"
#include "connect/file_positions.h"

namespace tenon::connect {

/// Where the columns of a source come from.
struct ColumnMap {
  ColumnMap(FileInput& from, const plan::Source& source, const run::Wanted& wanted);

  FileInput& input;
  std::string source_name;
  std::size_t width;
  format::Request request;
  /// For each column of the request, its place in the source.
  std::vector<std::size_t> slots;
  std::optional<std::size_t> filename;
};

/// A file of text, or a pipe. On a pipe or a followed file, a read waits.
class FilePartition final : public run::Partition {
 public:
  FilePartition(format::Reader reader, std::shared_ptr<const ColumnMap> map, const FileStart& start = {});

  /// Before the first read. Returns whether the file has the rows that the mark was made of.
  bool skip_to(const format::Mark& mark);

  const std::string& name() const override { return reader_.name(); }
  std::uint64_t size_hint() const override { return start_.position.size; }
  run::Start start() const override { return start_.start(); }
  run::Read read(std::size_t bytes) override;
  std::string record_as_json(std::string_view text) const override;

 private:
  void read_header() const;

  /// A file that had ended before the checkpoint is opened only if one of its rows has to be shown.
  mutable format::Reader reader_;
  mutable std::mutex opening_;
  mutable bool is_open_ = false;
  std::shared_ptr<const ColumnMap> map_;
  FileStart start_;
};

}  // namespace tenon::connect
