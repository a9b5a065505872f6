// The steps that pass rows on as they are: UNION ALL and LIMIT.

#include <algorithm>
#include <numeric>

#include "data/gather.h"
#include "run/steps.h"

namespace tenon::run {
namespace {

class Union final : public Operator {
 public:
  explicit Union(const Context& context) : context_(context), in_turn_(context.node.inputs.size()) {}

  std::string name() const override { return "UNION ALL"; }
  Needs needs(std::size_t /*input*/) const override { return context_.needs; }

  void accept(std::size_t input, std::unique_ptr<Parcel> parcel, Outlet& outlet) override {
    if (parcel->batch.columns[context_.slots().turn()]) {
      in_turn_[input].push_back(std::move(parcel->batch));
    } else {
      outlet.emit([batch = std::move(parcel->batch)] { return batch; });
    }
  }

  Progress finish_step(std::span<const Progress> inputs, Outlet& outlet) override {
    std::vector<Batch> batches;
    for (std::vector<Batch>& of_input : in_turn_) {
      std::ranges::move(of_input, std::back_inserter(batches));
      of_input.clear();
    }
    if (!batches.empty())
      outlet.emit([batches = std::move(batches)] { return in_reading_order(concatenate(batches)); });

    Progress progress = combined(inputs, context_.slots().width);
    for (std::size_t column = 0; column < progress.watermarks.size(); ++column) {
      Watermark least{end_of_time};
      for (const Progress& input : inputs) least = earlier(least, input.watermark(column));
      progress.watermarks[column] = least;
    }
    return progress;
  }

 private:
  static Batch in_reading_order(const Batch& batch) {
    const auto* turns = batch.columns[Slots::of(batch).turn()]->values<std::int64_t>();
    Buffer<std::uint32_t> order(batch.rows);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [turns](std::uint32_t row) { return turns[row]; });
    return take(batch, order);
  }

  Context context_;
  /// For each input: the step's batches whose order a later step depends on.
  std::vector<std::vector<Batch>> in_turn_;
};

class Limit final : public Stateful {
 public:
  Limit(const plan::Limit& limit, const Context& context)
      : limit_(limit),
        needs_(context.needs),
        to_skip_(limit.offset),
        to_give_(limit.count.value_or(~std::uint64_t{0})) {}

  std::string name() const override { return "LIMIT"; }
  Needs needs(std::size_t /*input*/) const override { return needs_; }
  Reading reading() const override { return {.ordered = {true}}; }

  void accept(std::size_t /*input*/, std::unique_ptr<Parcel> parcel, Outlet& outlet) override {
    const std::size_t first = std::min<std::uint64_t>(to_skip_, parcel->batch.rows);
    const std::size_t count = std::min<std::uint64_t>(to_give_, parcel->batch.rows - first);
    to_skip_ -= first;
    to_give_ -= count;
    if (count > 0)
      outlet.emit([batch = std::move(parcel->batch), first, count] { return slice(batch, first, count); });
  }

  bool is_satisfied() const override { return to_give_ == 0; }

  Progress finish_step(std::span<const Progress> inputs, Outlet& /*outlet*/) override { return inputs[0]; }

  Fit fit() const override {
    return {.shape = {
                {"kind", "limit"},
                {"numbers", std::to_string(limit_.count.value_or(0)) + ' ' + std::to_string(limit_.offset)}}};
  }
  bool takes_log() const override { return false; }
  void save(Saver& saver, Outlet& /*outlet*/) override {
    ByteWriter head;
    head.put(to_skip_, to_give_);
    saver.head(head.view());
  }
  void load_head(ByteReader& head, Outlet& /*outlet*/) override { head.into(to_skip_, to_give_); }
  void load_rows(Batch /*batch*/, Outlet& /*outlet*/) override {}

 private:
  const plan::Limit& limit_;
  Needs needs_;
  std::uint64_t to_skip_;
  std::uint64_t to_give_;
};

}  // namespace

std::unique_ptr<Operator> make_step(const plan::Union& /*all*/, const Context& context) {
  return std::make_unique<Union>(context);
}

std::unique_ptr<Stateful> make_step(const plan::Limit& limit, const Context& context) {
  return std::make_unique<Limit>(limit, context);
}

}  // namespace tenon::run
