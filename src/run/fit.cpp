#include "run/fit.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"

namespace tenon::run {
namespace {

const std::string* first_missing(const std::vector<std::string>& wanted,
                                 const std::vector<std::string>& known) {
  const auto missing = std::ranges::find_if(
      wanted, [&](const std::string& column) { return std::ranges::find(known, column) == known.end(); });
  return missing == wanted.end() ? nullptr : &*missing;
}

void save_texts(const std::vector<std::string>& texts, ByteWriter& out) {
  out.count(texts.size());
  for (const std::string& text : texts) out.text(text);
}

std::vector<std::string> load_texts(ByteReader& in) {
  std::vector<std::string> texts(in.count());
  for (std::string& text : texts) text = in.text();
  return texts;
}

}  // namespace

std::optional<std::string> Fit::misfit(const Fit& saved) const {
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (i >= saved.shape.size() || saved.shape[i].value != shape[i].value)
      return fmt::format("differs in its {}", shape[i].name);
  }
  if (const std::string* column = first_missing(kept, saved.kept))
    return fmt::format("needs the column {}, which was not kept",
                       printable(column->substr(column->find(' ') + 1)));
  return std::nullopt;
}

bool Fit::can_replay(const Fit& saved) const {
  return conduct == saved.conduct && first_missing(read, saved.read) == nullptr;
}

void Fit::save(ByteWriter& out) const {
  out.count(shape.size());
  for (const Trait& trait : shape) out.text(trait.value);
  save_texts(kept, out);
  out.text(conduct);
  save_texts(read, out);
}

Fit Fit::load(ByteReader& in) {
  Fit fit;
  for (std::string& value : load_texts(in)) fit.shape.push_back({"", std::move(value)});
  fit.kept = load_texts(in);
  fit.conduct = in.text();
  fit.read = load_texts(in);
  return fit;
}

// Columns go by their positions, so that an alias may change.
std::string signature(const expr::ExprPtr& expression) {
  if (!expression) return "";
  const std::string type = expression->type.name();
  switch (expression->form) {
    case expr::Expr::Form::column: return fmt::format("#{}:{}", expression->column, type);
    case expr::Expr::Form::constant: return fmt::format("{}:{}", expr::to_sql(*expression), type);
    default: return fmt::format("{}({}):{}", expression->name, signature(expression->arguments), type);
  }
}

std::string signature(std::span<const expr::ExprPtr> expressions) {
  std::string text;
  for (const expr::ExprPtr& expression : expressions) text += signature(expression) + ';';
  return text;
}

std::string signature(std::span<const plan::KeyPart> key) {
  std::string text;
  for (const plan::KeyPart& part : key) text += signature(part.value) + (part.nulls_match ? "?;" : ";");
  return text;
}

std::string signature(const expr::Aggregate& aggregate) {
  return fmt::format("{}{}({});", static_cast<int>(aggregate.kind), aggregate.distinct ? "!" : "",
                     signature(aggregate.argument));
}

void list_columns(const Needs& needs, const Schema& schema, std::size_t part, std::vector<std::string>& out) {
  for (std::size_t column = 0; column < schema.size(); ++column) {
    if (needs.has(column))
      out.push_back(
          fmt::format("{}.{} {} {}", part, column, schema[column].name, schema[column].type.name()));
  }
}

}  // namespace tenon::run
