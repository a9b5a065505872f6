#pragma once

#include <memory>
#include <utility>

#include "run/source.h"

namespace tenon::connect {

/// Another partition, with one more step in the decoding of each block.
class WrappedPartition : public run::Partition {
 public:
  explicit WrappedPartition(std::unique_ptr<run::Partition> inner) : inner_(std::move(inner)) {}

  run::Read read(std::size_t bytes) final {
    run::Read read = inner_->read(bytes);
    if (read.block) read.block = std::make_unique<Block>(*this, std::move(read.block));
    return read;
  }

  const std::string& name() const final { return inner_->name(); }
  std::uint64_t size_hint() const final { return inner_->size_hint(); }
  void on_arrival(const std::function<void()>& wake) final { inner_->on_arrival(wake); }
  void commit() final { inner_->commit(); }
  run::Start start() const final { return inner_->start(); }
  void note_checkpoint(std::string_view position) final { inner_->note_checkpoint(position); }
  run::PartitionHealth health() const final { return inner_->health(); }
  std::string record_as_json(std::string_view text) const override { return inner_->record_as_json(text); }

 private:
  class Block final : public run::Block {
   public:
    Block(const WrappedPartition& partition, std::unique_ptr<run::Block> inner)
        : partition_(partition), inner_(std::move(inner)) {}

    run::Decoded decode() override { return partition_.after_decoding(inner_->decode()); }

   private:
    const WrappedPartition& partition_;
    std::unique_ptr<run::Block> inner_;
  };

  /// Many threads at once.
  virtual run::Decoded after_decoding(run::Decoded rows) const = 0;

  std::unique_ptr<run::Partition> inner_;
};

}  // namespace tenon::connect
