#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <vector>

#include "tenon/pipeline.h"

namespace tenon::test {

using std::chrono::milliseconds;
using std::chrono::minutes;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

using Lines = std::vector<std::string>;

struct Event {
  int key = 0;
  std::string name;
  seconds at{};
};
using Events = std::vector<Event>;

}  // namespace tenon::test

template <>
struct tenon::Codec<tenon::test::Event>
    : MemberCodec<test::Event, &test::Event::key, &test::Event::name, &test::Event::at> {};

namespace tenon::test {

template <class T>
void collect(const Stream<T>& stream, std::vector<T>& items) {
  stream.sink([&items](T&& item) { items.push_back(std::move(item)); });
}

/// As `a-b`, or `a-` and `-b` where a side is missing.
inline void collect(const Joined<Event, Event>& joined, Lines& lines) {
  joined.sink([&lines](const Event* left, const Event* right) {
    lines.push_back((left != nullptr ? left->name : "") + "-" + (right != nullptr ? right->name : ""));
  });
}

template <class Thrown = Error, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Thrown& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace tenon::test
