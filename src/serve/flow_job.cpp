#include "serve/flow_job.h"

#include <algorithm>
#include <thread>

#include "base/sleep.h"
#include "flink/export.h"
#include "run/own_sinks.h"

namespace tenon::serve {
namespace {

// An endless input may have no more for hours.
constexpr std::chrono::milliseconds endless_patience(1500);
constexpr std::chrono::milliseconds finite_patience(5000);

std::jthread stop_after(std::chrono::milliseconds span, std::stop_source stop) {
  return std::jthread([span, stop = std::move(stop)](const std::stop_token& done) mutable {
    sleep_unless_stopped(span, done);
    stop.request_stop();
  });
}

job::Job confined_job(const Bench& bench, job::Job::Tell tell) {
  return {{"the flow", bench.variables},
          {.script_path = bench.folder, .results = std::nullopt, .is_confined = true},
          tell ? std::move(tell) : [](std::string_view /*label*/, const std::string& /*message*/) {}};
}

}  // namespace

FlowJob::FlowJob(const Bench& bench, flow::Flow flow, job::Job::Tell tell)
    : bench_(bench),
      job_(confined_job(bench, std::move(tell))),
      checked_(std::move(flow), job_.connectors(), job_.environment()) {}

Taps FlowJob::sample(const std::string& statements, const std::vector<std::string>& names, std::size_t rows) {
  job_.compile(statements, names);
  Taps taps;
  job_.run([&](const plan::Plan& plan) {
    job_.files().begin_run(plan, {});
    std::stop_source stop;
    taps = make_taps(plan, {.most_rows = rows, .on_full = [&] {
                              if (std::ranges::all_of(taps, [](const auto& tap) {
                                    return tap.second->is_full() || tap.second->watermark() == "end";
                                  }))
                                stop.request_stop();
                            }});
    run::Settings settings = bench_.run;
    settings.skip_bad_rows = true;
    settings.commits_inputs = false;
    settings.stop = stop.get_token();
    const std::jthread timer = stop_after(plan.is_endless() ? endless_patience : finite_patience, stop);
    return run_with_taps(plan, job_.connectors(), taps, settings);
  });
  return taps;
}

Taps make_taps(const plan::Plan& plan, const Tap::Settings& settings) {
  Taps taps;
  for (const plan::Sink& sink : plan.sinks) {
    if (sink.is_tap) taps[sink.name] = std::make_shared<Tap>(plan.nodes[sink.input].schema, settings);
  }
  return taps;
}

run::Report run_with_taps(const plan::Plan& plan, run::Connectors& connectors, const Taps& taps,
                          const run::Settings& settings) {
  run::OwnSinks tapped(connectors, [&taps](const plan::Sink& sink, const Schema& /*schema*/) {
    return sink.is_tap ? taps.at(sink.name)->open() : nullptr;
  });
  return run::execute(plan, tapped, settings);
}

std::string flink_sql(const Bench& bench, flow::Flow flow) {
  job::Job job = confined_job(bench, {});
  const std::string& name = job.environment().script_name;
  flink::Outside outside(job.connectors(), bench.variables, bench.folder, /*is_confined=*/true);
  const flow::CheckedFlow checked(std::move(flow), outside, flink::export_environment(name));
  return flink::export_script(checked.sound_script(), name, outside);
}

}  // namespace tenon::serve
