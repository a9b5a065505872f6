#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/type.h"
#include "format/logical_types.h"

namespace tenon::format {

struct JsonTree;

/// One type of an Avro schema. It may hold itself.
struct AvroType {
  enum class Is : std::uint8_t {
    null,
    boolean,
    int_,
    long_,
    float_,
    double_,
    bytes,
    string,
    record,
    enum_,
    array,
    map,
    union_,
    fixed,
  };

  Is is = Is::null;
  /// Only one that suits the type.
  Meaning meaning;
  /// The bytes of a fixed.
  std::size_t size = 0;
  std::int32_t precision = 0;
  std::int32_t scale = 0;
  /// A record's fields, a union's branches, or the one type of an array's or a map's values.
  std::vector<const AvroType*> children;
  /// A record's fields or an enum's symbols, and the same as JSON strings.
  std::vector<std::string> names;
  std::vector<std::string> quoted_names;
};

class AvroSchema {
 public:
  /// The last text is the schema. Those before it define types that later ones name. Throws an Error that
  /// says what is wrong.
  explicit AvroSchema(std::span<const std::string> texts);
  AvroSchema(const AvroSchema&) = delete;
  AvroSchema& operator=(const AvroSchema&) = delete;

  const AvroType& root() const { return *root_; }

 private:
  const AvroType* parse(const JsonTree& json, const std::string& space);
  const AvroType* find(const std::string& name, const std::string& space);
  void parse_named(const JsonTree& json, std::string space, AvroType& type);

  std::deque<AvroType> types_;
  /// By full names.
  std::map<std::string, const AvroType*> named_;
  const AvroType* root_ = nullptr;
};

/// The type that holds all its values. What SQL has no type for is a STRING: bytes in Base64; and as JSON, a
/// union of several types and a record within itself.
Type sql_type(const AvroType& type);

}  // namespace tenon::format
