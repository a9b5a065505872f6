#pragma once

#include <span>
#include <string_view>

namespace tenon::serve {

struct EmbeddedFile {
  /// The page's are under `page/`, and the examples' under `examples/`.
  std::string_view path;
  std::string_view bytes;
};

/// The build makes this: see web/CMakeLists.txt.
std::span<const EmbeddedFile> embedded_files();

}  // namespace tenon::serve
