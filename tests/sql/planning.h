#pragma once

#include <string>
#include <string_view>

#include "sql/compile.h"

namespace tenon::sql {

/// Knows a few files, and infers these columns for them:
///
///     orders.csv    id BIGINT, code BIGINT, Amount DOUBLE, ts TIMESTAMP(3)
///     payments.csv  id BIGINT, code STRING, ts TIMESTAMP(3), settled TIMESTAMP(3)
///     empty.jsonl   k, v and ts, which have no values, and who ROW<zones ARRAY<BIGINT>>
///     -             k STRING, ts TIMESTAMP(3), unix BIGINT; it is endless
class FakeCatalog : public plan::Catalog {
 public:
  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) override;
  void check_sink(const plan::Options& options, bool has_primary_key) override;

  int descriptions = 0;
};

/// Declares, on one line:
///
///     l, r, s  (k STRING, v BIGINT, ts TIMESTAMP(3)), with a watermark on ts
///     p        (k STRING, id BIGINT, day DATE), with the primary key id
///     n        (tags ARRAY<STRING>, items ARRAY<ROW<sku STRING, qty INT>>, who ROW<Name STRING>)
extern const std::string streams;

/// `${SECRET}` is `hunter2`, and `${N}` is `7`.
Environment test_environment();
plan::Plan plan_of(std::string_view script);

/// What leads to a sink, as nested calls. Projections are left out, and options that have their defaults.
std::string outline(const plan::Plan& plan, std::size_t sink = 0);
/// The names of the first sink's columns.
std::string column_names(const plan::Plan& plan);
/// The rows of a batch, as `1,a;2,b`.
std::string rows_text(const Batch& rows);

}  // namespace tenon::sql
