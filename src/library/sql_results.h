#pragma once

#include <functional>

#include "run/sink.h"
#include "tenon/sql.h"

namespace tenon::detail {

/// The sink of the bare SELECT: it hands the batches to the program.
class SqlResults final : public run::Sink {
 public:
  SqlResults(const Schema& schema, std::function<void(const SqlBatch&)> receive);

  run::Encoded encode(const Batch& batch) const override { return {.batch = batch}; }
  void write(run::Encoded encoded) override;
  void prepare() override {}
  void commit() override {}

  struct Heading {
    Schema schema;
    std::vector<SqlColumn> columns;
  };

 private:
  std::shared_ptr<const Heading> heading_;
  std::function<void(const SqlBatch&)> receive_;
};

}  // namespace tenon::detail
