#include "sql/retype.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/function_ref.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

/// What inference would have given for values that go with this type.
std::optional<Type> partner_of(const Type& type) {
  switch (type.kind()) {
    case Kind::boolean:
    case Kind::date:
    case Kind::time: return type;
    case Kind::integer: return Type::integer();
    case Kind::real:
    case Kind::decimal: return Type::real();
    case Kind::interval:
    case Kind::timestamp: return Type::timestamp();
    case Kind::timestamptz: return Type::timestamptz();
    default: return std::nullopt;
  }
}

/// Makes `value`, which is a column or is reached from one by fields and subscripts, have this type.
void retype_inferred(const Binder& binder, const expr::Expr& value, Type type) {
  if (is_column(value)) {
    for (const Origin& origin : origins_of(value, binder.origins)) {
      const plan::Source& source = binder.graph->sources()[origin.source];
      const plan::SourceColumn& column = source.columns[origin.column];
      if (origin.copied && column.inferred && column.field.type == value.type) {
        throw Rebind{{source.name, column.field.name, std::move(type)}};
      }
    }
    return;
  }
  if (value.name != "field" && value.name != "subscript" && value.name != "element") return;
  const expr::Expr& whole = *value.arguments.front();
  if (whole.type.kind() == Kind::array) return retype_inferred(binder, whole, Type::array(std::move(type)));
  const expr::Expr& name = *value.arguments.back();
  if (whole.type.kind() != Kind::row || !is_constant(name) || name.type.kind() != Kind::string) return;
  Schema fields(whole.type.children().begin(), whole.type.children().end());
  if (const std::optional<std::size_t> field = find_field(fields, name.value->text(0))) {
    fields[*field].type = std::move(type);
    retype_inferred(binder, whole, Type::row(std::move(fields)));
  }
}

bool is_blank(const Binder& binder, const expr::Expr& value) {
  return std::ranges::any_of(origins_of(value, binder.origins),
                             [&](const Origin& origin) { return binder.graph->is_blank(origin); });
}

bool is_inferred_text(const Binder& binder, const expr::Expr& value) {
  return value.type.kind() == Kind::string &&
         std::ranges::any_of(origins_of(value, binder.origins), [&](const Origin& origin) {
           return binder.graph->sources()[origin.source].columns[origin.column].inferred;
         });
}

/// Whether the function would take the arguments, if those that are chosen had this type.
bool takes(const std::string& function, std::span<const ExprPtr> arguments,
           FunctionRef<bool(const ExprPtr&)> is_chosen, const Type& type) {
  std::vector<ExprPtr> tried;
  for (const ExprPtr& argument : arguments)
    tried.push_back(is_chosen(argument) ? expr::column(0, type, "") : argument);
  try {
    expr::call(function, tried);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace

void retype_blank(const Binder& binder, const expr::Expr& value, const Type& type) {
  for (const Origin& origin : origins_of(value, binder.origins)) {
    if (!binder.graph->is_blank(origin)) continue;
    const plan::Source& source = binder.graph->sources()[origin.source];
    throw Rebind{{source.name, source.columns[origin.column].field.name, type}};
  }
}

void retype_blank_among(const Binder& binder, const std::string& function,
                        std::span<const ExprPtr> arguments) {
  Type suggested = Type::integer();
  for (const ExprPtr& argument : arguments) suggested = partner_of(argument->type).value_or(suggested);
  const auto has_no_values = [&](const ExprPtr& argument) { return is_blank(binder, *argument); };
  if (!takes(function, arguments, has_no_values, suggested)) {
    for (const Type& type : {Type::boolean(), Type::integer(), Type::timestamp()}) {
      if (takes(function, arguments, has_no_values, type)) suggested = type;
    }
  }
  for (const ExprPtr& argument : arguments) retype_blank(binder, *argument, suggested);
}

void retype_blank_in_union(const Graph& graph, std::span<const std::pair<Relation, Span>> inputs) {
  std::vector<std::optional<Type>> partners;
  for (const auto& input : inputs) {
    const Symbols columns = visible(input.first.symbols);
    partners.resize(std::max(partners.size(), columns.size()));
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!partners[i]) partners[i] = partner_of(columns[i].value->type);
    }
  }
  for (const auto& input : inputs) {
    const Symbols columns = visible(input.first.symbols);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const std::optional<Type>& type = partners[i])
        retype_blank(binder_for(graph, input.first), *columns[i].value, *type);
    }
  }
}

void retype_for_equality(const Binder& binder, const ExprPtr& a, const ExprPtr& b) {
  const bool first_is_text = a->type.kind() == Kind::string;
  const expr::Expr& text = first_is_text ? *a : *b;
  const expr::Expr& other = first_is_text ? *b : *a;
  const std::optional<Type> partner = partner_of(other.type);
  // A literal converts to the column's type instead.
  if (text.type.kind() != Kind::string || is_constant(text) || !partner) return;
  retype_blank(binder, text, *partner);
  retype_inferred(binder, other, Type::string());
}

std::string inferred_text_note(const Binder& binder, const std::string& function,
                               std::span<const ExprPtr> arguments) {
  for (const ExprPtr& argument : arguments) {
    const auto is_it = [&](const ExprPtr& other) { return other == argument; };
    if (!is_inferred_text(binder, *argument) || !(takes(function, arguments, is_it, Type::real()) ||
                                                  takes(function, arguments, is_it, Type::timestamp())))
      continue;
    return fmt::format(
        " {} is read as text because a value in it is text, or because it is compared with text. CAST "
        "stops at a value that does not fit, and shows its place; TRY_CAST makes it NULL.",
        in_quotes(argument->name));
  }
  return "";
}

}  // namespace tenon::sql
