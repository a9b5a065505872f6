#pragma once

#include <string>

#include "explain/causes.h"
#include "run/report.h"

namespace tenon::explain {

/// What became of a row in one join, for people and for programs.
struct Finding {
  /// The stream, and the row's `file:line`.
  std::string input;
  std::string place;
  /// From 1, in the order written; 0 if it is about no join.
  std::size_t join = 0;
  std::string side;
  std::string outcome;
  std::string reason;
  std::string message;
  /// The row that it matched or came nearest to, and by how much time it missed. Either may be empty.
  std::string nearest;
  std::string missed_by;
};

/// Puts verdicts into words.
class Narrator {
 public:
  /// They outlive it.
  Narrator(const Trace& trace, const run::Report& report) : trace_(trace), report_(report) {}

  /// With the row's input and place alone.
  Finding about(std::uint32_t row) const;
  /// `row` is the visit's own, or one that it was made from.
  Finding tell(std::uint32_t row, std::size_t join, std::size_t side, const Visit& visit,
               Causes& causes) const;

 private:
  struct Scene;

  std::string place(std::uint32_t row) const { return about(row).place; }
  std::string clause(const Scene& scene) const;
  static std::string no_such_key(const Scene& scene);
  static std::string out_of_reach(const Scene& scene);

  const Trace& trace_;
  const run::Report& report_;
};

}  // namespace tenon::explain
