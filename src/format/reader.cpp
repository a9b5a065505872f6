#include "format/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/hash.h"
#include "base/limits.h"
#include "base/names.h"
#include "data/text_print.h"
#include "format/conventions.h"
#include "format/cutter.h"
#include "format/inference.h"
#include "format/records.h"
#include "format/rows_builder.h"
#include "format/unicode.h"

namespace tenon::format {

namespace {

/// A line of JSON may be as short as `{}`, and still takes a NULL in every column.
std::uint64_t most_lines_for(const Request& request) {
  constexpr std::size_t most_values = std::size_t{1} << 22;
  std::size_t values = 1;
  for (std::size_t i = 0; i < request.columns.size(); ++i)
    values += request.wanted[i] ? least_values(request.columns[i].type) : 0;
  return std::max<std::size_t>(most_values / values, 1);
}

}  // namespace

class Reader::State {
 public:
  State(std::string file, std::unique_ptr<ByteStream> bytes, ReadOptions read_options)
      : options(std::move(read_options)), cutter(TextStream(std::move(file), std::move(bytes), options)) {}

  const std::string& name() const { return cutter.stream().name(); }

  void open(const Schema& declared) {
    if (records != nullptr) return;
    records =
        options.format == InputFormat::csv ? open_csv(cutter, options, declared) : open_json_lines(options);
  }

  /// Apart from `open`, since on a pipe it waits for the first row.
  void find_conventions() {
    if (!conventions) conventions.emplace(cutter, *records, options);
  }

  void bind() {
    if (is_bound) return;
    // Inferred names came from reading the file with no help, and so must be found again.
    open(request.inferred ? Schema{} : request.columns);
    records->bind(request);
    find_conventions();
    most_lines = most_lines_for(request);
    is_bound = true;
    if (!request.marks) return;
    hash.emplace();
    for (const std::string& column : records->header()) hash->add(column + '\n');
  }

  void note_given(std::string_view text) {
    if (hash) hash->add(text);
    given_bytes += text.size();
  }

  Rows decode(const Chunk& chunk, const Request& wanted) const {
    RowsBuilder rows(name(), wanted, options, *conventions, chunk);
    records->decode(chunk, rows);
    return rows.finish();
  }

  /// Adds the first rows to the shape of the input's records. Throws an Error if none of them is good.
  /// It then consumes about `further_bytes` of records that may each have columns of their own.
  void sample(std::size_t bytes, Shape& shape, std::uint64_t further_bytes = 0) {
    open({});
    find_conventions();
    for (const std::string& column : records->header()) shape.field(column);
    const bool has_one_style = !records->may_have_decimal_commas();
    const NumberStyle one_style = has_one_style ? conventions->number_style("") : NumberStyle{};
    std::unordered_map<const char*, NumberStyle> styles;
    bool has_rows = false;
    const auto add = [&](std::string_view column, Cell cell) {
      has_rows = true;
      note_empty_rows(column, cell);
      if (!has_one_style && !styles.contains(column.data()))
        styles[column.data()] = conventions->number_style(column);
      shape.field(column).add(cell, has_one_style ? one_style : styles[column.data()], options);
      if (shape.field_count() > limits::columns) {
        throw Error(fmt::format("{} passes the limit of {} columns: declare those that are needed", name(),
                                limits::columns));
      }
    };
    Chunk chunk;
    do {
      chunk = cutter.peek(bytes, records->dialect());
      records->visit(chunk, add);
    } while (!has_rows && cutter.bytes_ahead() < bytes && cutter.read_more());
    for (std::uint64_t seen = 0; seen < further_bytes && records->header().empty();) {
      const Chunk further = cutter.next(bytes, records->dialect());
      if (further.empty()) break;
      records->visit(further, add);
      seen += further.text.size();
    }
    if (shape.field_count() > 0 || chunk.empty()) return;
    const Rows rows = decode(chunk, {});
    if (!rows.bad.empty())
      throw Error(fmt::format("{}:{}: {}", name(), rows.bad[0].line, rows.bad[0].message));
  }

  void note_empty_rows(std::string_view column, Cell cell) {
    const auto& header = records->header();
    if (header.size() < 2 || options.skip_blank_rows) return;
    if (column.data() == header.front().data()) empty_fields = 0;
    has_empty_row |= cell.form == Form::null && ++empty_fields == header.size();
  }

