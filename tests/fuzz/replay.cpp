// Usage: fuzz_replay TARGET FOLDER
// Gives a target each file of a folder, in a build that has no libFuzzer.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "fuzz/targets.h"

namespace tenon::fuzz {
namespace {

void replay(const std::string& target, const std::filesystem::path& folder) {
  const std::map<std::string, void (*)(std::string_view)> targets = {
      {"avro", avro_target}, {"checkpoint", checkpoint_target}, {"csv", csv_target}, {"flow", flow_target},
      {"json", json_target}, {"request", request_target},       {"sql", sql_target}, {"times", times_target}};
  require(targets.contains(target), "there is such a target");
  require(!std::filesystem::is_empty(folder), "the folder has inputs");
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    std::cerr << file.path().filename().string() << '\n';
    std::ostringstream bytes;
    bytes << std::ifstream(file.path()).rdbuf();
    targets.at(target)(bytes.str());
  }
}

}  // namespace
}  // namespace tenon::fuzz

int main(int count, char** arguments) try {
  tenon::fuzz::require(count == 3, "a target and a folder are named");
  tenon::fuzz::replay(arguments[1], arguments[2]);
  return 0;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
