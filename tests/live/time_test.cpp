// What a live row is judged by, and what becomes of time while a partition is quiet.

#include <gmock/gmock.h>

#include "live/stage.h"

namespace tenon::live {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::string stream(const std::string& name, const std::string& partitions, const std::string& more = "") {
  return "CREATE STREAM " + name +
         " (k INT, t TIMESTAMP, WATERMARK FOR t AS t) WITH (partitions = " + partitions + more + ");";
}

const std::string unpaid =
    "SELECT o.k, p.t FROM o LEFT JOIN p ON o.k = p.k AND p.t BETWEEN o.t AND o.t + 10s";

class LiveTime : public testing::Test {
 protected:
  std::vector<std::string> holding_time_back() {
    stage_.wait(1);
    Lines names;
    for (const run::InputStatus& input : stage_.status.read().inputs) {
      for (const run::PartitionStatus& partition : input.partitions) {
        if (partition.holds_time_back) names.push_back(partition.name);
      }
    }
    return names;
  }

  Stage stage_;
};

TEST_F(LiveTime, PairsComeAtOnceAndUnmatchedRowsWhenEveryPartitionHasPassed) {
  stage_.start(stream("o", "'o'") + stream("p", "['p0', 'p1']") + unpaid);
  EXPECT_THAT(stage_.send("o", {"1,100", "2,101", "3,200"}), IsEmpty());
  EXPECT_THAT(stage_.send("p0", {"1,105", "9,200"}), ElementsAre("1,105"));
  EXPECT_THAT(holding_time_back(), ElementsAre("p1"));
  EXPECT_THAT(stage_.send("p1", {"9,111"}), IsEmpty());
  EXPECT_THAT(stage_.send("p1", {"9,112"}), ElementsAre("2,"));
  EXPECT_THAT(stage_.unmatched().front(),
              HasSubstr(R"("side":"o","reason":"no_partner","input":"o","place":"o:2","watermarks":)"
                        R"({"o":"1970-01-01 00:03:20","p":"1970-01-01 00:01:52"},"row":"2,101")"));
}

TEST_F(LiveTime, ASlowInputKeepsALiveRowInTimeButNotAStoredOne) {
  stage_.send("o", {"9,200", "1,100"});
  stage_.start(stream("o", "'o'") + stream("p", "'p'") + unpaid);
  EXPECT_THAT(stage_.wait(0), ElementsAre("1,"));
  EXPECT_THAT(stage_.send("o", {"2,100"}), IsEmpty());
  EXPECT_THAT(stage_.send("p", {"1,101", "2,101"}), ElementsAre("2,101"));
  EXPECT_EQ(stage_.drain().joins[0].sides[0].counts.late, 1);
}

TEST_F(LiveTime, ARowIsLateByTheRowsBeforeItInItsOwnBlock) {
  stage_.start(stream("o", "'o'") + stream("p", "'p'") + unpaid);
  stage_.send("p", {"1,105", "2,105", "9,500"});
  EXPECT_THAT(stage_.send("o", {"1,100", "8,101", "2,100"}), ElementsAre("1,105", "2,"));
  EXPECT_THAT(stage_.warnings(), ElementsAre(HasSubstr("o:3: late")));
  EXPECT_THAT(stage_.warnings()[0], HasSubstr("o:2 had moved it. A WATERMARK delay of 1s"));
}

TEST_F(LiveTime, ACapIsFreedRowByRowWithinOneBlock) {
  stage_.start(stream("o", "'o'") +
               "SELECT a.k, b.k FROM o a JOIN o b ON a.k + 1 = b.k AND b.t BETWEEN a.t AND a.t + 1s WITH "
               "(max_capacity = 3)");
  EXPECT_THAT(stage_.send("o", {"1,0", "2,1", "0,10", "0,20", "0,30", "5,40", "6,41"}),
              ElementsAre("1,2", "5,6"));
}

TEST_F(LiveTime, AnIdlePartitionIsLeftOutUntilItGivesARow) {
  stage_.start(stream("o", "'o'") + stream("p", "['p0', 'p1']", ", idle_timeout = 1m") + unpaid);
  stage_.send("o", {"1,100", "2,300", "9,400"});
  EXPECT_THAT(stage_.wait(50), IsEmpty());
  EXPECT_THAT(stage_.send("p0", {"9,200"}), IsEmpty());
  EXPECT_THAT(stage_.wait(15), ElementsAre("1,"));
  // It is late, and the watermark does not go back to it.
  EXPECT_THAT(stage_.send("p1", {"1,105"}), IsEmpty());
  EXPECT_THAT(stage_.send("p0", {"9,350"}), IsEmpty());
  EXPECT_THAT(stage_.send("p1", {"9,350"}), ElementsAre("2,"));
  EXPECT_EQ(stage_.drain().joins[0].sides[1].counts.late, 1);
}

TEST_F(LiveTime, AnIdleInputIsCarriedAlongByTheOtherAndNoFurther) {
  stage_.start(stream("o", "'o'") + stream("p", "'p'", ", idle_timeout = 1m") + unpaid);
  stage_.send("o", {"1,100", "2,200"});
  EXPECT_THAT(stage_.wait(61), ElementsAre("1,"));
  EXPECT_THAT(stage_.wait(1000), IsEmpty());
  EXPECT_THAT(stage_.send("p", {"2,200"}), ElementsAre("2,200"));
}

TEST_F(LiveTime, WhileAllAreIdleTimeGoesOnByTheClock) {
  stage_.start(stream("o", "'o'", ", idle_timeout = 1m") + stream("p", "'p'", ", idle_timeout = 1m") +
               unpaid);
  stage_.send("o", {"1,100", "2,105"});
  EXPECT_THAT(stage_.wait(61), IsEmpty());
  EXPECT_THAT(stage_.wait(4), IsEmpty());
  EXPECT_THAT(stage_.wait(2), ElementsAre("1,"));
  EXPECT_THAT(stage_.wait(5), ElementsAre("2,"));
}

TEST_F(LiveTime, AQuietTableFurtherOnDoesNotHoldAnIdleInputBack) {
  stage_.send("r", {"1,0"});
  stage_.start(stream("o", "'o'") + stream("p", "'p'", ", idle_timeout = 1m") + stream("r", "'r'") +
               "SELECT o.k, r.t FROM o LEFT ANTI JOIN p ON o.k = p.k AND p.t BETWEEN o.t AND o.t + 10s "
               "ASOF JOIN r ON o.k = r.k AND o.t >= r.t");
  stage_.send("o", {"1,100", "2,200"});
  EXPECT_THAT(stage_.wait(61), ElementsAre("1,0"));
}

TEST_F(LiveTime, APartitionThatHasLostItsConnectionIsNeverIdle) {
  stage_.start(stream("o", "'o'") + stream("p", "'p'", ", idle_timeout = 1m") + unpaid);
  stage_.send("o", {"1,100", "2,200"});
  stage_.set("p", run::Supply::backlog);
  EXPECT_THAT(stage_.wait(600), IsEmpty());
  stage_.set("p", run::Supply::caught_up);
  EXPECT_THAT(stage_.wait(30), IsEmpty());
  EXPECT_THAT(stage_.wait(31), ElementsAre("1,"));
}

TEST_F(LiveTime, AStallDrawsOneWarningThatNamesThePartition) {
  stage_.start(stream("o", "'o'") + stream("p", "['p0', 'p1']") + unpaid);
  stage_.send("o", {"1,100"});
  stage_.send("p0", {"9,100"});
  stage_.wait(8);
  EXPECT_THAT(stage_.warnings(), IsEmpty());
  stage_.wait(3);
  stage_.wait(60);
  EXPECT_THAT(stage_.warnings(), ElementsAre(HasSubstr("p1 has given no row for 10s")));
}

TEST_F(LiveTime, AQuietRateTableDelaysNothingButOneOutOfReachDoes) {
  stage_.send("r", {"1,50"});
  stage_.start(stream("o", "'o'") + stream("r", "'r'") +
               "SELECT o.t, r.t FROM o ASOF JOIN r ON o.k = r.k AND o.t >= r.t");
  EXPECT_THAT(stage_.send("o", {"1,100"}), ElementsAre("100,50"));
  stage_.wait(60);
  EXPECT_THAT(stage_.warnings(), IsEmpty());
  stage_.set("r", run::Supply::backlog);
  EXPECT_THAT(stage_.send("o", {"1,200"}), IsEmpty());
  stage_.send("r", {"1,150"});
  EXPECT_THAT(stage_.set("r", run::Supply::caught_up), ElementsAre("200,150"));
}

TEST_F(LiveTime, StoppingReleasesNothing) {
  stage_.start(stream("o", "'o'") + stream("p", "'p'") + unpaid);
  stage_.send("o", {"1,100", "2,101"});
  const run::Report report = stage_.drain();
  EXPECT_TRUE(report.was_drained);
  EXPECT_EQ(report.joins[0].sides[0].counts.held(), 2);
  EXPECT_THAT(stage_.wait(0), IsEmpty());
  EXPECT_EQ(stage_.commits, 2);
}

TEST_F(LiveTime, ABacklogIsReadInTimeOrderWhetherStoredOrLive) {
  constexpr int rows = 40'000;
  std::array<Lines, 2> halves;
  for (int i = 0; i < rows; ++i)
    halves[i / (rows / 2)].push_back(std::to_string(i) + ',' + std::to_string(i));
  for (const char* partition : {"o", "p"}) {
    stage_.send(partition, halves[0]);
    stage_.set(partition, run::Supply::backlog);
  }
  stage_.start(stream("o", "'o'") + stream("p", "'p'") + unpaid);
  std::size_t results = stage_.wait(0).size();
  // While p may have more, o is not read far past it.
  results += stage_.send("o", halves[1]).size();
  results += stage_.wait(1).size();
  EXPECT_LT(stage_.status.read().inputs[0].counts.read, (rows / 2) + 500);
  results += stage_.send("p", halves[1]).size();
  results += stage_.set("o", run::Supply::ended).size();
  results += stage_.set("p", run::Supply::ended).size();
  stage_.drain();
  EXPECT_EQ(results + stage_.wait(0).size(), rows);
  EXPECT_THAT(stage_.unmatched(), IsEmpty());
}

TEST_F(LiveTime, AnAggregateJoinLogsItsUnmatchedRows) {
  stage_.start(stream("o", "'o'") + stream("p", "'p'") +
               "SELECT key, count(p.*) FROM o FULL AGGREGATE JOIN p ON o.k = p.k WITHIN 10s");
  stage_.send("p", {"1,100"});
  EXPECT_THAT(stage_.send("o", {"1,101", "2,102"}), UnorderedElementsAre("1,1", "2,0"));
  EXPECT_THAT(stage_.unmatched(), ElementsAre(HasSubstr(R"("place":"p:1")"), HasSubstr(R"("row":"2,102")")));
}

}  // namespace
}  // namespace tenon::live
