#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "base/function_ref.h"
#include "data/column.h"
#include "format/read_options.h"

// Reading CSV and JSON Lines. A Reader cuts a stream into chunks of whole records, which is serial and cheap;
// any thread then decodes a chunk into columns.
namespace tenon::format {

/// The bytes of a file or a pipe, already decompressed. One thread at a time.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Writes at least one byte, or none at the end. A pipe gives what has arrived, and waits only if nothing
  /// has.
  virtual std::size_t read(std::span<char> out) = 0;

  /// Whether `read` would now wait for a writer. It never does for a stored file.
  virtual bool would_wait() { return false; }

  /// The same bytes again from the start, or null if they can't be had twice. It serves to look ahead for the
  /// date that settles what `03/04/2025` means. Any thread, at any time.
  virtual std::unique_ptr<ByteStream> reopen() const { return nullptr; }
};

/// What to make of the records.
struct Request {
  Schema columns;
  /// For each column. One that is not wanted is not decoded, and the file need not have it.
  std::vector<bool> wanted;
  /// Whether the types were inferred. If so, a value that does not fit throws TypeTooNarrow; if not, its row
  /// is bad.
  bool inferred = false;
  /// Whether to keep each row's text.
  bool records = false;
  /// The columns among inferred ones that have been given a type, and are read as if declared.
  std::vector<std::size_t> settled;
  /// Whether `mark` will be asked.
  bool marks = false;

  bool is_inferred(std::size_t column) const {
    return inferred && std::ranges::find(settled, column) == settled.end();
  }
};

struct BadRow {
  std::uint64_t line = 0;
  /// The column, the value and what is wrong with it; not the place.
  std::string message;
  std::string text;
};

struct StrayColumn {
  std::uint64_t line = 0;
  std::string name;
};

struct Rows {
  /// The good rows, with a slot for each column of the request.
  Batch batch;
  /// The line on which each of them starts, counting every line from 1.
  Buffer<std::uint64_t> lines;
  /// Their text, if it was requested.
  ColumnPtr records;
  /// In the order of their lines.
  std::vector<BadRow> bad;
  /// If the columns were inferred, a name that is none of theirs and that the header or a good row has.
  std::optional<StrayColumn> stray;
  /// The wanted columns that were inferred from other files, and that this one's header lacks. They are NULL.
  std::vector<std::string> absent;
};

/// A value does not fit an inferred column, or would be damaged by it. The message has the place, the column,
/// the value, and the declaration that would fix it.
class TypeTooNarrow : public Error {
 public:
  TypeTooNarrow(std::string column_name, Type wider_type, const std::string& message)
      : Error(message), column(std::move(column_name)), wider(std::move(wider_type)) {}

  std::string column;
  /// It differs from the type that failed, and widening again and again ends at STRING.
  Type wider;
};

/// Whole records as UTF-8, the last with its line end too.
struct Chunk {
  Buffer<char> text;
  std::uint64_t first_line = 0;
  std::uint64_t lines = 0;
  /// If so, it need not be checked as UTF-8.
  bool known_ascii = false;

  bool empty() const { return text.empty(); }
  std::string_view view() const { return {text.data(), text.size()}; }
};

/// How far a reader has come. The bytes are those of its records, as UTF-8.
struct Mark {
  std::uint64_t bytes = 0;
  /// Of the next record.
  std::uint64_t line = 0;
  /// Of those bytes and the header's names.
  std::uint64_t hash = 0;
};

/// Something in the first rows that is read as it stands, and may not be meant so.
struct Doubt {
  /// Empty if it is about no one column.
  std::string column;
  std::string message;
};

/// Reads one file or pipe. Making one reads nothing and allocates next to nothing; the first call that needs
/// the header reads it. Only `decode` and `record_as_json` may be called from several threads.
class Reader {
 public:
  /// `name` is the file as it stands in a place: `name:line`.
  Reader(std::string name, std::unique_ptr<ByteStream> bytes, ReadOptions options);
  Reader(Reader&& other) noexcept;
  Reader& operator=(Reader&& other) noexcept;
  ~Reader();

  const std::string& name() const;

  /// Throws a UsageError, which names the file, if a CSV header lacks one of the columns. It consumes
  /// nothing, so a pipe's reader can go on to `start`.
  void check_columns(const Schema& declared);

  /// The keys in the first rows of JSON Lines; none for CSV. It consumes nothing, but may wait for a pipe.
  std::vector<std::string> first_keys();

  /// Called before the first `next`. It reads nothing.
  void start(Request request);

  /// The next records, about `bytes` of them and at least one, or an empty chunk at the end. It waits only
  /// while it has no whole record. Throws an Error, with the place, for a declared column that the header
  /// lacks, a quote that is never closed, and a record past `limits::record_bytes`.
  Chunk next(std::size_t bytes);

  /// After the records that `next` has given.
  Mark mark() const;
  /// Before the first `next`: reads the header, and passes over the records before the mark. Returns whether
  /// they are the ones that it was made of.
  bool skip_to(const Mark& mark);

  /// Any thread, while others call `next` and `decode`. It may give no rows. Throws TypeTooNarrow; and an
  /// Error if an option is needed to read a column, as for `03/04/2025` in a file that does not settle the
  /// month.
  Rows decode(const Chunk& chunk) const;

  /// A record's text as valid JSON: an object with all its fields where that can be made, else a string. Any
  /// thread, once `next` or `skip_to` has returned.
  std::string record_as_json(std::string_view text) const;

 private:
  friend Schema infer_columns(std::span<Reader* const> readers, std::vector<Doubt>* doubts);
  friend Schema survey_columns(std::size_t files, FunctionRef<Reader(std::size_t file)> open,
                               std::uint64_t bytes);
  class State;
  std::unique_ptr<State> state_;
};

/// The columns that the first rows of these files show: all the files of an input, or the first few. It looks
/// at about `sample_bytes` in all, or at what has arrived in a pipe once it has a row. It consumes nothing,
/// so a pipe's reader can go on to `start`. A column with no values has the type of NULL. Throws an Error if
/// all the files are empty.
Schema infer_columns(std::span<Reader* const> readers, std::vector<Doubt>* doubts = nullptr);

/// The same from a longer look: at the first rows of every file, and at up to `bytes` in all of those that
/// have no header to name their columns. It opens one file at a time.
Schema survey_columns(std::size_t files, FunctionRef<Reader(std::size_t file)> open, std::uint64_t bytes);

inline constexpr std::size_t sample_bytes = std::size_t{1} << 20;

}  // namespace tenon::format
