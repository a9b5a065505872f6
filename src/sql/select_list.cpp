#include "sql/select_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "base/names.h"
#include "base/utf8.h"
#include "sql/fault.h"
#include "sql/lexer.h"

namespace tenon::sql {
namespace {

/// All that a star covers, hidden columns too.
Symbols star_columns(const Binder& binder, const ast::Expression& star) {
  Symbols columns;
  if (star.path.empty() || (star.path.size() == 1 && has_table(binder.symbols, star.path[0].text))) {
    for (const Symbol& symbol : binder.symbols) {
      if (star.path.empty() ? symbol.in_star : same_name(symbol.table, star.path[0].text))
        columns.push_back(symbol);
    }
    if (columns.empty()) fail(star.span, "There are no columns for * to give. Add FROM.");
    return columns;
  }
  if (star.path.size() == 1 && find_symbol(binder.symbols, "", star.path[0]) == nullptr &&
      find_symbol(binder.preferred, "", star.path[0]) == nullptr) {
    fail_no_table(binder.symbols, star.path[0]);
  }
  const Symbol row = binder.resolve(star.path);
  if (row.value->type.kind() != Kind::row) {
    fail(star.span, fmt::format("Only an input or a ROW has a star, but this is {}.",
                                printable(row.value->type.name())));
  }
  for (const Field& field : row.value->type.children()) {
    columns.push_back(
        {row.name, field.name, expr::call("field", {row.value, expr::string_constant(field.name)})});
  }
  return columns;
}

/// Whether EXCLUDE or RENAME means a column, given all that the star covers.
auto named_by(const std::vector<ast::Name>& path, const Symbols& columns) {
  const std::string table = path.size() > 1 ? path.front().text : "";
  const ast::Name& name = path.back();
  const auto is_meant = [table, &name](const Symbol& column) {
    return same_name(column.name, name.text) && (table.empty() || same_name(column.table, table));
  };
  if (std::ranges::none_of(columns, is_meant)) fail_no_column(columns, table, name);
  return is_meant;
}

Symbols expand_star(const Binder& binder, const ast::SelectItem& item) {
  const Symbols all = star_columns(binder, *item.value);
  Symbols columns = all;
  for (const std::vector<ast::Name>& path : item.exclude) std::erase_if(columns, named_by(path, all));
  const Symbols before = columns;
  for (const ast::Rename& rename : item.rename) {
    const auto is_meant = named_by(rename.from, before);
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (is_meant(before[i])) columns[i].name = rename.to.text;
    }
  }
  return columns;
}

Symbol bind_item(const Binder& binder, const ast::SelectItem& item, std::string_view script) {
  const ast::Expression& value = *item.value;
  if (item.alias) return {.name = item.alias->text, .value = binder.bind(value)};
  if (value.form == ast::Expression::Form::name) {
    Symbol column = binder.resolve(value.path);
    return {std::move(column.table), std::move(column.name), std::move(column.value)};
  }
  return {.name = replace_invalid_utf8(script.substr(value.span.begin, value.span.end - value.span.begin)),
          .value = binder.bind(value)};
}

}  // namespace

SelectList bind_select_list(Binder binder, const std::vector<ast::SelectItem>& items,
                            std::string_view script) {
  SelectList list;
  for (const ast::SelectItem& item : items) {
    if (item.value->form == ast::Expression::Form::star) {
      for (Symbol& column : expand_star(binder, item))
        (column.hidden ? list.hidden : list.columns).push_back(std::move(column));
    } else {
      binder.aliases = list.aliases;
      list.columns.push_back(bind_item(binder, item, script));
      if (item.alias) list.aliases.push_back(list.columns.back());
      binder.aliases = {};
    }
    list.spans.resize(list.columns.size(), item.value->span);
    if (list.columns.size() > limits::columns) {
      fail(item.value->span, fmt::format("A result may have at most {} columns.", limits::columns));
    }
  }
  if (list.columns.empty()) fail(items.front().value->span, "EXCLUDE leaves no column to select.");
  make_names_unique(list.columns);
  return list;
}

}  // namespace tenon::sql
