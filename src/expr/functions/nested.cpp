#include <fmt/core.h>

#include "base/limits.h"
#include "base/names.h"
#include "data/compare.h"
#include "data/gather.h"
#include "expr/convert.h"
#include "expr/function.h"

namespace tenon::expr {
namespace {

constexpr std::size_t missing = ~std::size_t{0};

std::size_t depth_of(const Type& type) {
  std::size_t depth = 0;
  for (const Field& child : type.children()) depth = std::max(depth, depth_of(child.type) + 1);
  return depth;
}

Type within_limit(Type type) {
  if (depth_of(type) > limits::value_nesting) {
    throw TypeError(fmt::format("A value may be nested at most {} levels deep.", limits::value_nesting));
  }
  return type;
}

// A new column that shares its children with finished ones, which nothing will change.
std::shared_ptr<Column> shared_child(const ColumnPtr& column) {
  return std::const_pointer_cast<Column>(column);
}

void make_array(Row& row) {
  Column& elements = *row.result().children[0];
  for (std::size_t i = 0; i < row.argument_count(); ++i) elements.append_rows(row.column(i), row.at(i), 1);
  row.result().finish_nested();
}

ExprPtr bind_array(Request& request) {
  const Type type = within_limit(Type::array(unify(request.arguments, "The elements of an array")));
  return request.finish(type, row_routine(make_array, Fails::never, OnNull::call));
}

// The fields are every `stride`th argument.
ExprPtr finish_row(Request& request, std::vector<Field> fields, std::size_t stride) {
  const auto run = [stride](const Call& call) -> ColumnPtr {
    auto result = make_column(call.type());
    result->size = call.rows();
    for (std::size_t i = 0; i < result->children.size(); ++i) {
      result->children[i] = shared_child(call[((i + 1) * stride) - 1].repeated(call.rows()));
    }
    return result;
  };
  return request.finish(within_limit(Type::row(std::move(fields))), {run});
}

ExprPtr bind_row(Request& request) {
  std::vector<Field> fields;
  for (const ExprPtr& value : request.arguments)
    fields.push_back({fmt::format("f{}", fields.size() + 1), value->type});
  return finish_row(request, std::move(fields), 1);
}

void require_pairs(const Request& request, std::string_view first) {
  if (request.arguments.size() % 2 != 0) {
    throw TypeError(fmt::format("\"{}\" takes pairs of a {} and a value, but the last {} has no value.",
                                request.name, first, first));
  }
}

ExprPtr bind_named_row(Request& request) {
  require_pairs(request, "name");
  std::vector<Field> fields;
  for (std::size_t i = 0; i < request.arguments.size(); i += 2) {
    const std::string_view name = request.literal(i, "field names");
    if (find_field(fields, name))
      throw TypeError(fmt::format("The row has two fields named \"{}\".", printable(name)));
    fields.push_back({std::string(name), request.type(i + 1)});
  }
  return finish_row(request, std::move(fields), 2);
}

// Ends a map whose keys and values have been appended, unless a key is NULL or repeated.
void finish_map(Row& row) {
  Column& map = row.result();
  Column& entries = *map.children[0];
  const Column& keys = *entries.children[0];
  entries.size = keys.size;
  const std::string_view problem = key_problem(keys, map.offsets.back(), keys.size);
  if (problem.empty()) return map.finish_nested();
  map.truncate(map.size);
  row.fail(problem);
}

void make_map(Row& row) {
  const Column& entries = *row.result().children[0];
  for (std::size_t i = 0; i < row.argument_count(); ++i)
    entries.children[i % 2]->append_rows(row.column(i), row.at(i), 1);
  finish_map(row);
}

ExprPtr bind_map(Request& request) {
  require_pairs(request, "key");
  std::array<std::vector<ExprPtr*>, 2> parts;
  for (std::size_t i = 0; i < request.arguments.size(); ++i) parts[i % 2].push_back(&request.arguments[i]);
  const Type type =
      within_limit(Type::map(unify(parts[0], "The keys of a map"), unify(parts[1], "The values of a map")));
  return request.finish(type, row_routine(make_map, Fails::sometimes, OnNull::call));
}

void append_elements(Column& out, const Row& row, std::size_t argument) {
  const Column& list = row.column(argument);
  out.append_rows(*list.children[0], list.offsets[row.at(argument)], list.length(row.at(argument)));
}

void zip_map(Row& row) {
  if (row.column(0).length(row.at(0)) != row.column(1).length(row.at(1))) {
    return row.fail("the keys and the values differ in number");
  }
  for (const std::size_t i : {0, 1}) append_elements(*row.result().children[0]->children[i], row, i);
  finish_map(row);
}

ExprPtr bind_zipped_map(Request& request) {
  return request.finish(within_limit(Type::map(request.type(0).element(), request.type(1).element())),
                        row_routine(zip_map, Fails::sometimes));
}

ExprPtr bind_field(Request& request) {
  const std::span<const Field> fields = request.type(0).children();
  const std::string_view name = request.literal(1, "field name");
  const auto index = find_field(fields, name);
  if (!index) {
    // An object that was NULL or empty wherever its type was inferred has no known fields.
    if (fields.empty()) return null_constant();
    std::vector<std::string> known;
    for (const Field& field : fields) known.push_back(field.name);
    throw TypeError(fmt::format("{} has no field \"{}\": it is {}.{}",
                                printable(to_sql(*request.arguments[0])), printable(name),
                                printable(request.type(0).name(), 200), did_you_mean(name, known)));
  }
  request.arguments[1] = string_constant(fields[*index].name);
  return request.finish(fields[*index].type, {[i = *index](const Call& call) -> ColumnPtr {
                          return call[0].column().children[i];
                        }});
}

// For each row, the element at the position that `locate` gives, or NULL.
ColumnPtr pick_elements(const Call& call, const Column& elements,
                        FunctionRef<std::size_t(std::size_t row)> locate) {
  const ColumnPtr null = null_column(call.type(), 1);
  Buffer<RowAddress> rows(call.rows());
  for (std::size_t row = 0; row < call.rows(); ++row) {
    const std::size_t position = call.has_null(row) ? missing : locate(row);
    rows[row] = position == missing ? row_address(0, 0) : row_address(1, position);
  }
  return gather(call.type(), std::array{null.get(), &elements}, rows,
                elements.may_have_nulls() ? Nulls::anywhere : Nulls::only_address_zero);
}

ColumnPtr run_subscript(const Call& call) {
  const Column& list = call[0].column();
  return pick_elements(call, *list.children[0], [&](std::size_t row) {
    const auto length = static_cast<std::int64_t>(list.length(call[0].at(row)));
    const std::int64_t index = call[1].column().values<std::int64_t>()[call[1].at(row)];
    if (index == 0 || index > length || index < -length) return missing;
    return list.offsets[call[0].at(row)] + static_cast<std::size_t>(index > 0 ? index - 1 : length + index);
  });
}

ColumnPtr run_element(const Call& call) {
  const Column& list = call[0].column();
  return pick_elements(call, *list.children[0], [&](std::size_t row) {
    const std::size_t length = list.length(call[0].at(row));
    if (length > 1 && call.reaches(row))
      call.fail(row, fmt::format("the array has {} elements, not one", length));
    return length == 1 ? list.offsets[call[0].at(row)] : missing;
  });
}

/// Seeks a call's second argument among the elements, or the keys, of its first.
class Search {
 public:
  /// The type in which the two compare.
  static Type prepare(Request& request) {
    const Type& element = request.type(0).element();
    return prepare_comparison(request.arguments[1],
                              request.type(0).kind() == Kind::map ? element.children()[0].type : element);
  }

