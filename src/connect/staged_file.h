#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/descriptor.h"

namespace tenon::connect {

/// A new file that no one sees until it is published. Where the file system allows, it has no name till then,
/// so nothing is left of it however the process ends; elsewhere it has a hidden one.
class StagedFile {
 public:
  enum class Naming : std::uint8_t { none_if_possible, hidden };

  /// `name` is for messages. The file gets the permissions of the one that it is to replace, if any.
  StagedFile(std::string name, std::string path, Naming naming = Naming::none_if_possible);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  int descriptor() const { return file_.number(); }

  /// Puts it at its path in one step, in place of what is there. It can still be written after that.
  void publish();

 private:
  void choose_hidden_name();
  void forget_hidden_name();

  std::string name_;
  std::string path_;
  Descriptor file_;
  std::string hidden_path_;
  bool published_ = false;
};

/// Removes every staged file that has a hidden name. For the handler of a signal that ends the process.
void remove_staged_files() noexcept;

}  // namespace tenon::connect
