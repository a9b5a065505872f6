#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "run/sink.h"

namespace tenon::serve {

/// Counts the rows of one node, and keeps a few of them. Any thread may read it during the run.
class Tap {
 public:
  struct Settings {
    std::size_t most_rows = 0;
    /// Whether it keeps the latest rows, and not the first.
    bool keeps_latest = false;
    /// Called on a worker, after each write that leaves it full.
    std::function<void()> on_full;
  };

  Tap(Schema schema, Settings settings) : schema_(std::move(schema)), settings_(std::move(settings)) {}

  /// It must not outlive the tap.
  std::unique_ptr<run::Sink> open();

  const Schema& schema() const { return schema_; }
  bool keeps_latest() const { return settings_.keeps_latest; }
  std::uint64_t count() const;
  bool is_full() const;
  Batch rows() const;
  /// The least of the columns' that have one; `end` once there are no more rows.
  std::optional<std::string> watermark() const;

 private:
  class Sink;

  void add(const Batch& batch);
  bool has_enough() const;

  const Schema schema_;
  const Settings settings_;
  mutable std::mutex mutex_;
  std::deque<Batch> batches_;
  std::size_t kept_rows_ = 0;
  std::size_t kept_bytes_ = 0;
  std::uint64_t count_ = 0;
  run::Progress progress_;
};

/// By the names of their nodes.
using Taps = std::map<std::string, std::shared_ptr<Tap>>;

}  // namespace tenon::serve
