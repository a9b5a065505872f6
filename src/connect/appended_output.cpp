#include "connect/appended_output.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/limits.h"

namespace tenon::connect {

std::string AppendedOutput::destination() const {
  return std::filesystem::path(settings_.name).lexically_normal();
}

void AppendedOutput::write(std::span<const char> bytes) {
  if (!settings_.is_urgent && gathered_.size() + bytes.size() < limits::gathered_bytes)
    return gathered_.append(bytes);
  pass_on();
  file_.write(bytes);
}

void AppendedOutput::pass_on() {
  file_.write(gathered_);
  gathered_.clear();
}

void AppendedOutput::check(std::string_view mark) {
  const std::string name = quoted_path(settings_.name);
  if (mark.empty()) {
    if (const auto status = status_of(settings_.path); status && status->st_size > 0) {
      throw UsageError(
          fmt::format("the checkpoint knows no output {}, and to go on would write over that file. Spell "
                      "its path as the last run did, or remove it",
                      name));
    }
    return;
  }
  ByteReader in(mark);
  file_.check(in.text());
  std::vector<std::string> columns(in.count());
  for (std::string& column : columns) column = in.text();
  if (columns.size() != settings_.columns.size()) {
    throw UsageError(
        fmt::format("the output {} has a header of {} columns, and the query now gives {}. Name another "
                    "file for the results that are still to come",
                    name, columns.size(), settings_.columns.size()));
  }
  if (columns != settings_.columns)
    settings_.warn(fmt::format("the query's columns have other names now, and {} keeps its header.", name));
  settings_.columns = std::move(columns);
}

void AppendedOutput::begin(std::string_view mark) {
  file_.begin(mark.empty() ? mark : ByteReader(mark).text());
  if (file_.size() == 0) write(settings_.header);
}

std::string AppendedOutput::mark() {
  pass_on();
  ByteWriter mark;
  mark.text(file_.mark());
  mark.count(settings_.columns.size());
  for (const std::string& column : settings_.columns) mark.text(column);
  return mark.string();
}

}  // namespace tenon::connect
