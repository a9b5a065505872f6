#pragma once

#include <optional>
#include <string>
#include <vector>

#include "join/ledger.h"
#include "property/scenario.h"

namespace tenon::property {

/// What a run gives, as lines of text, so that the engine's and the reference's can be compared and shown.
struct Answer {
  std::vector<std::string> rows;
  std::vector<std::string> ledger;
  std::vector<std::string> dead_letters;
  /// Why the run stopped, if it did.
  std::optional<std::string> failure;
};

std::string cell(Maybe number);
/// To six places, as the last digits of a floating-point aggregate are not fixed.
std::string real_cell(double number);
std::string text_cell(const std::optional<std::string>& text);
std::string list_cell(const std::vector<Number>& values);
std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// The columns that stand for a key, as in an INSERT: `k`, and for a composite key `k2`.
std::vector<std::string> key_cells(KeyType type, Maybe key);
/// Key 0 is zero or empty in every part, as a NULL is in memory. Long keys differ only at their far end.
Maybe integer_part(KeyType type, Maybe key);
std::optional<std::string> text_part(KeyType type, Maybe key);

std::string input_line(std::string_view name, std::uint64_t read, std::uint64_t rejected);
std::string join_line(std::string_view kind, std::uint64_t emitted, const std::vector<join::Counts>& sides);
std::string group_line(std::uint64_t rows, std::uint64_t late, std::uint64_t null_time,
                       std::uint64_t emitted);
std::string dead_letter_line(std::string_view reason, std::string_view input, Number id);

/// Empty if the engine's answer is one that the rules allow.
std::string differences(const Scenario& scenario, const Answer& expected, const Answer& actual);

}  // namespace tenon::property
