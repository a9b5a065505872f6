// The steps that need no state: WHERE, the SELECT list, and UNNEST.

#include "data/gather.h"
#include "run/event_time.h"
#include "run/steps.h"

namespace tenon::run {
namespace {

class Filter final : public Transform {
 public:
  Filter(const plan::Filter& filter, const Context& context)
      : condition_(filter.condition), context_(context) {}

  Needs needs() const override {
    Needs needs = context_.needs;
    needs.add(condition_);
    return needs;
  }

  Batch apply(Batch batch) const override {
    const ColumnPtr holds =
        context_.problems.evaluate({&condition_, 1}, batch, context_.input_facts(0).is_result)[0];
    context_.needs.prune(batch);
    if (context_.input_facts(0).changes && context_.needs.has(context_.slots().deletes())) {
      make_deletes(batch, [&](std::size_t row) { return holds->values<std::uint8_t>()[row] == 0; });
      return batch;
    }
    const Buffer<std::uint32_t> rows = true_rows(*holds);
    return rows.size() == batch.rows ? batch : take(batch, rows);
  }

  Progress pass(const Progress& input) const override { return input; }

 private:
  expr::ExprPtr condition_;
  Context context_;
};

class Project final : public Transform {
 public:
  Project(const plan::Project& project, const Context& context) : context_(context) {
    for (std::size_t i = 0; i < project.columns.size(); ++i) {
      expressions_.push_back(context.needs.has(i) ? project.columns[i] : nullptr);
      if (context.needs.has(context.slots().stamp(i))) times_.emplace_back(i, EventTime(project.columns[i]));
    }
  }

  Needs needs() const override {
    Needs needs(context_.input_schema(0).size());
    for (const expr::ExprPtr& expression : expressions_) needs.add(expression);
    for (const auto& [column, time] : times_) time.add_needs(needs);
    needs.add_per_row(context_.needs);
    return needs;
  }

  Batch apply(Batch batch) const override {
    std::vector<ColumnPtr> values =
        context_.problems.evaluate(expressions_, batch, context_.input_facts(0).is_result);
    Batch out{batch.rows, std::move(values)};
    out.columns.resize(context_.slots().count());
    for (const auto& [column, time] : times_)
      out.columns[context_.slots().stamp(column)] = time.stamps(batch);
    pass_per_row(batch, out);
    return out;
  }

  Progress pass(const Progress& input) const override {
    Progress progress = combined({&input, 1}, expressions_.size());
    for (const auto& [column, time] : times_) progress.watermarks[column] = time.watermark(input);
    return progress;
  }

 private:
  Context context_;
  /// Null where the column is not needed.
  std::vector<expr::ExprPtr> expressions_;
  std::vector<std::pair<std::size_t, EventTime>> times_;
};

class Unnest final : public Transform {
 public:
  Unnest(const plan::Unnest& unnest, const Context& context)
      : unnest_(unnest), context_(context), passed_(context.input_schema(0).size()) {
    passed_.add_passed(context.needs);
    passed_.add_per_row(context.needs);
  }

  Needs needs() const override {
    Needs needs = passed_;
    needs.add(unnest_.array);
    return needs;
  }

  Batch apply(Batch batch) const override {
    const ColumnPtr arrays =
        context_.problems.evaluate({&unnest_.array, 1}, batch, context_.input_facts(0).is_result)[0];
    const Column& all_elements = *arrays->children[0];
    auto elements = make_column(all_elements.type);
    Buffer<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < batch.rows; ++row) {
      elements->append_rows(all_elements, arrays->offsets[row], arrays->length(row));
      if (arrays->length(row) == 0 && unnest_.keep_empty) elements->append_null();
      rows.resize(elements->size, row);
    }
    passed_.prune(batch);
    const Batch repeated = take(batch, rows);
    Batch out = context_.slots().empty_batch(rows.size());
    pass_columns(repeated, out);
    pass_per_row(repeated, out);
    out.columns[passed_.slots().width] = std::move(elements);
    return out;
  }

  Progress pass(const Progress& input) const override {
    Progress progress = input;
    progress.watermarks.emplace_back();
    return progress;
  }

 private:
  const plan::Unnest& unnest_;
  Context context_;
  Needs passed_;
};

}  // namespace

std::unique_ptr<Transform> make_step(const plan::Filter& filter, const Context& context) {
  return std::make_unique<Filter>(filter, context);
}

std::unique_ptr<Transform> make_step(const plan::Project& project, const Context& context) {
  return std::make_unique<Project>(project, context);
}

std::unique_ptr<Transform> make_step(const plan::Unnest& unnest, const Context& context) {
  return std::make_unique<Unnest>(unnest, context);
}

}  // namespace tenon::run
