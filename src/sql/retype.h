#pragma once

#include <span>

#include "plan/catalog.h"
#include "sql/binder.h"

// How a query's use of an inferred column overrules the type that was guessed from its first rows. Each of
// these throws a Rebind if it finds such a column, and else returns.
namespace tenon::sql {

/// The script is to be bound again, with this type for the column.
struct Rebind {
  plan::Retype retype;
};

/// If the value is a blank column, it gets this type.
void retype_blank(const Binder& binder, const expr::Expr& value, const Type& type);

/// For the arguments of a call that did not take them: a blank column gets the type that the others suggest.
void retype_blank_among(const Binder& binder, std::span<const ExprPtr> arguments);

/// An inferred column, or a part of one, that is compared with text is read as text.
void retype_for_equality(const Binder& binder, const ExprPtr& a, const ExprPtr& b);

}  // namespace tenon::sql
