#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "base/function_ref.h"
#include "pipeline/hub.h"
#include "pipeline/items.h"
#include "tenon/detail/nodes.h"

namespace tenon::detail {

/// A slot for each question that a lookup may have open, where its answer waits for the runner. All of it is
/// made beforehand, so that an answer allocates nothing.
class ReplySlots final : public ReplyBox {
 public:
  ReplySlots(std::shared_ptr<Hub> hub, const ItemType& value_type, std::size_t slots);
  ~ReplySlots() override;

  void answer(Ticket ticket, void* value, std::exception_ptr error) override;
  void abandon(Ticket ticket) noexcept override;
  std::stop_token stop_token(Ticket ticket) override;

  // For the runner.

  struct Answer {
    /// It may be moved from.
    void* value = nullptr;
    std::exception_ptr error;
  };

  /// The ticket for a slot's next attempt. Any earlier one is void.
  Ticket ticket(std::uint32_t slot) const { return {slot, slots_[slot].attempt}; }
  /// Gives each answer that has come, and ends its attempt. Returns whether there was any.
  bool collect(FunctionRef<void(std::uint32_t slot, const Answer&)> take);
  /// Ends an attempt, answered or not, and stops its token.
  void cancel(std::uint32_t slot);

 private:
  struct Slot {
    std::uint64_t attempt = 0;
    bool is_answered = false;
    bool has_value = false;
    std::exception_ptr error;
    /// Made only if someone asks for its token.
    std::optional<std::stop_source> stop;
  };

  bool is_open(Ticket ticket) const;
  /// Returns the attempt's stop source, if it has one.
  std::optional<std::stop_source> end_attempt(std::uint32_t slot);

  const std::shared_ptr<Hub> hub_;
  const ItemType& value_type_;
  Room values_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> answered_;
  std::vector<std::uint32_t> collecting_;
};

}  // namespace tenon::detail
