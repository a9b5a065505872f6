// Usage: fuzz_replay TARGET FOLDER
// Gives a target each file of a folder, in a build that has no libFuzzer.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "fuzz/targets.h"

int main(int count, char** arguments) try {
  using namespace tenon::fuzz;
  const std::map<std::string, void (*)(std::string_view)> targets = {
      {"avro", avro_target}, {"checkpoint", checkpoint_target}, {"csv", csv_target}, {"flow", flow_target},
      {"json", json_target}, {"request", request_target},       {"sql", sql_target}, {"times", times_target}};
  require(count == 3 && targets.contains(arguments[1]), "a target and a folder are named");
  require(!std::filesystem::is_empty(arguments[2]), "the folder has inputs");
  for (const auto& file : std::filesystem::directory_iterator(arguments[2])) {
    std::cerr << file.path().filename().string() << '\n';
    std::ostringstream bytes;
    bytes << std::ifstream(file.path()).rdbuf();
    targets.at(arguments[1])(bytes.str());
  }
  return 0;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
