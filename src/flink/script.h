#pragma once

#include <set>
#include <string>
#include <vector>

#include "flink/differences.h"
#include "flink/spelling.h"

namespace tenon::flink {

enum class Mode : std::uint8_t { streaming, batch };

/// The Flink script while it grows.
class Script {
 public:
  explicit Script(Mode mode) : mode_(mode) {}

  bool is_batch() const { return mode_ == Mode::batch; }
  /// A name that no other table or view has.
  std::string take_name(const std::string& wanted) { return names_.take(wanted); }

  /// Neither has its semicolon yet.
  void declare(std::string statement) { declarations_.push_back(std::move(statement)); }
  void insert(std::string statement) { inserts_.push_back(std::move(statement)); }
  void select(std::string query) { query_ = std::move(query); }

  void note(Difference difference) { differences_.insert(difference); }
  /// One that names something of this script.
  void note(const std::string& sentence);
  bool has_noted(Difference difference) const { return differences_.contains(difference); }
  /// A library that Flink does not come with.
  void need(const std::string& library) { libraries_.insert(library); }

  /// In a sink, a row replaces the last that had its key, whichever rows the two came from.
  void allow_upserts() { allows_upserts_ = true; }

  std::string text() const;

 private:
  Mode mode_;
  bool allows_upserts_ = false;
  Names names_;
  std::vector<std::string> declarations_;
  std::vector<std::string> inserts_;
  std::string query_;
  std::set<Difference> differences_;
  std::vector<std::string> sentences_;
  std::set<std::string> libraries_;
};

}  // namespace tenon::flink