  Search(const Call& call, const Type& type)
      : list_(call[0]),
        elements_(as_comparable(searched(list_.column()), type)),
        sought_(as_comparable(call[1].shared(), type)) {}

  /// A position among all the rows' elements, or `missing`.
  std::size_t find(std::size_t row) const {
    const std::uint32_t* bounds = &list_.column().offsets[list_.at(row)];
    for (std::size_t i = bounds[0]; i < bounds[1]; ++i) {
      if (std::is_eq(compare_values(*elements_, i, sought_.column(), sought_.at(row)))) return i;
    }
    return missing;
  }

 private:
  static ColumnPtr searched(const Column& list) {
    return list.type.kind() == Kind::map ? list.children[0]->children[0] : list.children[0];
  }

  const Operand& list_;
  ColumnPtr elements_;
  Operand sought_;
};

ExprPtr bind_lookup(Request& request) {
  const auto run = [type = Search::prepare(request)](const Call& call) {
    const Search search(call, type);
    return pick_elements(call, *call[0].column().children[0]->children[1],
                         [&](std::size_t row) { return search.find(row); });
  };
  return request.finish(request.type(0).element().children()[1].type, {run});
}

ExprPtr bind_contains(Request& request) {
  const auto run = [type = Search::prepare(request)](const Call& call) {
    const Search search(call, type);
    return map_rows(call, [&](Row& row) { row.give_boolean(search.find(row.index()) != missing); });
  };
  return request.finish(Type::boolean(), {run});
}

ExprPtr bind_position(Request& request) {
  const auto run = [type = Search::prepare(request)](const Call& call) {
    const Search search(call, type);
    const auto locate = [&](Row& row) {
      const std::size_t position = search.find(row.index());
      if (position != missing) row.give_exact(position - row.column(0).offsets[row.at(0)] + 1);
    };
    return map_rows(call, locate, OnNull::call);
  };
  return request.finish(Type::integer(), {run});
}

ExprPtr bind_map_part(Request& request) {
  const std::size_t part = request.name == "map_keys" ? 0 : 1;
  const auto run = [part](const Call& call) -> ColumnPtr {
    const Column& map = call[0].column();
    auto result = make_column(call.type());
    result->size = map.size;
    result->validity.append(map.validity);
    result->offsets = map.offsets.clone();
    result->children[0] = map.children[0]->children[part];
    return result;
  };
  return request.finish(Type::array(request.type(0).element().children()[part].type), {run});
}

void concatenate_arrays(Row& row) {
  for (std::size_t i = 0; i < row.argument_count(); ++i) append_elements(*row.result().children[0], row, i);
  row.result().finish_nested();
}

ExprPtr bind_concatenation(Request& request) {
  const OnNull on_null = request.name == "||" ? OnNull::give_null : OnNull::call;
  return request.finish(unify(request.arguments, "The arrays"),
                        row_routine(concatenate_arrays, Fails::never, on_null));
}

void count_elements(Row& row) {
  row.give_integer(static_cast<std::int64_t>(row.column(0).length(row.at(0))));
}

void join_elements(Row& row) {
  const Column& list = row.column(0);
  std::string& text = row.scratch();
  std::string_view separator;
  for (std::size_t i = list.offsets[row.at(0)]; i < list.offsets[row.at(0) + 1]; ++i) {
    if (list.children[0]->is_null(i)) continue;
    append_as_text(*list.children[0], i, text.append(separator));
    if (!row.has_room(text.size())) return;
    separator = row.text(1);
  }
  row.give_text(text);
}

constexpr auto nested_table = std::to_array<Function>({
    {"array list_value", "any...", bind_array},
    {"row", "any, any...", bind_row},
    {"named_row", "STRING, any, any...", bind_named_row},
    {"map_from_arrays map", "ARRAY, ARRAY", bind_zipped_map},
    {"map map{}", "any...", bind_map},
    {"subscript list_extract array_extract", "ARRAY, BIGINT",
     [](Request& request) { return request.finish(request.type(0).element(), {run_subscript}); }},
    {"field subscript struct_extract", "ROW, STRING", bind_field},
    {"subscript field", "MAP, any", bind_lookup},
    {"element", "ARRAY",
     [](Request& request) {
       return request.finish(request.type(0).element(), {run_element, Fails::sometimes});
     }},
    {"array_contains list_contains array_has list_has contains", "ARRAY, any", bind_contains},
    {"map_contains contains", "MAP, any", bind_contains},
    {"array_position list_position", "ARRAY, any", bind_position},
    {"cardinality len length array_length", "ARRAY", Kind::integer, count_elements},
    {"cardinality", "MAP", Kind::integer, count_elements},
    {"map_keys", "MAP", bind_map_part},
    {"map_values", "MAP", bind_map_part},
    {"||", "ARRAY, ARRAY", bind_concatenation},
    {"array_concat list_concat", "ARRAY, ARRAY...", bind_concatenation},
    {"array_to_string", "ARRAY, STRING", Kind::string, join_elements, Fails::sometimes},
});

}  // namespace

std::span<const Function> nested_functions() { return nested_table; }

}  // namespace tenon::expr
