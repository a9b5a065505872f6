// Adds up each turbine's output by the minute, with an accumulator of one's own. The items carry their time.

#include <tenon/pipeline.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <vector>

using std::chrono::seconds;

struct Reading {
  int turbine;
  int kilowatts;
  seconds timestamp;
};

struct Summary {
  void add(const Reading& reading) {
    ++readings;
    peak = std::max(peak, reading.kilowatts);
  }

  int readings = 0;
  int peak = 0;
};

int main() {
  const std::vector<Reading> readings = {
      {1, 400, seconds(10)}, {2, 90, seconds(20)}, {1, 650, seconds(59)}, {1, 500, seconds(60)}};

  tenon::Pipeline pipeline;
  pipeline.source("readings", readings)
      .key_by(&Reading::turbine)
      .aggregate(tenon::tumbling(seconds(60)), Summary())
      .sink([](const tenon::Windowed<int, Summary>& minute) {
        std::cout << "until " << minute.window.end.time_since_epoch() / seconds(1) << " s, turbine "
                  << minute.key << ": " << minute.value.readings << " read, peak " << minute.value.peak
                  << '\n';
      });
  pipeline.run();
}

// It prints:
//   until 60 s, turbine 1: 2 read, peak 650
//   until 60 s, turbine 2: 1 read, peak 90
//   until 120 s, turbine 1: 1 read, peak 500
