#pragma once

#include <memory>
#include <string>

#include "run/engine.h"

namespace tenon::run {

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
