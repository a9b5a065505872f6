#pragma once

#include <exception>
#include <string_view>

// What goes to standard error. Any thread.
namespace tenon::cli {

/// From now on, each message is a line of JSON.
void log_as_json();

/// In one write. If that fails there is no one left to tell.
void show(std::string_view text);

/// `warning: ...`, on a line of its own.
void tell(std::string_view label, std::string_view message);

void tell_of(const std::exception& error);

/// On a terminal: a line that the next one replaces, and that makes way for any message.
void show_status(std::string_view line);
/// While it is not allowed, there is none.
void allow_status(bool is_allowed);

}  // namespace tenon::cli
