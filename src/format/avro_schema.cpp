#include "format/avro_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/names.h"
#include "data/text_print.h"
#include "format/json_tree.h"

namespace tenon::format {
namespace {

using Is = AvroType::Is;
using Of = Meaning::Of;

/// In the order of `Is`.
constexpr auto type_names =
    std::to_array<std::string_view>({"null", "boolean", "int", "long", "float", "double", "bytes", "string",
                                     "record", "enum", "array", "map"});

std::optional<Is> kind_named(std::string_view name) {
  if (name == "fixed") return Is::fixed;
  if (name == "error") return Is::record;
  const auto* found = std::ranges::find(type_names, name);
  if (found == type_names.end()) return std::nullopt;
  return static_cast<Is>(found - type_names.begin());
}

const JsonTree& member(const JsonTree& json, std::string_view name) {
  if (json[name].is_null()) throw Error(fmt::format("a type or a field lacks its \"{}\"", name));
  return json[name];
}

void add_name(const std::string& name, AvroType& type) {
  Buffer<char> quoted;
  append_json_string(name, quoted);
  type.names.push_back(name);
  type.quoted_names.emplace_back(quoted.begin(), quoted.end());
}

bool suits(Meaning meaning, const AvroType& type) {
  switch (meaning.of) {
    case Of::decimal: return (type.is == Is::bytes || type.is == Is::fixed) && type.scale >= 0;
    case Of::scaled_decimal:
      return type.is == Is::record && type.children.size() == 2 && type.children[0]->is == Is::int_ &&
             type.children[1]->is == Is::bytes;
    case Of::uuid: return type.is == Is::fixed && type.size == 16;
    case Of::duration: return type.is == Is::fixed && type.size == 12;
    case Of::instant_text: return type.is == Is::string;
    default: return type.is == Is::int_ || type.is == Is::long_;
  }
}

void read_meaning(const JsonTree& json, AvroType& type) {
  type.precision = json["precision"].integer().value_or(0);
  type.scale = json["scale"].integer().value_or(0);
  const Meaning meaning =
      meaning_of(json[json["logicalType"].is_null() ? "connect.name" : "logicalType"].text);
  if (suits(meaning, type)) type.meaning = meaning;
}

class SqlTyper {
 public:
  Type type_of(const AvroType& type) {
    // Named types can make a short schema stand for a vast one.
    if (++count_ > 10 * limits::columns)
      throw Error("the Avro schema has too many fields: declare the columns");
    if (type.meaning.of != Of::itself) return meant_type(type);
    switch (type.is) {
      case Is::null: return {};
      case Is::boolean: return Type::boolean();
      case Is::int_: return Type::integer(32);
      case Is::long_: return Type::integer();
      case Is::float_:
      case Is::double_: return Type::real();
      case Is::record:
      case Is::array:
      case Is::map: return nested_type(type);
      case Is::union_: {
        std::vector<const AvroType*> branches = type.children;
        std::erase_if(branches, [](const AvroType* branch) { return branch->is == Is::null; });
        return branches.size() == 1 ? type_of(*branches[0]) : Type::string();
      }
      default: return Type::string();
    }
  }

 private:
  static Type meant_type(const AvroType& type) {
    if (type.meaning.is_count()) return type_of_count(type.meaning);
    if (type.meaning.of == Of::instant_text) return Type::timestamptz();
    if (type.meaning.of == Of::duration) {
      return Type::row({{"months", Type::integer()}, {"days", Type::integer()}, {"millis", Type::integer()}});
    }
    if (type.meaning.of != Of::decimal || type.scale > Type::max_decimal_digits) return Type::string();
    // Kafka Connect says 64 digits where it does not know.
    const bool fits = type.precision >= std::max(type.scale, 1) && type.precision <= Type::max_decimal_digits;
    return Type::decimal(fits ? type.precision : Type::max_decimal_digits, type.scale);
  }

  Type nested_type(const AvroType& type) {
    if (type.children.empty() || std::ranges::find(open_, &type) != open_.end() ||
        open_.size() >= limits::value_nesting / 2) {
      return Type::string();
    }
    open_.push_back(&type);
    Schema fields;
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      const Type child = type_of(*type.children[i]);
      fields.push_back(
          {type.is == Is::record ? type.names[i] : "", child.kind() == Kind::null ? Type::string() : child});
    }
    open_.pop_back();
    if (type.is == Is::record) return Type::row(std::move(fields));
    return type.is == Is::array ? Type::array(fields[0].type) : Type::map(Type::string(), fields[0].type);
  }

  std::vector<const AvroType*> open_;
  std::size_t count_ = 0;
};

}  // namespace

AvroSchema::AvroSchema(std::span<const std::string> texts) {
  for (const std::string& text : texts) {
    const std::optional<JsonTree> json = JsonTree::parse(text);
    if (!json) throw Error(fmt::format("it is not JSON of at most {} levels", limits::value_nesting));
    root_ = parse(*json, "");
  }
}

const AvroType* AvroSchema::find(const std::string& name, const std::string& space) {
  if (const auto is = kind_named(name); is && *is <= Is::string)
    return &types_.emplace_back(AvroType{.is = *is});
  auto found = named_.find(space + '.' + name);
  if (found == named_.end()) found = named_.find(name);
  if (found == named_.end()) throw Error(fmt::format("it names no known type in \"{}\"", printable(name)));
  return found->second;
}

const AvroType* AvroSchema::parse(const JsonTree& json, const std::string& space) {
  if (json.is_string()) return find(json.text, space);
  if (json.is_array()) {
    AvroType& type = types_.emplace_back(AvroType{.is = Is::union_});
    for (const JsonTree& branch : json.items) type.children.push_back(parse(branch, space));
    return &type;
  }
  const JsonTree& name = member(json, "type");
  const std::optional<Is> is = kind_named(name.text);
  if (!is) return parse(name, space);
  AvroType& type = types_.emplace_back(AvroType{.is = *is});
  if (is == Is::array) type.children.push_back(parse(member(json, "items"), space));
  if (is == Is::map) type.children.push_back(parse(member(json, "values"), space));
  if (is == Is::record || is == Is::enum_ || is == Is::fixed) parse_named(json, space, type);
  read_meaning(json, type);
  return &type;
}

void AvroSchema::parse_named(const JsonTree& json, std::string space, AvroType& type) {
  const std::string& name = member(json, "name").text;
  const std::size_t dot = name.rfind('.');
  if (json["namespace"].is_string()) space = json["namespace"].text;
  if (dot != std::string::npos) space = name.substr(0, dot);
  named_[dot != std::string::npos || space.empty() ? name : space + '.' + name] = &type;
  if (type.is == Is::fixed) {
    const std::int32_t size = member(json, "size").integer().value_or(-1);
    if (size < 0) throw Error(fmt::format("the size of \"{}\" is no count of bytes", printable(name)));
    type.size = static_cast<std::size_t>(size);
  } else if (type.is == Is::enum_) {
    for (const JsonTree& symbol : member(json, "symbols").items) add_name(symbol.text, type);
  } else {
    for (const JsonTree& field : member(json, "fields").items) {
      add_name(member(field, "name").text, type);
      type.children.push_back(parse(member(field, "type"), space));
    }
  }
}

Type sql_type(const AvroType& type) { return SqlTyper().type_of(type); }

}  // namespace tenon::format
