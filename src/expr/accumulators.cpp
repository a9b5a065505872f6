#include "expr/accumulators.h"

#include "expr/fold.h"

namespace tenon::expr {

using enum AggregateKind;

std::unique_ptr<Accumulators> make_accumulators(const Aggregate& aggregate) {
  if (aggregate.kind == approx_count_distinct) return make_sketch_accumulators();
  const bool keeps_values = fold_method(aggregate) != FoldMethod::merge || depends_on_arrival(aggregate) ||
                            aggregate.kind == min || aggregate.kind == max;
  return keeps_values ? make_value_accumulators(aggregate) : make_number_accumulators(aggregate);
}

FoldMethod fold_method(const Aggregate& aggregate) {
  if (aggregate.distinct || aggregate.kind == count_distinct || aggregate.kind == set)
    return FoldMethod::slide;
  return aggregate.kind == list || aggregate.kind == median ? FoldMethod::scan : FoldMethod::merge;
}

bool depends_on_arrival(const Aggregate& aggregate) {
  return aggregate.kind == first || aggregate.kind == last || aggregate.kind == list;
}

bool can_overflow(const Aggregate& aggregate) {
  return aggregate.kind == sum && aggregate.type.kind() != Kind::real;
}

}  // namespace tenon::expr
