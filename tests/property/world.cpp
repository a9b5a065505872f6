#include "property/world.h"

#include <algorithm>
#include <random>
#include <span>

#include "data/text.h"
#include "sql/compile.h"

namespace tenon::property {
namespace {

constexpr std::string_view script_name = "job.sql";

template <class Value>
void append(Column& column, const std::optional<Value>& value) {
  if (!value) {
    column.append_null();
  } else if constexpr (std::is_same_v<Value, Number>) {
    column.append_value(*value);
  } else {
    column.append_text(*value);
  }
}

void append_field(Column& column, std::string_view name, const Encoding& encoding, const Row& row) {
  if (name == "id") {
    column.append_value(row.id);
  } else if (name == "v" || name == "pk") {
    append(column, name == "v" ? row.value : row.primary_key);
  } else if (name == "ts") {
    append(column, row.time ? Maybe(*row.time * (encoding.unit_ns / column.type.tick_ns())) : std::nullopt);
  } else if (name == "note") {
    column.append_text(row.note);
  } else if (column.type.kind() == Kind::string) {
    append(column, text_part(encoding.key_type, row.key));
  } else {
    append(column, integer_part(encoding.key_type, row.key));
  }
}

struct File {
  std::string name;
  Encoding encoding;
  std::vector<plan::SourceColumn> columns;
  run::Wanted wanted;
  std::vector<const Row*> rows;
};

/// A row's line is its id.
class MemoryBlock : public run::Block {
 public:
  MemoryBlock(const File& file, std::span<const Row* const> rows) : file_(file), rows_(rows) {}

  run::Decoded decode() override {
    run::Decoded decoded;
    decoded.batch = {rows_.size(), std::vector<ColumnPtr>(file_.columns.size())};
    for (std::size_t index = 0; index < file_.columns.size(); ++index) {
      if (!file_.wanted.columns[index]) continue;
      const Field& field = file_.columns[index].field;
      const auto column = make_column(field.type);
      for (const Row* row : rows_) append_field(*column, field.name, file_.encoding, *row);
      decoded.batch.columns[index] = column;
    }
    for (const Row* row : rows_) decoded.lines.push_back(row->id);
    if (file_.wanted.records) {
      const auto records = make_column(Type::string());
      for (const Row* row : rows_) records->append_text(cell(row->id));
      decoded.records = records;
    }
    return decoded;
  }

 private:
  const File& file_;
  std::span<const Row* const> rows_;
};

class MemoryPartition : public run::Partition {
 public:
  MemoryPartition(File file, const Execution& execution)
      : file_(std::move(file)),
        unread_(file_.rows),
        block_rows_(execution.block_rows),
        delivery_(execution.delivery),
        random_(file_.rows.size() + 1) {
    const auto& resumption = file_.wanted.resumption;
    for (std::size_t i = 0; resumption && i < resumption->bookmarks.size(); ++i) {
      if (resumption->bookmarks[i].name != file_.name) continue;
      bookmark_ = i;
      if (!resumption->rereads) unread_ = unread_.subspan(std::stoul(resumption->bookmarks[i].position));
    }
  }

  run::Start start() const override { return {position(), bookmark_}; }

  const std::string& name() const override { return file_.name; }
  std::uint64_t size_hint() const override { return file_.rows.size() * sizeof(Row); }

  run::Read read(std::size_t /*bytes*/) override {
    const bool is_live = delivery_ == Execution::Delivery::live;
    const run::Supply pause = is_live && random_() % 2 == 0 ? run::Supply::caught_up : run::Supply::backlog;
    if (delivery_ != Execution::Delivery::file && random_() % 3 == 0) {
      wake_();
      return {.supply = pause};
    }
    if (unread_.empty()) return {.supply = run::Supply::ended};
    const auto rows = unread_.first(std::min(unread_.size(), 1 + (random_() % block_rows_)));
    unread_ = unread_.subspan(rows.size());
    return {std::make_unique<MemoryBlock>(file_, rows), pause, is_live, position()};
  }

  void on_arrival(const std::function<void()>& wake) override { wake_ = wake; }

  std::string record_as_json(std::string_view text) const override {
    return "{\"id\":" + std::string(text) + "}";
  }

 private:
  std::string position() const { return std::to_string(file_.rows.size() - unread_.size()); }

