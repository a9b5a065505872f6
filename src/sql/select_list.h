#pragma once

#include <string_view>
#include <vector>

#include "sql/binder.h"

namespace tenon::sql {

/// The columns that a SELECT gives, over its input.
struct SelectList {
  /// With unique names.
  Symbols columns;
  /// Where each is written.
  std::vector<Span> spans;
  /// Those that AS has named, for the other clauses.
  Symbols aliases;
  /// The hidden columns of the inputs that a star names. They stay at hand in a view.
  Symbols hidden;
};

SelectList bind_select_list(Binder binder, const std::vector<ast::SelectItem>& items,
                            std::string_view script);

}  // namespace tenon::sql
