#include "cli/completion.h"

namespace tenon::cli {
namespace {

using Words = std::vector<std::string>;

Words values_of(const std::string& option) {
  const std::map<std::string, Words> values = {
      {"--format", {"table", "csv", "tsv", "jsonl", "parquet", "excel"}},
      {"--on-error", {"fail", "skip"}},
      {"--log-format", {"text", "json"}},
      {"-o", {":files"}},
      {"--output", {":files"}},
      {"--report", {":files"}},
      {"--dead-letter", {":files"}},
      {"--log-unmatched", {":files"}},
      {"--checkpoint", {":folders"}},
      {"--workspace", {":folders"}},
  };
  const auto found = values.find(option);
  return found == values.end() ? Words() : found->second;
}

Words words_after(const Grammar& grammar, const Words& before, bool is_option) {
  Words words;
  if (before.empty()) {
    for (const auto& [name, command] : grammar) words.push_back(name);
    words.insert(words.end(), {"--help", "--version"});
    return words;
  }
  const auto found = grammar.find(before.front());
  if (found == grammar.end()) return words;
  const CommandWords& command = found->second;
  if (const auto last = command.options.find(before.back()); last != command.options.end() && last->second)
    return values_of(last->first);
  if (!is_option && command.takes_script) return {":files"};
  for (const auto& [name, takes_value] : command.options) {
    if (name.starts_with("--")) words.push_back(name);
  }
  return words;
}

}  // namespace

std::string complete(const Grammar& grammar, Words words) {
  const std::string begun = words.empty() || words.back() == "=" ? "" : words.back();
  if (!words.empty()) words.pop_back();
  // bash makes three words of --format=csv.
  std::erase(words, "=");
  std::string lines;
  for (const std::string& word : words_after(grammar, words, begun.starts_with('-'))) {
    if (word.starts_with(':') || word.starts_with(begun)) lines += word + '\n';
  }
  return lines;
}

}  // namespace tenon::cli
