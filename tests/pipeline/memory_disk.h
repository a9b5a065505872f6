#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "base/bytes.h"
#include "pipeline/graph.h"
#include "state/file_system.h"
#include "tenon/pipeline.h"

namespace tenon::test {

/// One folder in memory, so that thousands of checkpoints cost no sync.
class MemoryDisk final : public state::FileSystem {
 public:
  void take_checkpoints_of(Pipeline& pipeline, Duration interval = std::chrono::hours(1000)) {
    detail::graph_of(pipeline).checkpoint_to("state", {interval}, *this);
  }

  std::unique_ptr<state::File> open(const std::string& path) override {
    return files_.contains(path) ? std::make_unique<File>(*this, files_.at(path)) : nullptr;
  }
  std::unique_ptr<state::File> create(const std::string& path, Readers /*readers*/) override {
    before_change();
    files_[path] = std::make_shared<std::string>();
    return open(path);
  }
  std::unique_ptr<state::File> create_temporary(const std::string& /*folder*/) override {
    return std::make_unique<File>(*this, std::make_shared<std::string>());
  }
  void rename(const std::string& from, const std::string& to) override {
    before_change();
    files_[to] = files_.extract(from).mapped();
  }
  void remove(const std::string& path) noexcept override { files_.erase(path); }

  void make_folder(const std::string& /*folder*/) override {}
  std::vector<std::string> names_in(const std::string& folder) override {
    std::vector<std::string> names;
    for (const auto& [path, bytes] : files_) names.push_back(path.substr(folder.size() + 1));
    return names;
  }
  void sync_folder(const std::string& /*folder*/) override { before_change(); }
  std::unique_ptr<Lock> try_lock(const std::string& /*folder*/) override { return std::make_unique<Lock>(); }

  std::size_t bytes_stored() const {
    std::size_t total = 0;
    for (const auto& [path, bytes] : files_) total += bytes->size();
    return total;
  }

  /// Before each write, sync, creation and renaming. It may throw.
  std::function<void()> before_change = [] {};
  std::size_t bytes_written = 0;

 private:
  class File final : public state::File {
   public:
    File(MemoryDisk& disk, std::shared_ptr<std::string> bytes) : disk_(disk), bytes_(std::move(bytes)) {}

    std::uint64_t size() override { return bytes_->size(); }
    void read(std::uint64_t offset, std::span<char> out) override {
      ByteReader::require(offset + out.size() <= size());
      bytes_->copy(out.data(), out.size(), offset);
    }
    void write(std::uint64_t offset, std::span<const char> bytes) override {
      disk_.before_change();
      disk_.bytes_written += bytes.size();
      bytes_->replace(offset, bytes.size(), bytes.data(), bytes.size());
    }
    void truncate(std::uint64_t size) override { bytes_->resize(size); }
    void sync() override { disk_.before_change(); }

   private:
    MemoryDisk& disk_;
    std::shared_ptr<std::string> bytes_;
  };

  std::map<std::string, std::shared_ptr<std::string>> files_;
};

/// Has the lines take part in checkpoints, as an output that is cut back to its mark.
inline void cut_back_on_resume(Pipeline& pipeline, const std::string& name, std::vector<std::string>& lines) {
  pipeline.on_checkpoint(
      name, {.mark = [&lines] { return encoded(lines.size()); },
             .resume = [&lines](std::string_view mark) { lines.resize(decoded<std::size_t>(mark)); }});
}

}  // namespace tenon::test
