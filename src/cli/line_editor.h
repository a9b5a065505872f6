#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tenon::cli {

/// Reads lines from the terminal, with editing, history and completion.
class LineEditor {
 public:
  /// Given the text before the cursor, it says how much of its end is to be completed, and with what.
  struct Completions {
    std::size_t typed_bytes = 0;
    std::vector<std::string> candidates;
  };
  using Complete = std::function<Completions(const std::string& before_cursor)>;

  enum class Outcome : std::uint8_t { line, interrupted, ended };

  /// With an empty path, the history is not kept.
  LineEditor(std::string history_path, Complete complete);
  ~LineEditor();

  Outcome read(std::string prompt, std::string& line);
  void remember(const std::string& statement);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon::cli