  File file_;
  std::optional<std::size_t> bookmark_;
  std::span<const Row* const> unread_;
  std::size_t block_rows_;
  Execution::Delivery delivery_;
  std::function<void()> wake_;
  std::minstd_rand random_;
};

std::string value_cell(const Column& column, std::size_t row, std::string_view name, Number unit_ns) {
  if (column.is_null(row)) return "NULL";
  switch (column.type.kind()) {
    case Kind::integer: return cell(column.values<Number>()[row]);
    case Kind::real: return real_cell(column.values<double>()[row]);
    case Kind::string: return text_cell(std::string(column.text(row)));
    case Kind::timestamp: {
      const Number ns = column.values<Number>()[row] * column.type.tick_ns();
      return ns % unit_ns == 0 ? cell(ns / unit_ns) : cell(ns) + "ns";
    }
    case Kind::array: {
      const Number* first = column.children[0]->values<Number>() + column.offsets[row];
      std::vector<Number> elements(first, first + column.length(row));
      // A set's order is not fixed.
      if (name.starts_with("set")) std::sort(elements.begin(), elements.end());
      return list_cell(elements);
    }
    default: return value_text(column, row);
  }
}

/// The number that follows the last `mark`, or -1.
Number number_after(const std::string& text, std::string_view mark) {
  const std::size_t found = text.rfind(mark);
  return found == std::string::npos ? -1 : std::strtoll(text.c_str() + found + mark.size(), nullptr, 10);
}

}  // namespace

World::World(const Scenario& scenario) : scenario_(scenario), script_(write_script(scenario)) {
  sql::Environment environment{.script_name = std::string(script_name), .has_dead_letter_output = true};
  environment.variable = [](const std::string& /*name*/) { return std::nullopt; };
  // A script that is refused is a fault of the test or of the compiler, never an answer.
  plan_ = sql::compile(script_.text, *this, environment);
  for (plan::Source& source : plan_.sources)
    source.endless = source.options && scenario.execution.delivery != Execution::Delivery::file;
}

run::OpenSource World::open_source(const plan::Source& source, const run::Wanted& wanted) {
  std::size_t input = 0;
  while (input_name(input) != source.name) ++input;
  std::vector<std::unique_ptr<run::Partition>> partitions;
  for (std::size_t partition = 0; partition < scenario_.inputs[input].partitions; ++partition) {
    File file{file_name(input, partition), scenario_.encoding, source.columns, wanted};
    for (const Row& row : scenario_.rows) {
      if (row.input == input && row.partition == partition) file.rows.push_back(&row);
    }
    partitions.push_back(std::make_unique<MemoryPartition>(std::move(file), scenario_.execution));
  }
  return {std::move(partitions)};
}

std::vector<std::string> World::result_lines(const Batch& results) const {
  const Schema& schema = plan_.nodes[plan_.sinks[0].input].schema;
  std::vector<std::string> lines;
  std::vector<std::string> cells(schema.size());
  for (std::size_t row = 0; row < results.rows; ++row) {
    for (std::size_t index = 0; index < schema.size(); ++index)
      cells[index] = value_cell(*results.columns[index], row, schema[index].name, scenario_.encoding.unit_ns);
    lines.push_back(joined(cells));
  }
  return lines;
}

std::string World::letter_line(const run::DeadLetter& letter) const {
  Number id = number_after(letter.place, ":");
  if (letter.place.starts_with(script_name) && script_.id_at_line.contains(id))
    id = script_.id_at_line.at(id);
  const std::string line = dead_letter_line(letter.reason, letter.input, id);
  return number_after(letter.row, "\"id\":") == id ? line : line + ", shown as " + letter.row;
}

std::vector<std::string> ledger_lines(const run::Report& report) {
  std::vector<std::string> lines;
  for (const run::InputReport& input : report.inputs) {
    lines.push_back(input_line(input.name, input.read, input.rejected));
  }
  for (const run::JoinReport& join : report.joins) {
    std::vector<join::Counts> sides;
    for (const run::SideReport& side : join.sides) sides.push_back(side.counts);
    lines.push_back(join_line(join.kind, join.emitted, sides));
  }
  for (const run::GroupReport& group : report.groups) {
    lines.push_back(group_line(group.rows, group.late, group.null_time, group.emitted));
  }
  return lines;
}

}  // namespace tenon::property
