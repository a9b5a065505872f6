// The targets `csv` and `json`. An input is a file. If it starts with `?`, its first line is not part of the
// file, and has options and declared columns: `?separator=;&id:BIGINT&tags:ARRAY<BIGINT>`.

#include <algorithm>
#include <optional>

#include "base/utf8.h"
#include "fuzz/tables.h"
#include "fuzz/targets.h"

namespace tenon::fuzz {
namespace {

/// Returns the declared columns.
Schema apply_settings(std::string_view settings, format::ReadOptions& options) {
  Schema declared;
  while (!settings.empty()) {
    std::string_view rest = take_until(settings, "&");
    if (rest.find('=') != std::string_view::npos) {
      const std::string_view name = take_until(rest, "=");
      const std::string value(rest);
      format::set_read_option(options, name, {&value, 1});
      continue;
    }
    const std::string name = replace_invalid_utf8(take_until(rest, ":"));
    const auto type = std::ranges::find(sample_types(), rest, &Type::name);
    if (type != sample_types().end() && !find_field(declared, name)) declared.push_back({name, *type});
  }
  return declared;
}

Schema inferred_columns(const TableFile& file) {
  format::Reader reader = file.open();
  format::Reader* const only = &reader;
  std::vector<format::Doubt> doubts;
  Schema columns = format::infer_columns({&only, 1}, &doubts);
  for (Field& column : columns) {
    if (column.type.kind() == Kind::null) column.type = Type::string();
  }
  return columns;
}

/// Widens inferred columns as a job does. Nothing if the file is refused.
std::optional<Table> read_widening(const TableFile& file, Schema& columns, bool inferred) {
  constexpr std::size_t most_for_a_column = 1000;
  for (std::size_t attempt = 0; attempt <= most_for_a_column * columns.size(); ++attempt) {
    try {
      return read_table(file, columns, inferred);
    } catch (const format::TypeTooNarrow& narrow) {
      Type& type = columns.at(find_field(columns, narrow.column).value()).type;
      require(inferred && type != narrow.wider, "a type that is too narrow has a wider one", narrow.what());
      type = narrow.wider;
    } catch (const Error&) {
      return std::nullopt;
    }
  }
  throw std::logic_error("widening does not end");
}

std::string outcome_text(const std::optional<Table>& table) {
  return table ? table->places + rows_text(table->rows) : "refused";
}

void check_file(std::string_view input, format::InputFormat format) try {
  TableFile file{.bytes = input, .options = {.format = format}};
  Schema columns;
  if (input.starts_with('?')) columns = apply_settings(take_until(file.bytes, "\n").substr(1), file.options);
  const bool inferred = columns.empty();
  if (inferred) columns = inferred_columns(file);
  const std::optional<Table> whole = read_widening(file, columns, inferred);
  if (whole) check_round_trips(whole->rows);

  file.step = 1 + (input.size() / 8) + (input.size() % 3);
  require_same(outcome_text(whole), outcome_text(read_widening(file, columns, inferred)),
               "the size of blocks changes nothing");

  // A pipe's types come from its first row alone, so the later ones make them wider.
  file.is_pipe = true;
  if (inferred) columns = inferred_columns(file);
  read_widening(file, columns, inferred);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is an answer.
}

}  // namespace

void csv_target(std::string_view input) { check_file(input, format::InputFormat::csv); }
void json_target(std::string_view input) { check_file(input, format::InputFormat::jsonl); }

}  // namespace tenon::fuzz
