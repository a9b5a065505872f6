#pragma once

#include <memory>
#include <string>

#include "base/error.h"
#include "run/engine.h"

namespace tenon::run {

/// A bad row has stopped a run that neither skips such rows nor has a place for them.
class RowRefused : public Error {
 public:
  using Error::Error;
};

/// The text need not be valid UTF-8, as a file's name or a bad value need not.
std::string json_string(std::string_view text);

/// As a JSON object.
std::string as_json(const DeadLetter& letter);
std::string as_json(const UnmatchedRow& decision);

/// The script's sink for dead letters. In the format `raw` it gets each as one JSON object, and else as five
/// texts. One thread at a time.
class LetterSink {
 public:
  LetterSink(const plan::Sink& sink, Connectors& connectors);

  void write(const DeadLetter& letter);
  Sink& sink() { return *sink_; }

 private:
  bool is_raw_;
  std::unique_ptr<Sink> sink_;
};

}  // namespace tenon::run
