// A script's own INSERTs, as a view over VALUES.

#include <algorithm>

#include "flink/refusal.h"
#include "flink/tables.h"

namespace tenon::flink {
namespace {

bool answers_by_arrival(const plan::Node& node) {
  const auto* join = std::get_if<plan::Join>(&node.step);
  return (join != nullptr && join->rules.enriches()) ||
         std::holds_alternative<plan::AggregateJoin>(node.step);
}

}  // namespace

Select inserted_rows(const plan::Plan& plan, std::size_t source, const Uses& uses, Script& script) {
  const plan::Source& stream = plan.sources[source];
  const std::string subject = "The stream " + shown(stream.name);
  Select rows = {.stage = Select::Stage::from, .label = stream.name.empty() ? "constants" : stream.name};
  Names taken;
  std::vector<std::string> names;
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const Field& field = stream.columns[i].field;
    rows.add(field.name, {});
    if (uses[i] == Use::none) continue;
    kept.push_back(i);
    rows.columns[i] = {fmt::format("CAST({} AS {})", names.emplace_back(name_sql(taken.take(field.name))),
                                   type_sql(field.type))};
  }
  std::vector<std::string> tuples;
  const auto add_tuple = [&](const auto& value_at) {
    std::vector<std::string> values;
    for (const std::size_t column : kept) values.push_back(value_at(column).sql);
    tuples.push_back(fmt::format("({})", kept.empty() ? "TRUE" : joined(values)));
  };
  for (const plan::Change& change : plan.changes) {
    if (change.source != source) continue;
    if (change.deletes) refuse(subject, "The script has a DELETE on it, and Flink's VALUES only add rows.");
    if (change.live && std::ranges::any_of(plan.nodes, answers_by_arrival))
      refuse(subject,
             "It gets rows after the query, and Flink has no such order of arrival. Insert them before it.");
    for (std::size_t row = 0; row < change.rows.rows; ++row)
      add_tuple([&](std::size_t column) { return constant_value(*change.rows.columns[column], row); });
  }
  if (tuples.empty()) {
    add_tuple([&](std::size_t column) { return null_value(stream.columns[column].field.type); });
    rows.where.emplace_back("FALSE");
  }
  rows.from = fmt::format("(VALUES\n  {}\n) AS `inserted` ({})", joined(tuples, ",\n  "),
                          kept.empty() ? "`is_there`" : joined(names));
  return make_view(rows, script);
}

}  // namespace tenon::flink
