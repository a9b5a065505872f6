// Pairs requests with responses, one to one, within 30 s of their arrival. Memory holds only those 30 s, and
// a request times out though nothing else comes. Here a Driver keeps the clock; `pipeline.run()` uses the
// real one.

#include <tenon/pipeline.h>

#include <chrono>
#include <iostream>

using std::chrono::seconds;

struct Request {
  int id;
};

struct Response {
  int request;
  int status;
};

int main() {
  tenon::Pipeline pipeline;
  const auto [requests, ask] = pipeline.push_source<Request>("requests");
  const auto [responses, answer] = pipeline.push_source<Response>("responses");
  requests.key_by(&Request::id)
      .interval_join(responses.key_by(&Response::request), {.to = seconds(30)},
                     {.type = tenon::JoinType::left, .cardinality = tenon::Cardinality::one_to_one})
      .sink([](const Request& request, const Response* response) {
        std::cout << request.id << ": " << (response != nullptr ? response->status : 504) << '\n';
      });

  tenon::Driver driver(pipeline);
  ask.push({1});
  ask.push({2});
  driver.advance(seconds(3));
  answer.push({2, 200});
  driver.advance(seconds(28));
}

// It prints:
//   2: 200
//   1: 504
