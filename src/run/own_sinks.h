#pragma once

#include <functional>

#include "run/sink.h"

namespace tenon::run {

/// Connectors, with sinks that a front end opens itself.
class OwnSinks final : public Connectors {
 public:
  /// It returns null for a sink that the connectors are to open.
  using Open = std::function<std::unique_ptr<Sink>(const plan::Sink& sink, const Schema& schema)>;

  OwnSinks(Connectors& connectors, Open open) : connectors_(connectors), open_(std::move(open)) {}

  OpenSource open_source(const plan::Source& source, const Wanted& wanted) override {
    return connectors_.open_source(source, wanted);
  }
  std::unique_ptr<Sink> open_sink(const plan::Sink& sink, const Schema& schema) override {
    std::unique_ptr<Sink> own = open_(sink, schema);
    return own ? std::move(own) : connectors_.open_sink(sink, schema);
  }
  std::unique_ptr<Store> open_store(const plan::Lookup& lookup, const std::vector<bool>& columns) override {
    return connectors_.open_store(lookup, columns);
  }

 private:
  Connectors& connectors_;
  Open open_;
};

}  // namespace tenon::run
