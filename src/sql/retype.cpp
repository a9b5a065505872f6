#include "sql/retype.h"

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

}  // namespace

void retype_blank(const Binder& binder, const expr::Expr& value, const Type& type) {
  for (const Origin& origin : origins_of(value, binder.origins)) {
    if (!binder.graph->is_blank(origin)) continue;
    const plan::Source& source = binder.graph->sources()[origin.source];
    throw Rebind{{source.name, source.columns[origin.column].field.name, type}};
  }
}

void retype_blank_among(const Binder& binder, std::span<const ExprPtr> arguments) {
  Type suggested = Type::integer();
  for (const ExprPtr& argument : arguments) suggested = partner_of(argument->type).value_or(suggested);
  for (const ExprPtr& argument : arguments) retype_blank(binder, *argument, suggested);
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

}  // namespace tenon::sql
