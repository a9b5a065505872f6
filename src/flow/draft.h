#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "flow/merge.h"
#include "flow/stream.h"
#include "sql/spelling.h"

namespace tenon::flow {

struct Problem {
  /// Such as `condition` or `branches.1.key`; empty for the node as a whole.
  std::string setting;
  std::string message;
};

/// One node on its way to SQL, and what is found to be wrong with it. Each reader of a setting notes a
/// problem if it has one, and then returns a stand-in, so that the other settings are checked too.
class Draft {
 public:
  /// Binds statements that create the name after those of the node's inputs, and notes their problems.
  using Probe = std::function<std::optional<Stream>(Draft& draft, const std::string& statements)>;

  Draft(const Node& its_node, std::vector<Stream> its_inputs, Probe probe)
      : node(its_node), settings(node.settings), inputs(std::move(its_inputs)), probe_(std::move(probe)) {}

  std::optional<Stream> probe(const std::string& statements) { return probe_(*this, statements); }

  /// The binder can't be asked while a node has such a problem.
  void refuse(std::string setting, std::string message);
  bool is_refused() const { return is_refused_; }

  /// What the user has typed, if it is one whole expression, query or type. `missing` says what to enter.
  std::string typed(const std::string& setting, sql::Fragment kind, const std::string& text,
                    const std::string& missing);
  /// Notes that a fault of the binder within this SQL is one of that setting. Returns the SQL.
  std::string mark(std::string setting, std::string sql);
  std::string setting_at(std::string_view statements, std::size_t offset) const;

  enum class Least : std::uint8_t { any, zero, above_zero };
  std::int64_t span_ns(const std::string& setting, const std::string& text, Least least);
  /// A time of an input: the chosen one, else its event time.
  Path time(const std::string& setting, const Path& chosen, const Stream& input);
  /// The call of an aggregator. `rows` is what to count if there is no argument.
  std::string aggregate(const std::string& setting, const std::string& aggregator,
                        const std::string& argument, const std::string& rows);

  /// The list after SELECT, from the candidates and the setting `output`.
  std::string select(const std::vector<Candidate>& candidates);
  /// The statement that gives the node's name to a query.
  std::string view(const std::string& query) const;

  const Node& node;
  const Settings& settings;
  std::vector<Stream> inputs;

  std::vector<Problem> problems;
  std::vector<Problem> warnings;
  std::optional<Merged> merged;

 private:
  void warn_of_lost_times();

  Probe probe_;
  bool is_refused_ = false;
  /// Settings, each with its SQL.
  std::vector<std::pair<std::string, std::string>> marks_;
};

/// The top-level properties of an input.
std::vector<Candidate> candidates_of(const Stream& input, Side side);

/// The items of a SELECT, one to a line.
std::string select_list(const std::vector<std::string>& items);

}  // namespace tenon::flow
