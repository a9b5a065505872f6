// Declarations of sinks.

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "expr/coerce.h"
#include "sql/context.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

// On a topic a letter is one JSON object, as in a file.
void fit_to_letters(ast::Options& options, const ast::Name& sink, const Environment& environment) {
  const auto value_of = [&](std::string_view name) {
    const auto found =
        std::ranges::find(options, name, [](const ast::Option& option) { return option.name.text; });
    return found == options.end() ? "" : lower_case(single_value(*found, environment).text);
  };
  const std::string connector = value_of("connector");
  if (connector.empty() || connector.starts_with("file"))
    fail(sink.span, "To write the dead letters to a file, run with --dead-letter FILE.");
  const std::string format = value_of("format") + value_of("value.format");
  if (connector != "kafka" || (!format.empty() && format != "json")) return;
  std::erase_if(options, [](const ast::Option& option) {
    return option.name.text == "format" || option.name.text == "value.format";
  });
  options.push_back({{"format", sink.span}, {"raw"}, sink.span});
}

}  // namespace

Definition::Sink declare_sink(Context& context, const ast::Name& name, const ast::Sink& sink) {
  ast::Options written;
  bool takes_letters = false;
  for (const ast::Option& option : sink.options) {
    if (option.name.text == dead_letters_option) {
      takes_letters = single_value(option, context.environment).as_choice({"false", "true"}) == 1;
    } else {
      written.push_back(option);
    }
  }
  if (takes_letters) fit_to_letters(written, name, context.environment);
  const ConnectorOptions options(std::move(written), name.span, context.environment);
  options.check([&] { context.catalog.check_sink(options.filled(), !sink.primary_key.empty()); });
  if (takes_letters) {
    if (context.dead_letters)
      fail(name.span,
           fmt::format("The dead letters go to {} already.", in_quotes(context.dead_letters->name)));
    if (!sink.columns.empty() || !sink.primary_key.empty())
      fail(name.span,
           "Dead letters have columns of their own, so their sink declares none, and no PRIMARY KEY.");
    context.dead_letters = {.name = name.text, .options = options.filled()};
  }
  return {.text = &sink, .options = options.filled(), .takes_letters = takes_letters};
}

void fit_to_sink(Symbols& columns, const Definition::Sink& sink, const ast::Insert& insert) {
  if (sink.takes_letters) fail(insert.target.span, "This sink takes the dead letters, and no other rows.");
  const std::vector<ast::ColumnDeclaration>& declared = sink.text->columns;
  if (declared.empty()) return;
  if (columns.size() != declared.size()) {
    fail(insert.query->span,
         fmt::format("The sink {} has {}, and this query gives {}.", in_quotes(insert.target.text),
                     counted(declared.size(), "column"), columns.size()));
  }
  const Symbols given = columns;
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const Symbol* named = insert.columns.empty() ? &given[i] : find_symbol(given, "", declared[i].name);
    if (named == nullptr) fail_no_column(given, "", declared[i].name);
    columns[i] = {.name = declared[i].name.text, .value = at(insert.query->span, [&] {
                                                   return expr::cast(named->value, *declared[i].type);
                                                 })};
  }
}

std::vector<std::size_t> key_of(const Definition::Sink& sink) {
  const Symbols& columns = sink.inserts.front().first.symbols;
  std::vector<std::size_t> key;
  for (const ast::Name& part : sink.text->primary_key) {
    const Symbol* column = find_symbol(columns, "", part);
    if (column == nullptr) fail_no_column(columns, "", part);
    key.push_back(static_cast<std::size_t>(column - columns.data()));
  }
  return key;
}

}  // namespace tenon::sql
