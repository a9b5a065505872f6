#include "flow/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/names.h"
#include "sql/spelling.h"

namespace tenon::flow {
namespace {

bool is_row(const Candidate& candidate) { return candidate.type.kind() == Kind::row; }

std::vector<Candidate> fields_of(std::span<const Candidate> rows) {
  std::vector<Candidate> fields;
  for (const Candidate& row : rows) {
    for (const Field& field : row.type.children()) {
      fields.push_back({.source = row.source,
                        .type = field.type,
                        .sql = row.sql + "." + sql::spell_name(field.name),
                        .is_always_null = row.is_always_null});
      fields.back().source.path.push_back(field.name);
    }
  }
  return fields;
}

class Merger {
 public:
  Merger(Merged& merged, std::span<const OutputEdit> edits) : merged_(merged) {
    for (const OutputEdit& edit : edits) edits_[{edit.property.side, edit.property.path}] = &edit;
  }

  std::vector<OutputProperty> merge(std::span<const Candidate> candidates, const std::string& prefix) {
    std::vector<OutputProperty> kept = group(candidates);
    for (OutputProperty& property : kept) {
      if (!is_row(property.candidates.front())) continue;
      const std::vector<Candidate> fields = fields_of(property.candidates);
      property.children = merge(fields, prefix + property.name + ".");
      property.is_rebuilt =
          property.candidates.size() > 1 ||
          !std::ranges::equal(property.children, fields,
                              [](const OutputProperty& child, const Candidate& field) {
                                return !child.is_rebuilt && child.name == field.source.path.back();
                              });
    }
    // A row can't have no fields.
    std::erase_if(kept, [](const OutputProperty& row) { return row.is_rebuilt && row.children.empty(); });
    mark_conflicts(kept, prefix);
    return kept;
  }

 private:
  std::vector<OutputProperty> group(std::span<const Candidate> candidates) {
    std::vector<OutputProperty> kept;
    std::map<std::string, std::size_t> rows;
    for (const Candidate& candidate : candidates) {
      const auto found = edits_.find({candidate.source.side, candidate.source.path});
      const OutputEdit edit = found == edits_.end() ? OutputEdit() : *found->second;
      OutputProperty property{edit.name.empty() ? candidate.source.path.back() : edit.name, {candidate}};
      if (edit.removed.value_or(candidate.is_removed_by_default)) {
        merged_.removed.push_back(std::move(property));
        continue;
      }
      if (is_row(candidate)) {
        const std::size_t place = rows.try_emplace(lower_case(property.name), kept.size()).first->second;
        if (place < kept.size()) {
          kept[place].candidates.push_back(candidate);
          continue;
        }
      }
      kept.push_back(std::move(property));
    }
    return kept;
  }

  void mark_conflicts(std::vector<OutputProperty>& properties, const std::string& prefix) {
    std::map<std::string, OutputProperty*> by_name;
    for (OutputProperty& property : properties) {
      OutputProperty* first = by_name.try_emplace(lower_case(property.name), &property).first->second;
      if (first == &property) continue;
      if (!first->conflicts) merged_.conflicts.push_back(prefix + first->name);
      first->conflicts = property.conflicts = true;
    }
  }

  Merged& merged_;
  std::map<std::pair<Side, Path>, const OutputEdit*> edits_;
};

}  // namespace

Merged::Merged(std::span<const Candidate> candidates, std::span<const OutputEdit> edits) {
  kept = Merger(*this, edits).merge(candidates, "");
}

// A row that neither input has stays NULL, and does not become a row of NULLs.
std::string OutputProperty::sql() const {
  if (!is_rebuilt) return candidates.front().sql;
  std::vector<std::string> tests;
  for (const Candidate& row : candidates) tests.push_back(row.sql + " IS NOT NULL");
  std::vector<std::string> fields;
  for (const OutputProperty& child : children)
    fields.push_back(sql::spell_name(child.name) + ": " + child.sql());
  return fmt::format("CASE WHEN {} THEN {{{}}} END", fmt::join(tests, " OR "), fmt::join(fields, ", "));
}

}  // namespace tenon::flow
