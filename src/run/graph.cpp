#include "run/graph.h"

#include <algorithm>

#include "data/gather.h"
#include "run/event_time.h"
#include "run/keeper.h"
#include "run/steps.h"

namespace tenon::run {
namespace {

class SinkOperator final : public Operator {
 public:
  SinkOperator(Sink& sink, const plan::Sink& planned, const Schema& schema, const Facts& facts,
               Tracer* tracer)
      : sink_(sink),
        name_(planned.name),
        width_(schema.size()),
        takes_deletes_(!planned.primary_key.empty()),
        tracer_(tracer) {
    for (std::size_t column = 0; planned.is_tap && column < width_; ++column) {
      if (facts.clocks[column] != Clock::none && schema[column].type.is_instant())
        watched_times_.push_back(column);
    }
  }

  std::string name() const override { return "write"; }

  Needs needs(std::size_t /*input*/) const override {
    Needs needs(width_);
    if (tracer_ != nullptr) needs.add_origin();
    for (std::size_t column = 0; tracer_ == nullptr && column < width_; ++column) needs.add(column);
    for (const std::size_t column : watched_times_) needs.add(needs.slots().stamp(column));
    if (takes_deletes_) needs.add(needs.slots().deletes());
    return needs;
  }

  std::unique_ptr<Parcel> prepare(std::size_t /*input*/, Batch batch) const override {
    if (const ColumnPtr& origins = batch.columns[Slots{width_}.origin()]; origins && tracer_ != nullptr)
      tracer_->written(*origins);
    ColumnPtr deletes = batch.columns[Slots{width_}.deletes()];
    batch.columns.resize(width_);
    if (takes_deletes_) batch.columns.push_back(std::move(deletes));
    auto parcel = std::make_unique<EncodedRows>();
    parcel->batch.rows = batch.rows;
    parcel->encoded = sink_.encode(batch);
    return parcel;
  }

  void accept(std::size_t /*input*/, std::unique_ptr<Parcel> parcel, Outlet& /*outlet*/) override {
    sink_.write(std::move(static_cast<EncodedRows&>(*parcel).encoded));
    written_ += parcel->batch.rows;
  }

  Progress finish_step(std::span<const Progress> inputs, Outlet& /*outlet*/) override {
    sink_.advance(inputs[0]);
    sink_.tick();
    return inputs[0];
  }
  void interrupt() override { sink_.interrupt(); }
  void report(Report& report) const override { report.outputs.push_back({name_, written_}); }

 private:
  struct EncodedRows : Parcel {
    std::span<const char> bytes_to_write() const override { return encoded.bytes; }
    std::span<const char> bytes_left_over() const override {
      return bytes_to_write().last(std::min(encoded.bytes.size(), encoded.most_left_over));
    }

    Encoded encoded;
  };

