#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "data/text.h"
#include "format/memory_stream.h"
#include "format/reader.h"

namespace tenon::format::testing {

struct Input {
  std::string bytes;
  /// Inferred if there are none.
  Schema columns;
  std::vector<std::pair<std::string, std::string>> options;
  InputFormat format = InputFormat::csv;
  std::size_t block_bytes = limits::block_bytes;
  std::size_t step = limits::block_bytes;
  bool is_pipe = false;
};

inline Reader reader_of(const Input& input) {
  ReadOptions options{.format = input.format};
  for (const auto& [name, value] : input.options)
    EXPECT_TRUE(set_read_option(options, name, {&value, 1})) << name;
  return {"t", std::make_unique<MemoryStream>(input.bytes, input.step, input.is_pipe), options};
}

inline std::string declaration_of(const Schema& columns) {
  std::string text;
  for (const Field& field : columns)
    text += (text.empty() ? "" : ", ") + field.name + ' ' + field.type.name();
  return text;
}

inline Schema infer(const Input& input) {
  Reader reader = reader_of(input);
  Reader* const only = &reader;
  Schema columns = infer_columns({&only, 1});
  // As a query does that has no other use for a column with no values.
  for (Field& column : columns) {
    if (column.type.kind() == Kind::null) column.type = Type::string();
  }
  return columns;
}

/// A line for each row, `2: 1|Tea|NULL`, or for a bad one, `3! message`.
inline std::string read_rows(Reader& reader, std::size_t block_bytes) {
  std::string text;
  for (Chunk chunk; !(chunk = reader.next(block_bytes)).empty();) {
    const Rows rows = reader.decode(chunk);
    std::vector<std::pair<std::uint64_t, std::string>> lines;
    for (std::size_t row = 0; row < rows.batch.rows; ++row) {
      std::string values;
      for (const ColumnPtr& column : rows.batch.columns) {
        if (column != nullptr) values += (values.empty() ? ": " : "|") + value_text(*column, row);
      }
      lines.emplace_back(rows.lines[row], values);
    }
    for (const BadRow& bad : rows.bad) lines.emplace_back(bad.line, "! " + bad.message);
    std::ranges::sort(lines);
    for (const auto& [line, rest] : lines) text += std::to_string(line) + rest + '\n';
  }
  return text;
}

inline std::string read_as(const Input& input, const Schema& columns) {
  Reader reader = reader_of(input);
  reader.start(
      {.columns = columns, .wanted = std::vector(columns.size(), true), .inferred = input.columns.empty()});
  return read_rows(reader, input.block_bytes);
}

/// The rows; before them the columns, if they were inferred. An Error gives its message alone.
inline std::string read(const Input& input) {
  try {
    if (!input.columns.empty()) return read_as(input, input.columns);
    const Schema columns = infer(input);
    return declaration_of(columns) + '\n' + read_as(input, columns);
  } catch (const Error& error) {
    return error.what();
  }
}

struct Example {
  std::string name;
  Input input;
  /// `*` stands for any text within a line.
  std::string expected;
};

inline bool matches(std::string_view text, std::string_view pattern) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return text == pattern;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  for (std::size_t at = star; at <= std::min(text.find('\n', star), text.size()); ++at) {
    if (matches(text.substr(at), pattern.substr(star + 1))) return true;
  }
  return false;
}

/// Each example must read the same in blocks and reads of any size.
inline void check(const std::vector<Example>& examples, InputFormat format = InputFormat::csv) {
  for (const Example& example : examples) {
    Input input = example.input;
    input.format = format;
    const std::string whole = read(input);
    EXPECT_TRUE(matches(whole, example.expected)) << example.name << " gave:\n" << whole;
    for (const std::size_t size : {1, 7, 64}) {
      input.block_bytes = input.step = size;
      EXPECT_EQ(read(input), whole) << example.name << ", in blocks of " << size;
    }
  }
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace tenon::format::testing
