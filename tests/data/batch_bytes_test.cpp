#include "data/batch_bytes.h"

#include <gtest/gtest.h>

#include <array>

#include "data/saved_values.h"
#include "data/text.h"

namespace tenon {
namespace {

Batch sample() {
  Batch batch{3, {nullptr}};
  for (const std::int64_t spread : {0L, 255L, 256L, 65'536L, 1L << 32, INT64_MAX})
    batch.columns.push_back(
        word_column(std::array{INT64_MIN, INT64_MIN + spread, INT64_MIN}, std::identity()));
  batch.columns.push_back(word_column(std::array{INT64_MAX, INT64_MIN, 0L}, std::identity()));
  auto nested = make_column(
      Type::map(Type::string(), Type::row({{"d", Type::decimal(30, 2)}, {"b", Type::boolean()}})));
  Column& entries = *nested->children[0];
  entries.children[0]->append_text("kéy");
  entries.children[1]->children[0]->append_value(Int128{1} << 90);
  entries.children[1]->children[1]->append_null();
  entries.children[1]->finish_nested();
  entries.finish_nested();
  nested->finish_nested();
  nested->append_null();
  nested->finish_nested();
  batch.columns.push_back(nested);
  return batch;
}

std::string bytes_of(const Batch& batch) {
  ByteWriter out;
  write_batch(batch, out);
  return out.string();
}

TEST(BatchBytes, ComeBackAsTheyWere) {
  const Batch batch = sample();
  const std::string bytes = bytes_of(batch);
  ByteReader in(bytes);
  const Batch back = read_batch(in);
  EXPECT_EQ(in.left(), 0);
  ASSERT_EQ(back.columns.size(), batch.columns.size());
  EXPECT_EQ(back.columns[0], nullptr);
  for (std::size_t column = 1; column < batch.columns.size(); ++column) {
    EXPECT_EQ(back.columns[column]->type, batch.columns[column]->type);
    for (std::size_t row = 0; row < batch.rows; ++row)
      EXPECT_EQ(value_text(*back.columns[column], row), value_text(*batch.columns[column], row));
  }
}

TEST(BatchBytes, ThatAreCutShortAreRefused) {
  const std::string bytes = bytes_of(sample());
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    ByteReader in(std::string_view(bytes).substr(0, length));
    EXPECT_THROW(read_batch(in), Damaged) << length;
  }
}

TEST(BatchBytes, OfAnotherTypeOrPastItsRangeAreRefused) {
  const auto words = word_column(std::array{0L, ns_per_day + 1}, std::identity());
  EXPECT_NO_THROW(require_values_of(Type::timestamp(), words.get()));
  EXPECT_THROW(require_values_of(Type::time(), words.get()), Damaged);
  EXPECT_THROW(require_values_of(Type::string(), words.get()), Damaged);
  EXPECT_THROW(require_values_of(Type::integer(), nullptr), Damaged);
  EXPECT_NO_THROW(require_values_of(Type::string(), repeated_text("é", 9).get()));
  EXPECT_THROW(require_values_of(Type::string(), repeated_text("\xA9\xC3", 9).get()), Damaged);
}

}  // namespace
}  // namespace tenon