  std::size_t empty_fields = 0;
  bool has_empty_row = false;
  ReadOptions options;
  Cutter cutter;
  std::unique_ptr<Records> records;
  std::optional<Conventions> conventions;
  Request request;
  bool is_bound = false;
  std::uint64_t most_lines = 0;
  std::uint64_t given_bytes = 0;
  std::optional<RunningHash> hash;
};

Reader::Reader(std::string name, std::unique_ptr<ByteStream> bytes, ReadOptions options)
    : state_(std::make_unique<State>(std::move(name), std::move(bytes), std::move(options))) {}

Reader::Reader(Reader&& other) noexcept = default;
Reader& Reader::operator=(Reader&& other) noexcept = default;
Reader::~Reader() = default;

const std::string& Reader::name() const { return state_->name(); }

void Reader::check_columns(const Schema& declared) {
  state_->open(declared);
  state_->records->bind({.columns = declared, .wanted = std::vector<bool>(declared.size(), true)});
  state_->is_bound = false;
}

std::vector<std::string> Reader::first_keys() {
  constexpr std::size_t bytes = std::size_t{16} << 10;
  if (state_->options.format == InputFormat::csv) return {};
  state_->open({});
  std::vector<std::string> keys;
  state_->records->visit(state_->cutter.peek(bytes, state_->records->dialect()),
                         [&](std::string_view key, Cell) {
                           if (keys.size() < limits::columns && std::ranges::find(keys, key) == keys.end())
                             keys.emplace_back(key);
                         });
  return keys;
}

void Reader::start(Request request) {
  state_->request = std::move(request);
  state_->is_bound = false;
}

Chunk Reader::next(std::size_t bytes) {
  state_->bind();
  Chunk chunk = state_->cutter.next(bytes, state_->records->dialect(), state_->most_lines);
  state_->note_given(chunk.view());
  return chunk;
}

Mark Reader::mark() const {
  return {state_->given_bytes, state_->cutter.line(), state_->hash ? state_->hash->value() : 0};
}

bool Reader::skip_to(const Mark& mark) {
  state_->bind();
  if (mark.bytes == 0) return true;
  state_->cutter.skip_bytes(mark.bytes, mark.line,
                            [this](std::string_view text) { state_->note_given(text); });
  return state_->given_bytes == mark.bytes && state_->hash.value().value() == mark.hash;
}

bool Reader::leads_to(const Mark& mark) {
  Cutter& cutter = state_->cutter;
  if (mark.bytes <= state_->given_bytes) return true;
  const std::uint64_t bytes = mark.bytes - state_->given_bytes;
  while (cutter.bytes_ahead() < bytes && cutter.read_more()) {
  }
  RunningHash hash = state_->hash.value();
  hash.add(cutter.text_ahead().substr(0, bytes));
  return hash.value() == mark.hash;
}

Rows Reader::decode(const Chunk& chunk) const { return state_->decode(chunk, state_->request); }

std::string Reader::record_as_json(std::string_view text) const {
  const std::string repaired = repaired_utf8(text);
  Buffer<char> json;
  if (!state_->records->append_object(repaired, json)) append_json_string(repaired, json);
  return {json.begin(), json.end()};
}

Schema infer_columns(std::span<Reader* const> readers, std::vector<Doubt>* doubts) {
  Shape shape;
  for (Reader* reader : readers) reader->state_->sample(sample_bytes / readers.size(), shape);
  if (shape.field_count() == 0) {
    throw Error(fmt::format("{} is empty, so its columns can't be inferred: declare them",
                            readers.empty() ? "the input" : readers[0]->name()));
  }
  if (doubts != nullptr) {
    const std::string name = printable(readers[0]->name(), 4096);
    for (const auto& [column, word] : shape.odd_words()) {
      doubts->push_back(
          {column, fmt::format("{}: column \"{}\" is read as text, because it has \"{}\" among its numbers. "
                               "If that stands for no value, name it in the option nulls. If its row is "
                               "no data, declare the column's type, and pass --on-error skip",
                               name, printable(column), printable(word))});
    }
    if (readers[0]->state_->has_empty_row) {
      doubts->push_back(
          {"", name + " has rows of empty fields, which are read as rows of NULLs. To leave them out, "
                      "set skip_blank_rows = true"});
    }
  }
  return shape.columns(readers[0]->state_->options);
}

Schema survey_columns(std::size_t files, FunctionRef<Reader(std::size_t file)> open, std::uint64_t bytes) {
  constexpr std::size_t least_sample_bytes = 4096;
  Shape shape;
  ReadOptions options;
  for (std::size_t file = 0; file < files; ++file) {
    const Reader reader = open(file);
    reader.state_->sample(std::max(sample_bytes / files, least_sample_bytes), shape, bytes / files);
    options = reader.state_->options;
  }
  return shape.columns(options);
}

}  // namespace tenon::format
