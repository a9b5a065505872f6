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

/// For the arguments of a call that did not take them: a blank column gets the type that the others suggest,
/// or failing that one that the function takes.
void retype_blank_among(const Binder& binder, const std::string& function,
                        std::span<const ExprPtr> arguments);

/// For the inputs of a UNION: a blank column gets the type that another input has in its place.
void retype_blank_in_union(const Graph& graph, std::span<const std::pair<Relation, Span>> inputs);

/// An inferred column, or a part of one, that is compared with text is read as text.
void retype_for_equality(const Binder& binder, const ExprPtr& a, const ExprPtr& b);

/// This only explains: a sentence to add, if a call failed because an argument was inferred as text.
std::string inferred_text_note(const Binder& binder, const std::string& function,
                               std::span<const ExprPtr> arguments);

}  // namespace tenon::sql
