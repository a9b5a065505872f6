#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/buffer.h"
#include "run/sink.h"
#include "state/appended_file.h"

namespace tenon::connect {

/// An output file of a run that has checkpoints. It is written where it stands.
class AppendedOutput final : public run::Rewindable {
 public:
  struct Settings {
    /// As the user has spelled it, so that a job can move with its folder.
    std::string name;
    std::string path;
    /// Whether every write is passed on at once.
    bool is_urgent = false;
    /// What a new file begins with, and the names of the columns that it says the file has.
    std::string header;
    std::vector<std::string> columns;
    std::function<void(const std::string& message)> warn;
  };

  explicit AppendedOutput(Settings settings)
      : settings_(std::move(settings)), file_(state::real_file_system(), settings_.path) {}

  void write(std::span<const char> bytes);

  std::string destination() const override;
  void check(std::string_view mark) override;
  void begin(std::string_view mark) override;
  std::string mark() override;
  void sync() override { file_.sync(); }

 private:
  void pass_on();

  Settings settings_;
  state::AppendedFile file_;
  Buffer<char> gathered_;
};

}  // namespace tenon::connect
