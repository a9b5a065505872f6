// A job crashes, and is run again. It resumes from its last checkpoint, and its file has each line once.

#include <tenon/pipeline.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

struct Order {
  int id = 0;
  std::string item;
};

template <>
struct tenon::Codec<Order> : tenon::MemberCodec<Order, &Order::id, &Order::item> {};

void check(bool has_worked) {
  if (!has_worked) throw std::runtime_error("can't write the file");
}

/// The mark is the file's size, and a run that resumes cuts the file back to it.
tenon::CheckpointHooks exactly_once(std::FILE* file) {
  return {
      .mark =
          [file] {
            check(std::fseek(file, 0, SEEK_END) == 0);  // This flushes it too.
            return tenon::encoded(std::ftell(file));
          },
      .sync = [file] { check(fsync(fileno(file)) == 0); },
      .resume =
          [file](std::string_view mark) { check(ftruncate(fileno(file), tenon::decoded<long>(mark)) == 0); }};
}

void run_job(const std::string& folder, bool crashes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen((folder + "/paid.txt").c_str(), "a"),
                                                             std::fclose);
  check(file != nullptr);

  tenon::Pipeline pipeline;
  pipeline.checkpoint_to(folder + "/state", {.interval = std::chrono::seconds(10)});
  pipeline.on_checkpoint("paid.txt", exactly_once(file.get()));

  const auto orders = pipeline.source("orders", std::vector<Order>{{1, "tea"}, {2, "jam"}, {3, "oats"}});
  const auto payments = pipeline.push_source<int>("payments", {.replays = false});
  orders.key_by(&Order::id)
      .join(payments.stream.key_by(std::identity()))
      .sink([&](const Order& order, int /*payment*/) {
        check(std::fprintf(file.get(), "paid: %s\n", order.item.c_str()) > 0);
      });

  const std::vector<int> paid = {2, 3, 1};
  std::size_t next = pipeline.resume_position("payments");
  std::cout << "starting at payment " << next << '\n';
  tenon::Driver driver(pipeline);
  for (; next < paid.size(); ++next) {
    payments.pusher.push(paid[next]);
    driver.advance(std::chrono::seconds(next == 0 ? 10 : 1));  // So a checkpoint follows the first.
    if (crashes && next == 1) return;
  }
  driver.finish();
}

int main() {
  std::string folder = std::filesystem::temp_directory_path() / "tenon-example-XXXXXX";
  check(mkdtemp(folder.data()) != nullptr);
  run_job(folder, /*crashes=*/true);
  run_job(folder, /*crashes=*/false);
  std::cout << std::ifstream(folder + "/paid.txt").rdbuf();
  std::filesystem::remove_all(folder);
}

// It prints:
//   starting at payment 0
//   starting at payment 1
//   paid: jam
//   paid: oats
//   paid: tea
