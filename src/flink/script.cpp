#include "flink/script.h"

#include <fmt/core.h>

#include <algorithm>

namespace tenon::flink {

void Script::note(const std::string& sentence) {
  if (std::ranges::find(sentences_, sentence) == sentences_.end()) sentences_.push_back(sentence);
}

std::string Script::text() const {
  std::string text = comment_sql("Flink SQL for Flink 2.x, exported by Tenon.");
  if (!libraries_.empty())
    text +=
        comment_sql(fmt::format("It needs {}.", joined(std::vector(libraries_.begin(), libraries_.end()))));
  if (!differences_.empty() || !sentences_.empty()) text += "--\n" + comment_sql("What differs from Tenon:");
  for (const Difference difference : differences_)
    text += comment_sql(fmt::format("- {}", difference_text(difference)));
  for (const std::string& sentence : sentences_) text += comment_sql("- " + sentence);

  text += fmt::format("\nSET 'execution.runtime-mode' = '{}';\n", is_batch() ? "batch" : "streaming");
  text += "SET 'table.local-time-zone' = 'UTC';\n";
  // The clause ON CONFLICT would not parse before Flink 2.3.
  if (allows_upserts_) text += "SET 'table.exec.sink.require-on-conflict' = 'false';\n";
  for (const std::string& declaration : declarations_) text += fmt::format("\n{};\n", declaration);
  // In one set they are one job, which reads each input once.
  if (inserts_.size() > 1) text += "\nEXECUTE STATEMENT SET\nBEGIN\n";
  for (const std::string& insert : inserts_) text += fmt::format("\n{};\n", insert);
  if (inserts_.size() > 1) text += "\nEND;\n";
  if (!query_.empty()) text += fmt::format("\n{};\n", query_);
  return text;
}

}  // namespace tenon::flink
