#include "connect/file_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/names.h"
#include "connect/file_partition.h"
#include "connect/parquet_input.h"
#include "connect/threaded_partition.h"
#include "format/unicode.h"
#include "plan/catalog.h"

namespace tenon::connect {
namespace {

/// The files whose headers are looked at before the run. A fault in a later one stops the run at that file.
constexpr std::size_t sampled_files = 16;

/// How far to look for a column that the script names and the first rows lack. A slip of the pen waits for
/// it.
constexpr std::uint64_t further_bytes = std::uint64_t{32} << 20;
constexpr std::uint64_t all_bytes = ~std::uint64_t{0};

// JSON starts with an object, or a list of them; anything else is taken for CSV.
FileFormat format_of_content(Lookahead& bytes) {
  constexpr std::size_t most_bytes_seen = 4096;
  // Blanks, byte-order marks, and the zeros of UTF-16.
  constexpr std::string_view skipped(" \t\r\n[\xEF\xBB\xBF\xFE\xFF\0", 11);
  do {
    const std::size_t first = bytes.seen().find_first_not_of(skipped);
    if (first != std::string_view::npos)
      return bytes.seen()[first] == '{' ? FileFormat::jsonl : FileFormat::csv;
  } while (bytes.seen().size() < most_bytes_seen && bytes.look_further());
  return FileFormat::csv;
}

// A followed file goes by its inode, and a glob may name it twice, as through a link to the newest log.
std::vector<InputFile> one_name_for_each(std::vector<InputFile> files) {
  std::set<std::pair<dev_t, ino_t>> seen;
  std::vector<InputFile> kept;
  for (InputFile& file : files) {
    if (file.is_pipe() || seen.emplace(file.status.st_dev, file.status.st_ino).second)
      kept.push_back(std::move(file));
  }
  return kept;
}

}  // namespace

FileInput::FileInput(std::string folder, const plan::Options& options, bool follows, InputHooks hooks)
    : folder_(std::move(folder)),
      options_(options),
      follows_(options_.follow.value_or(follows)),
      hooks_(std::move(hooks)) {
  for (const std::string& pattern : options_.paths) {
    try {
      std::ranges::move(find_files(folder_, pattern), std::back_inserter(files_));
    } catch (const NoSuchFile& error) {
      if (!follows_) throw plan::OptionError("path", error.what());
      hooks_.warn(fmt::format("{} Waiting for one.", error.what()));
    } catch (const UsageError& error) {
      throw plan::OptionError("path", error.what());
    }
  }
  if (is_parquet() && options_.follow.value_or(false))
    throw plan::OptionError("follow", "a Parquet file does not grow, so it can't be followed");
  if (is_parquet() && files_.empty()) throw plan::OptionError("path", "Parquet files are not waited for");
  follows_ =
      follows_ && !is_parquet() && (files_.empty() || !std::ranges::all_of(files_, &InputFile::is_pipe));
  if (follows_) files_ = one_name_for_each(std::move(files_));
  if (is_parquet() && !options_.rest.empty()) {
    const std::string& name = options_.rest.front().name;
    throw plan::OptionError(name, fmt::format("Parquet has its types in it, so it takes no {}", name));
  }
}

bool FileInput::is_parquet() const {
  const std::string& name = files_.empty() ? options_.paths.front() : files_.front().name;
  return (options_.format ? options_.format : format_of_path(name)) == FileFormat::parquet;
}

bool FileInput::has_pipe() const { return std::ranges::any_of(files_, &InputFile::is_pipe); }

format::Reader FileInput::reader_of(const std::string& name,
                                    std::unique_ptr<format::ByteStream> stored) const {
  std::optional<FileFormat> file_format = options_.format ? options_.format : format_of_path(name);
  auto bytes = decompressed(name, counting(std::move(stored), *hooks_.bytes_read));
  if (!file_format) {
    auto lookahead = std::make_unique<Lookahead>(std::move(bytes));
    file_format = format_of_content(*lookahead);
    bytes = std::move(lookahead);
  }
  // The name is also the value of `filename`, and a string is always valid UTF-8.
  return {format::repaired_utf8(name), std::move(bytes), options_.for_reader(*file_format)};
}

format::Reader FileInput::open_stored(const InputFile& file) const {
  return reader_of(file.name, follows_ ? stream_whole_lines(std::make_shared<GrowingFile>(file))
                                       : stream_stored_file(file));
}

format::Reader& FileInput::pipe_reader(std::size_t file) {
  if (pipes_taken_) {
    throw UsageError(
        fmt::format("{} is a pipe, which only one stream can read; use that stream twice instead",
                    quoted_path(files_[file].name)));
  }
  if (!pipes_.contains(file)) {
    const auto inflow = std::make_shared<Inflow>();
    pipes_.emplace(file, OpenPipe{reader_of(files_[file].name, stream_pipe(files_[file], inflow)), inflow});
  }
  return pipes_.at(file).reader;
}

Schema FileInput::describe(const Schema& declared) {
  if (is_parquet()) return describe_parquet(files_, declared);
  if (declared.empty() && inferred_) return *inferred_;
  if (declared.empty() && files_.empty())
    throw UsageError("there is no file yet to infer the columns from, so declare them");
  std::deque<format::Reader> stored;
  std::vector<format::Reader*> readers;
  for (std::size_t i = 0; i < files_.size() && readers.size() < sampled_files; ++i) {
    if (files_[i].is_pipe()) {
      readers.push_back(&pipe_reader(i));
    } else if (files_[i].status.st_size > 0 || i == 0) {
      readers.push_back(&stored.emplace_back(open_stored(files_[i])));
    }
  }
  if (declared.empty()) return *(inferred_ = format::infer_columns(readers, &doubts_));
  for (format::Reader* reader : readers) reader->check_columns(declared);
  if (!stored.empty()) warn_of_near_misses(stored.front(), declared);
  return declared;
}

// JSON may lack any key, so a slip in a declared name would only show as a column of NULLs.
void FileInput::warn_of_near_misses(format::Reader& reader, const Schema& declared) const {
  std::vector<std::string> keys = reader.first_keys();
  Schema unseen = declared;
  for (const std::string& key : keys)
    std::erase_if(unseen, [&](const Field& column) { return same_name(column.name, key); });
  std::erase_if(keys, [&](const std::string& key) { return find_field(declared, key).has_value(); });
  for (const Field& column : unseen) {
    if (const std::string hint = did_you_mean(column.name, keys); !hint.empty()) {
      hooks_.warn(fmt::format("the first rows of {} have no key \"{}\".{}", reader.name(),
                              printable(column.name), hint));
    }
  }
}

void FileInput::survey(std::uint64_t bytes) {
  surveyed_bytes_ = bytes;
  inferred_ =
      format::survey_columns(files_.size(), [&](std::size_t i) { return open_stored(files_[i]); }, bytes);
}

bool FileInput::look_further() {
  if (!inferred_ || has_pipe() || surveyed_bytes_ >= further_bytes) return false;
  const Schema before = *inferred_;
  try {
    survey(further_bytes);
  } catch (const Error&) {
    // The script's own fault is the one to tell of first.
    return false;
  }
  return inferred_ != before;
}

void FileInput::infer_from_all_rows(bool even_unasked) {
  if (has_stray_.exchange(false) || (even_unasked && !is_endless() && !is_parquet())) survey(all_bytes);
}

void FileInput::check_columns(const std::string& file, const format::Rows& rows) {
  if (!rows.absent.empty() && !has_told_absent_.exchange(true)) {
    hooks_.warn(fmt::format("{} lacks the column \"{}\" of the input's other files, so it is NULL there",
                            file, printable(rows.absent.front())));
  }
  if (!rows.stray || !expects_all_columns_ || has_stray_.exchange(true)) return;
  const std::string message = fmt::format(
      "{}:{}: the column \"{}\" is not among those inferred from the first rows, so * leaves it out. To "
      "read it, declare the columns: CREATE STREAM name (...) WITH (...)",
      file, rows.stray->line, printable(rows.stray->name));
  if (surveyed_bytes_ != all_bytes && hooks_.can_run_again()) throw MoreColumns(message);
  hooks_.warn(message);
}

std::unique_ptr<run::Partition> FileInput::open_pipe(std::size_t file,
                                                     const std::shared_ptr<const ColumnMap>& map) {
  const std::string name = pipe_reader(file).name();
  const auto pipe = std::make_shared<OpenPipe>(std::move(pipes_.extract(file).mapped()));
  return read_on_own_thread({name}, pipe->inflow, [pipe, map] {
    return std::make_unique<FilePartition>(std::move(pipe->reader), map);
  });
}

std::unique_ptr<run::Partition> FileInput::open_followed(const Follower::Followed& followed,
                                                         const FileStart& start,
                                                         const std::shared_ptr<const ColumnMap>& map) const {
  const InputFile& file = followed.file->found;
  Unopened known{format::repaired_utf8(file.name), start.start()};
  if (start.position.mark.bytes > 0) {
    // Rows that are held may be shown before its own thread has come to the header.
    const auto stored = std::make_shared<FilePartition>(open_stored(file), map);
    known.describe = [stored](std::string_view text) { return stored->record_as_json(text); };
  }
  const auto bytes = std::make_shared<std::unique_ptr<format::ByteStream>>(
      stream_growing_file(followed.file, followed.inflow));
  return read_on_own_thread(std::move(known), followed.inflow, [this, name = file.name, start, bytes, map] {
    auto partition = std::make_unique<FilePartition>(reader_of(name, std::move(*bytes)), map, start);
    if (start.position.mark.bytes > 0 && !partition->skip_to(start.position.mark))
      refuse_changed(name, "has changed");
    return partition;
  });
}

std::unique_ptr<run::Partition> FileInput::open_plain(const InputFile& file, FileStart start,
                                                      const run::Wanted& wanted,
                                                      const std::shared_ptr<const ColumnMap>& map) const {
  auto partition = std::make_unique<FilePartition>(open_stored(file), map, start);
  if (!start.bookmark) return partition;
  const run::Bookmark& bookmark = wanted.resumption.value().bookmarks[*start.bookmark];
  const bool rereads = wanted.resumption->rereads;
  const bool is_trusted = (bookmark.has_ended || rereads) && FilePosition::of(bookmark).is_untouched(file);
  const format::Mark furthest = FilePosition::furthest_of(bookmark);
  if (!is_trusted && furthest.bytes > 0 &&
      !(partition->skip_to(start.position.mark) && partition->leads_to(furthest)))
    refuse_changed(file.name, "has changed");
  if (!rereads) return partition;
  start.position.mark = {};
  return std::make_unique<FilePartition>(open_stored(file), map, start);
}

std::vector<FileStart> FileInput::find_starts(const run::Wanted& wanted,
                                              const std::shared_ptr<const ColumnMap>& map) const {
  const run::Resumption resumption = wanted.resumption.value_or(run::Resumption{});
  if (!follows_) return find_stored(files_, resumption);
  const auto begins_with = [&](const InputFile& file, const format::Mark& mark) {
    return mark.bytes == 0 || FilePartition(open_stored(file), map).skip_to(mark);
  };
  std::vector<FileStart> starts = find_followed(files_, resumption, begins_with, hooks_.warn);
  for (FileStart& start : starts)
    start.position.mark = resumption.rereads ? format::Mark{} : start.position.mark;
  return starts;
}

run::OpenSource FileInput::open(const plan::Source& source, const run::Wanted& wanted) {
  const auto map = std::make_shared<const ColumnMap>(*this, source, wanted);
  for (const format::Doubt& doubt : doubts_) {
    const std::optional<std::size_t> column = find_field(map->request.columns, doubt.column);
    const bool matters =
        doubt.column.empty() || (column && map->request.wanted[*column] && map->request.is_inferred(*column));
    if (matters) hooks_.warn(doubt.message);
  }
  const auto follower = follows_ ? std::make_shared<Follower>(Follower::Settings{
                                       folder_, options_.paths, hooks_.is_off_limits, hooks_.warn})
                                 : nullptr;
  const std::vector<FileStart> starts = find_starts(wanted, map);
  run::OpenSource opened;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    const InputFile& file = files_[i];
    opened.partitions.push_back(is_parquet()
                                    ? open_parquet(file, starts[i], source, wanted, *hooks_.bytes_read)
                                : file.is_pipe() ? open_pipe(i, map)
                                : follower       ? open_followed(follower->follow(file), starts[i], map)
                                                 : open_plain(file, starts[i], wanted, map));
  }
  pipes_taken_ = true;
  has_stray_ = false;
  if (!follower) return opened;
  follower->start();
  opened.newcomers = [this, follower, map] {
    run::Partitions partitions;
    for (const Follower::Followed& followed : follower->take_new())
      partitions.push_back(open_followed(followed, {FilePosition::start_of(followed.file->found)}, map));
    return partitions;
  };
  return opened;
}

}  // namespace tenon::connect
