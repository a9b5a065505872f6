#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "serve/workspace.h"

namespace tenon::serve {

/// The flows of a workspace, a file for each. A change names the revision that it starts from, and is refused
/// if the file has since become another, through any tab, server or editor. Any thread.
class FlowStore {
 public:
  explicit FlowStore(const Workspace& workspace) : workspace_(workspace) {}

  struct Entry {
    std::string name;
    std::int64_t modified_ms = 0;
  };
  /// The latest first.
  std::vector<Entry> list() const;

  struct Stored {
    std::string text;
    std::string revision;
  };
  Stored load(const std::string& name) const;

  /// With no revision, the flow must be new. Returns the new revision.
  std::string save(const std::string& name, const std::string& text,
                   const std::optional<std::string>& revision) const;
  void rename(const std::string& name, const std::string& new_name, const std::string& revision) const;
  void remove(const std::string& name, const std::optional<std::string>& revision) const;

 private:
  Descriptor lock() const;
  void expect(const std::string& name, const std::optional<std::string>& revision) const;

  const Workspace& workspace_;
};

}  // namespace tenon::serve
