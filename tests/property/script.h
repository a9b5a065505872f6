#pragma once

#include <map>
#include <string>

#include "property/scenario.h"

namespace tenon::property {

struct Script {
  std::string text;
  /// The id of the row that each line inserts.
  std::map<Number, Number> id_at_line;
};

Script write_script(const Scenario& scenario);

std::string file_name(std::size_t input, std::size_t partition);

/// The script, and in comments its files and settings: all that it takes to run a scenario by hand.
std::string describe(const Scenario& scenario);

}  // namespace tenon::property
