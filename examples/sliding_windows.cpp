// The rain of the last 30 seconds, every 10 seconds. Each shower is in three windows.

#include <tenon/pipeline.h>

#include <chrono>
#include <iostream>
#include <vector>

using std::chrono::seconds;

struct Shower {
  seconds at;
  int drops;
};

int main() {
  tenon::Pipeline pipeline;
  pipeline.source("rain", std::vector<Shower>{{seconds(25), 3}, {seconds(38), 4}}, &Shower::at)
      .key_by()
      .aggregate(tenon::sliding(seconds(30), seconds(10)), tenon::Sum<&Shower::drops>())
      .sink([](const auto& rain) {
        std::cout << rain.window.start.time_since_epoch() / seconds(1) << " to "
                  << rain.window.end.time_since_epoch() / seconds(1) << " s: " << rain.value << '\n';
      });
  pipeline.run();
}

// It prints:
//   0 to 30 s: 3
//   10 to 40 s: 7
//   20 to 50 s: 7
//   30 to 60 s: 4