  Sink& sink_;
  std::string name_;
  std::size_t width_;
  bool takes_deletes_;
  /// The columns whose watermarks the sink is to be told.
  std::vector<std::size_t> watched_times_;
  /// With one, the sink gets no columns.
  Tracer* tracer_;
  std::uint64_t written_ = 0;
};

template <class... Steps>
bool is_any_of(const plan::Node& node) {
  return (std::holds_alternative<Steps>(node.step) || ...);
}

std::vector<Clock> clocks_of(const plan::Plan& plan, const plan::Node& node,
                             const std::vector<Facts>& facts) {
  std::vector<Clock> clocks(node.schema.size(), Clock::none);
  if (const auto* scan = std::get_if<plan::Scan>(&node.step)) {
    if (const auto& watermark = plan.sources[scan->source].watermark)
      clocks[watermark->column] = Clock::reading;
    return clocks;
  }
  const std::vector<Clock>& first = facts[node.inputs[0]].clocks;
  if (const auto* project = std::get_if<plan::Project>(&node.step)) {
    std::ranges::transform(project->columns, clocks.begin(),
                           [&](const expr::ExprPtr& column) { return EventTime(column).clock(first); });
  } else if (is_any_of<plan::Union>(node)) {
    clocks = first;
    for (const plan::NodeId input : node.inputs) {
      std::ranges::transform(clocks, facts[input].clocks, clocks.begin(),
                             [](Clock a, Clock b) { return std::min(a, b); });
    }
  } else if (is_any_of<plan::Filter, plan::Unnest, plan::AssignWindows, plan::Limit>(node)) {
    std::ranges::copy(first, clocks.begin());
    if (const auto* assign = std::get_if<plan::AssignWindows>(&node.step)) {
      std::fill(clocks.end() - 2, clocks.end(),
                std::min(Clock::derived, EventTime(assign->time).clock(first)));
    }
  } else if (is_any_of<plan::Lookup>(node)) {
    std::ranges::transform(first, clocks.begin(),
                           [](Clock clock) { return std::min(clock, Clock::derived); });
  } else if (!is_any_of<plan::Sort>(node)) {
    // Only the order of reading and a message hang on this, so a guess will do.
    const bool has_clock = std::ranges::any_of(first, [](Clock clock) { return clock != Clock::none; });
    std::ranges::fill(clocks, has_clock ? Clock::derived : Clock::none);
  }
  return clocks;
}

Facts facts_of_node(const plan::Plan& plan, const plan::Node& node, const std::vector<Facts>& earlier) {
  Facts facts{
      .is_result = is_any_of<plan::Join, plan::Lookup, plan::AggregateJoin, plan::Group, plan::Sort>(node),
      .clocks = clocks_of(plan, node, earlier)};
  if (const auto* scan = std::get_if<plan::Scan>(&node.step)) {
    facts.sources = {scan->source};
    facts.live = is_live(plan, scan->source);
    facts.changes = plan.sources[scan->source].changes;
  } else {
    facts.changes = earlier[node.inputs[0]].changes;
  }
  for (const plan::NodeId input : node.inputs) {
    facts.is_result |= earlier[input].is_result;
    facts.live |= earlier[input].live;
    for (const std::size_t source : earlier[input].sources) {
      const auto same = std::ranges::equal_range(facts.sources, source);
      if (same.size() < 2) facts.sources.insert(same.end(), source);
    }
  }
  return facts;
}

}  // namespace

std::vector<Facts> facts_of(const plan::Plan& plan) {
  std::vector<Facts> facts;
  for (const plan::Node& node : plan.nodes) facts.push_back(facts_of_node(plan, node, facts));
  return facts;
}

bool is_live(const plan::Plan& plan, std::size_t source) {
  if (plan.sources[source].endless) return true;
  return !plan.sources[source].options && !plan.changes.empty() && plan.changes.back().live;
}

Batch Graph::Edge::select(Batch batch) const {
  ColumnPtr deletes = batch.columns[needs.slots().deletes()];
  needs.prune(batch);
  batch.columns[needs.slots().deletes()] = std::move(deletes);
  if (!needs.has(needs.slots().deletes())) drop_deletes(batch);
  return batch;
}

Graph::Graph(const plan::Plan& plan, std::span<const std::unique_ptr<Sink>> sinks, Connectors& connectors,
             Problems& problems, Storage& storage, std::size_t shards)
    : storage_(storage),
      facts_(facts_of(plan)),
      vertices_(plan.nodes.size() + plan.sinks.size()),
      scans_(plan.sources.size()) {
  for (const plan::Node& node : plan.nodes) needs_.emplace_back(node.schema.size());
  for (std::size_t i = 0; i < plan.sinks.size(); ++i) {
    const plan::Sink& sink = plan.sinks[i];
    Vertex& vertex = vertices_[plan.nodes.size() + i];
    vertex.op = std::make_unique<SinkOperator>(*sinks[i], sink, plan.nodes[sink.input].schema,
                                               facts_[sink.input], problems.tracer());
    vertex.is_sink = true;
    connect(plan.nodes.size() + i, {&sink.input, 1});
  }
  // From the sinks back, so that each step knows what is needed of it.
  for (std::size_t id = plan.nodes.size(); id-- > 0;) {
    const plan::Node& node = plan.nodes[id];
    Vertex& vertex = vertices_[id];
    vertex.width = node.schema.size();
    const Context context{plan, node, needs_[id], facts_, problems, storage, shards};
    const auto keep = [&](auto make) {
      auto keeper = std::make_unique<Keeper>(make, context);
      keepers_.insert(keepers_.begin(), keeper.get());
      vertex.op = std::move(keeper);
    };
    std::visit(
        [&]<class Step>(const Step& step) {
          if constexpr (std::is_same_v<Step, plan::Scan>) {
            add_needs_of(problems.tracer(), id, needs_[id]);
            scans_[step.source].vertex = id;
            scans_[step.source].needs = &needs_[id];
          } else if constexpr (std::is_same_v<Step, plan::Lookup>) {
            keep([&step, context, &connectors] { return make_step(step, context, connectors); });
          } else if constexpr (std::is_same_v<decltype(make_step(step, context)),
                                              std::unique_ptr<Stateful>>) {
            keep([&step, context] { return make_step(step, context); });
          } else if constexpr (std::is_same_v<decltype(make_step(step, context)),
                                              std::unique_ptr<Transform>>) {
            vertex.transform = make_step(step, context);
          } else {
            vertex.op = make_step(step, context);
          }
        },
        node.step);
    connect(id, node.inputs);
  }
}

void Graph::connect(std::size_t vertex, std::span<const plan::NodeId> inputs) {
  Vertex& own = vertices_[vertex];
  own.inputs = inputs.size();
  const Reading reading = own.op ? own.op->reading() : Reading{};
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    Needs needs = own.transform ? own.transform->needs() : own.op->needs(input);
    // A union on the way puts its rows in order by their turns.
    if (input < reading.ordered.size() && reading.ordered[input]) needs.add(needs.slots().turn());
    needs_[inputs[input]].add(needs);
    vertices_[inputs[input]].edges.push_back({vertex, input, std::move(needs)});
  }
  note_reading(reading, inputs);
}

void Graph::note_reading(const Reading& reading, std::span<const plan::NodeId> inputs) {
  std::vector<std::size_t> all;
  for (std::size_t input = 0; input < reading.ordered.size(); ++input) {
    const Facts& facts = facts_[inputs[input]];
    if (!reading.ordered[input] || facts.is_result) continue;
    for (const std::size_t source : facts.sources) scans_[source].ordered = true;
    if (facts.sources.size() > 1) read_together(facts.sources);
    all.insert(all.end(), facts.sources.begin(), facts.sources.end());
  }
  if (reading.interleaved) read_together(all);
  const auto has_one_source = [this](plan::NodeId input) { return facts_[input].sources.size() == 1; };
  if (reading.reach_ns && std::ranges::all_of(inputs, has_one_source)) {
    meetings_.push_back({{facts_[inputs[0]].sources[0], facts_[inputs[1]].sources[0]}, *reading.reach_ns});
  }
  if (reading.load_first) {
    for (const std::size_t source : facts_[inputs[*reading.load_first]].sources)
      scans_[source].load_first = true;
  }
}

void Graph::read_together(std::span<const std::size_t> sources) {
  const std::size_t group = groups_++;
  for (const std::size_t source : sources) {
    const std::optional<std::size_t> old = std::exchange(scans_[source].group, group);
    for (Scan& scan : scans_) {
      if (old && scan.group == old) scan.group = group;
    }
  }
}

}  // namespace tenon::run
