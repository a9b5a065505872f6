#include "run/byte_order.h"

#include <gtest/gtest.h>

#include <random>

namespace tenon::run {
namespace {

TEST(ByteOrder, IsAStableSortHoweverTheWorkIsDivided) {
  std::mt19937 random(1);
  std::vector<ColumnPtr> parts;
  std::vector<std::pair<std::string, RowAddress>> rows;
  for (std::size_t part = 0; part < 4; ++part) {
    auto texts = make_column(Type::string());
    for (std::size_t row = 0; row < 5000; ++row) {
      // Half are equal, and the rest share beginnings of many lengths.
      std::string text(random() % 2 == 0 ? 16 : random() % 30, '\xC0');
      if (text.size() != 16) text += std::to_string(random() % 100);
      text += '.';
      texts->append_text(text);
      rows.emplace_back(text, row_address(part, row));
    }
    parts.push_back(texts);
  }
  std::ranges::sort(rows);

  for (const std::size_t tasks : {1, 4}) {
    const Buffer<RowAddress> order =
        byte_order(parts, tasks, [](std::size_t count, FunctionRef<void(std::size_t)> task) {
          while (count > 0) task(--count);
        });
    EXPECT_TRUE(std::ranges::equal(order, rows, {}, {}, [](const auto& row) { return row.second; }));
  }
}

}  // namespace
}  // namespace tenon::run
