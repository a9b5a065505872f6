#include "flink/select.h"

#include <algorithm>
#include <array>

#include "base/names.h"
#include "flink/refusal.h"

namespace tenon::flink {
namespace {

constexpr std::array window_column_names = {"window_start", "window_end", "window_time"};

bool has_own_clock_column(const Value& value) { return !value.clock.empty() && value.clock != value.sql; }

/// The items of a view's SELECT. `view` gets the columns that read them.
std::vector<std::string> view_items(const Select& select, Select& view, Names names) {
  std::vector<std::string> items;
  const auto add = [&](const std::string& sql, const std::string& wanted) {
    std::string name = names.take(wanted);
    items.push_back(item_sql(sql, name));
    return name_sql(name);
  };
  view.columns.assign(select.columns.size(), {});
  for (std::size_t i = 0; i < select.columns.size(); ++i) {
    const Value& value = select.columns[i];
    if (value.sql.empty()) continue;
    Value& column = view.columns[i] = {
        .sql = add(value.sql, select.names[i]), .is_loose = value.is_loose, .bound = value.bound};
    if (!value.clock.empty())
      column.clock =
          has_own_clock_column(value) ? add(value.clock, select.names[i] + "_rowtime") : column.sql;
  }
  if (items.empty()) items.emplace_back("TRUE AS `is_there`");
  return items;
}

void declare_view(Select& view, const std::string& query, Script& script) {
  view.from = name_sql(script.take_name(view.label));
  script.declare(fmt::format("CREATE TEMPORARY VIEW {} AS\n{}", view.from, query));
}

Select view_without_names(const Select& select, const Names& taken, Script& script) {
  Select view = {.names = select.names, .label = select.label, .traits = select.traits};
  declare_view(view, select.text(view_items(select, view, taken)), script);
  return view;
}

/// Gives one column of a union a clock in all the parts, or in none.
void align_clocks(std::vector<Select>& parts, std::size_t column) {
  const auto value_in = [&](const Select& part) -> const Value& { return part.columns[column]; };
  const bool all_have =
      std::ranges::none_of(parts, [](const Value& value) { return value.clock.empty(); }, value_in);
  const bool needs_column = std::ranges::any_of(parts, has_own_clock_column, value_in);
  for (Select& part : parts) {
    Value& value = part.columns[column];
    if (all_have && !needs_column) continue;
    const std::string clock = all_have ? value.clock : "";
    value = without_clock(value);
    value.clock = clock;
  }
}

}  // namespace

std::size_t Select::add(std::string name, Value value) {
  names.push_back(std::move(name));
  columns.push_back(std::move(value));
  return columns.size() - 1;
}

std::string Select::text(const std::vector<std::string>& items) const {
  constexpr std::size_t line_width = 90;
  std::string sql = "SELECT " + joined(items);
  if (sql.size() > line_width) sql = "SELECT\n  " + joined(items, ",\n  ");
  sql += "\nFROM " + from;
  if (!where.empty()) sql += "\nWHERE " + joined(where, "\n  AND ");
  sql += grouping;
  if (!having.empty()) sql += "\nHAVING " + joined(having, "\n  AND ");
  return sql + ordering;
}

std::string item_sql(const std::string& value, const std::string& name) {
  const std::string quoted = name_sql(name);
  const bool is_qualified =
      value.starts_with('`') && std::ranges::count(value, '`') == 4 && value.ends_with("`." + quoted);
  return value == quoted || is_qualified ? value : fmt::format("{} AS {}", value, quoted);
}

Select make_view(const Select& select, Script& script) { return view_without_names(select, {}, script); }

Select at_most(Select::Stage stage, Select select, Script& script) {
  return select.stage <= stage ? std::move(select) : make_view(select, script);
}

Select make_union(std::vector<Select> parts, const std::string& label, Script& script) {
  Select view = {.names = parts[0].names, .label = label};
  for (Select& part : parts) part = at_most(Select::Stage::computed, std::move(part), script);
  for (std::size_t column = 0; column < view.names.size(); ++column) align_clocks(parts, column);
  std::vector<std::string> queries;
  for (Select& part : parts) {
    part.names = view.names;
    queries.push_back(part.text(view_items(part, view, {})));
    view.traits.is_endless |= part.traits.is_endless;
    if (view.traits.retracted_by.empty()) view.traits.retracted_by = part.traits.retracted_by;
  }
  for (Value& column : view.columns) column.bound = Bound::none;
  declare_view(view, joined(queries, "\nUNION ALL\n"), script);
  return view;
}

Select aliased(Select table, const std::string& alias) {
  const std::string quoted = name_sql(alias);
  if (table.from != quoted) table.from += " AS " + quoted;
  for (Value& column : table.columns) {
    for (std::string* sql : {&column.sql, &column.clock}) {
      if (!sql->empty()) sql->insert(0, quoted + ".");
    }
  }
  table.stage = Select::Stage::from;
  return table;
}

std::string clock_of(const Value& time, const Type& type, std::string_view step, Script& script) {
  if (script.is_batch())
    return type.precision() == 3 && !time.is_loose ? time.sql
                                                   : fmt::format("CAST({} AS TIMESTAMP(3))", time.sql);
  if (time.clock.empty()) {
    refuse(step,
           "Over inputs that are endless or have updates, Flink needs each of its times to be a column that "
           "has a "
           "WATERMARK. Flink keeps none for a glob, for inserted rows, for a window's bound, or through an "
           "expression, a keyed, window or SEMI join, or the side of an outer join that may be missing.");
  }
  script.note(Difference::late_rows);
  return time.clock;
}

Select in_windows(Select input, const expr::Expr& time, const join::Windows& windows, std::string_view step,
                  Script& script) {
  const std::size_t width = input.columns.size();
  if (script.is_batch()) input = at_most(Select::Stage::from, std::move(input), script);
  const Value value = value_of(time, input.columns, script);
  std::string clock = clock_of(value, time.type, step, script);
  if (script.is_batch()) {
    script.note(Difference::null_window_times);
    input.where.push_back(value.within(Grip::sum) + " IS NOT NULL");
    input.stage = Select::Stage::from;
  }
  const bool has_clash = std::ranges::any_of(input.names, [](const std::string& name) {
    return std::ranges::count(window_column_names, lower_case(name)) > 0;
  });
  if (input.stage != Select::Stage::table || has_clash) {
    Names taken;
    for (const char* name : window_column_names) taken.take(name);
    if (script.is_batch()) input.add("rowtime", {clock});
    input = view_without_names(input, taken, script);
    clock = script.is_batch() ? input.columns.back().sql : value_of(time, input.columns, script).clock;
    input.columns.resize(width);
    input.names.resize(width);
  }

  const auto interval = [&](Time ticks) { return ", " + interval_sql(span_in_ns(ticks, time.type)); };
  const bool slides = windows.slide != windows.size;
  input.from = fmt::format("TABLE({}(TABLE {}, DESCRIPTOR({}){}{}{}))", slides ? "HOP" : "TUMBLE", input.from,
                           clock, slides ? interval(windows.slide) : "", interval(windows.size),
                           windows.offset != 0 ? interval(windows.offset) : "");
  for (Value& column : input.columns) column.bound = Bound::none;
  input.add("window_start", {.sql = "`window_start`", .bound = Bound::window_start});
  input.add("window_end", {.sql = "`window_end`", .bound = Bound::window_end});
  input.stage = Select::Stage::from;
  input.traits.source = nullptr;
  return input;
}

void retract(Traits& traits, std::string_view step, Script& script) {
  if (script.is_batch()) return;
  script.note(Difference::retractions);
  if (traits.retracted_by.empty()) traits.retracted_by = step;
}

void check_on_late(join::OnLate on_late, std::string_view step) {
  if (on_late == join::OnLate::fail)
    refuse(step, "It has on_late = 'fail', and Flink never stops for a late row.");
}

std::int64_t span_in_ns(Time ticks, const Type& type) {
  std::int64_t span_ns = 0;
  if (__builtin_mul_overflow(ticks, type.tick_ns(), &span_ns) || span_ns == INT64_MIN)
    refuse("A span of more than 292 years", "Use a shorter one.");
  return span_ns;
}

}  // namespace tenon::flink
