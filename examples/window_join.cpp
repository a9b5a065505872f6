// Pairs alarms with the call-outs of the same five minutes. Events may be two minutes out of order.

#include <tenon/pipeline.h>

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

using std::chrono::minutes;

struct Alarm {
  std::string site;
  minutes raised_at;
};

struct CallOut {
  std::string site;
  minutes sent_at;
};

int main() {
  const std::vector<Alarm> alarms = {{"dock", minutes(1)}, {"mill", minutes(4)}, {"dock", minutes(12)}};
  const std::vector<CallOut> call_outs = {{"mill", minutes(5)}, {"dock", minutes(3)}, {"dock", minutes(14)}};

  tenon::Pipeline pipeline;
  const auto raised = pipeline.source("alarms", alarms, &Alarm::raised_at, {.disorder = minutes(2)});
  const auto sent = pipeline.source("call-outs", call_outs, &CallOut::sent_at, {.disorder = minutes(2)});
  raised.key_by(&Alarm::site)
      .window_join(sent.key_by(&CallOut::site), tenon::tumbling(minutes(5)), {.type = tenon::JoinType::left})
      .sink([](const Alarm& alarm, const CallOut* call_out, const tenon::Window& window) {
        std::cout << "from minute " << window.start.time_since_epoch() / minutes(1) << ": " << alarm.site
                  << (call_out != nullptr ? " answered" : " unanswered") << '\n';
      });
  pipeline.run();
}

// It prints, in some order:
//   from minute 0: dock answered
//   from minute 10: dock answered
//   from minute 0: mill unanswered
