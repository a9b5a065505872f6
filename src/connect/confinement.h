#pragma once

#include <string>

#include "plan/options.h"

// Keeping a script within one folder, which ends in a slash.
namespace tenon::connect {

inline constexpr std::string_view flow_suffix = ".flow.json";

/// The path to open. Throws a UsageError unless it is relative, and stays inside through any links. The file
/// need not exist.
std::string path_inside(const std::string& folder, const std::string& written);

/// Whether `path_inside` takes it.
bool is_inside(const std::string& folder, const std::string& written);

/// Throws an OptionError for an option of any connector that would reach a file outside, or a flow, or load
/// or run code.
void check_confined(const plan::Options& options, const std::string& folder);

}  // namespace tenon::connect
