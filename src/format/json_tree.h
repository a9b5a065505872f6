#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/cell.h"

namespace tenon::format {

/// A JSON value taken wholly apart. It is for what is read once, such as a schema, and not for rows.
struct JsonTree {
  /// Nothing if the text is not valid JSON.
  static std::optional<JsonTree> parse(std::string_view text);

  bool is_null() const { return form == Form::null; }
  bool is_string() const { return form == Form::string; }
  bool is_array() const { return form == Form::nested && text == "["; }
  bool is_object() const { return form == Form::nested && text == "{"; }

  /// An object's member. It is NULL if there is none.
  const JsonTree& operator[](std::string_view name) const;
  /// Of a number, or of a string that spells one.
  std::optional<std::int32_t> integer() const;

  Form form = Form::null;
  /// A string without its escapes, a literal as it is written, or the bracket that opens a nested value.
  std::string text;
  /// If it is a member of an object.
  std::string key;
  std::vector<JsonTree> items;
};

}  // namespace tenon::format
