#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "format/cell.h"
#include "format/cutter.h"
#include "format/reader.h"

namespace tenon::format {

class RowsBuilder;

/// What differs between the formats: how one file's records come apart into cells. Any thread may call what
/// is const.
class Records {
 public:
  virtual ~Records() = default;

  virtual const Dialect& dialect() const = 0;

  /// The names in the header, if the format has one.
  virtual std::span<const std::string> header() const { return {}; }

  /// Whether the first rows leave it open that numbers have decimal commas.
  virtual bool may_have_decimal_commas() const { return false; }

  /// Finds the wanted columns, for `decode`. Throws a UsageError if the file can't have one.
  virtual void bind(const Request& /*request*/) {}

  virtual void decode(const Chunk& chunk, RowsBuilder& rows) const = 0;

  /// Visits every cell of the good records, with its column's name as the file has it.
  virtual void visit(const Chunk& chunk,
                     FunctionRef<void(std::string_view name, Cell cell)> visitor) const = 0;

  /// Appends a record as a JSON object, if it makes one. The text is UTF-8.
  virtual bool append_object(std::string_view text, Buffer<char>& out) const = 0;
};

/// Finds out how the file is laid out, and passes over all that stands above its rows. The names, if there
/// are any, are those that the header should have.
std::unique_ptr<Records> open_csv(Cutter& cutter, const ReadOptions& options, const Schema& declared);

std::unique_ptr<Records> open_json_lines(const ReadOptions& options);

}  // namespace tenon::format
