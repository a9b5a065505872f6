#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "connect/file_connectors.h"

namespace tenon::connect {

/// A test with an empty folder of its own, which holds the script.
class FolderTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + '/' + name; }

  void save(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name), std::ios::binary) << bytes;
  }

  std::string contents(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
    return bytes.str();
  }

  std::set<std::string> listing() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_))
      names.insert(entry.path().filename());
    return names;
  }

  static std::string make_folder() {
    std::string pattern = testing::TempDir() + "tenon-XXXXXX";
    return mkdtemp(pattern.data());
  }

  const std::string folder_ = make_folder();
  FileConnectors connectors_{{.script_path = path("job.sql")}};
};

template <class Exception, class Action>
testing::AssertionResult fails_with(std::string_view piece, Action action) {
  try {
    action();
  } catch (const Exception& error) {
    if (std::string_view(error.what()).find(piece) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "it did not fail with: " << piece;
}

}  // namespace tenon::connect
