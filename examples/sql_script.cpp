// Runs SQL inside a program: rows are pushed into its streams, and the results come in batches.

#include <tenon/sql.h>

#include <iostream>
#include <thread>

int main() {
  tenon::SqlScript script(R"(
    CREATE STREAM docks (id BIGINT, name STRING) PRIMARY KEY id;
    CREATE STREAM returns (bike BIGINT, dock BIGINT);
    SELECT r.bike, d.name FROM returns r LEFT JOIN docks d ON r.dock = d.id;
  )");

  // Rows that are pushed before the run are there from its start.
  const tenon::SqlStream docks = script.stream("docks");
  docks.push({1, "Quay"});
  docks.push({2, "Mill"});
  docks.close();

  const std::jthread producer([returns = script.stream("returns")] {
    returns.push({70, 2});
    returns.push({71, 5});
    returns.close();
  });

  const tenon::Report report = script.run([](const tenon::SqlBatch& batch) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      std::cout << batch.get<std::int64_t>(row, "bike").value_or(0) << " is at "
                << batch.get<std::string_view>(row, "name").value_or("no known dock") << '\n';
    }
  });
  std::cout << report["returns"].received << " returns\n";
}

// It prints:
//   70 is at Mill
//   71 is at no known dock
//   2 returns
