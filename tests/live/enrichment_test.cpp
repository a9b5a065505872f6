// Reference rows that are loaded first, that are waited for, and that change.

#include <gmock/gmock.h>

#include "live/stage.h"

namespace tenon::live {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string events = "CREATE STREAM e (id INT, k INT, t TIMESTAMP) WITH (partitions = 'e');";
const std::string table =
    "CREATE STREAM r (k INT PRIMARY KEY, v STRING, t TIMESTAMP) WITH (partitions = ['r', 'r1'], changes = "
    "true);";
const std::string changing_events =
    "CREATE STREAM e (id INT PRIMARY KEY, k INT, t TIMESTAMP) WITH (partitions = 'e', changes = true);"
    "CREATE SINK out (PRIMARY KEY (id)) WITH (any = 1);";

TEST(Reference, RowsThatExistAtTheStartAreLoadedBeforeTheFirstEvent) {
  Stage stage;
  stage.send("e", {"1,7", "2,8"});
  stage.send("r", {"7,old", "7,new"});
  stage.set("r1", run::Supply::backlog);
  stage.start(events + table + "SELECT id, v FROM e LEFT JOIN r ON e.k = r.k");
  EXPECT_THAT(stage.send("r1", {"8,slow"}), IsEmpty());
  EXPECT_THAT(stage.set("r1", run::Supply::caught_up), ElementsAre("1,new", "2,slow"));
}

class Grace : public testing::TestWithParam<std::string> {};

TEST_P(Grace, ALiveRowWaitsForAPartnerAndThoseBehindItKeepTheirTurn) {
  Stage stage;
  stage.send("e", {"0,9,100"});
  stage.send("r", {"2,b,1"});
  stage.start(events + table + "SELECT id, v FROM e LEFT " + GetParam() + " WITH (grace = 5s)");
  EXPECT_THAT(stage.wait(0), ElementsAre("0,"));
  EXPECT_THAT(stage.send("e", {"1,1,100", "2,2,100", "3,3,100", "4,,100"}), IsEmpty());
  EXPECT_THAT(stage.wait(3), IsEmpty());
  EXPECT_THAT(stage.send("r", {"1,a,2"}), ElementsAre("1,a", "2,b"));
  EXPECT_THAT(stage.wait(2), ElementsAre("3,", "4,"));
  EXPECT_THAT(stage.send("e", {"5,5,100"}), IsEmpty());
  const join::Counts counts = stage.drain().joins[0].sides[0].counts;
  EXPECT_THAT((std::array{counts.rows, counts.matched, counts.unmatched, counts.held()}),
              ElementsAre(6, 2, 3, 1));
  EXPECT_EQ(stage.unmatched().size(), 3);
}

TEST_P(Grace, ARowStillWaitsWhenItsOwnInputHasEnded) {
  Stage stage;
  stage.start(events + table + "SELECT id, v FROM e LEFT " + GetParam() + " WITH (grace = 5s)");
  stage.send("e", {"1,1,100", "2,2,100"});
  EXPECT_THAT(stage.set("e", run::Supply::ended), IsEmpty());
  EXPECT_THAT(stage.send("r", {"1,a,2"}), ElementsAre("1,a"));
  stage.set("r1", run::Supply::ended);
  EXPECT_THAT(stage.set("r", run::Supply::ended), ElementsAre("2,"));
}

TEST_P(Grace, AStopWritesTheResultsThatWaitedBehindARow) {
  Stage stage;
  stage.send("r", {"1,a,1"});
  stage.start(events + table + "SELECT id, v FROM e LEFT " + GetParam() + " WITH (grace = 5s)");
  EXPECT_THAT(stage.send("e", {"1,1,100", "2,9,100", "3,1,100", "4,,100"}), ElementsAre("1,a"));
  EXPECT_EQ(stage.drain().joins[0].sides[0].counts.held(), 1);
  EXPECT_THAT(stage.wait(0), ElementsAre("3,a", "4,"));
}

TEST(Reference, AStopWritesTheResultsThatWaitedBehindAnUnprovedRow) {
  Stage stage;
  stage.send("r", {"1,a,1", "2,b,100"});
  stage.start(events +
              "CREATE STREAM r (k INT, v STRING, t TIMESTAMP, WATERMARK FOR t AS t) WITH (partitions = 'r');"
              "SELECT id, v FROM e JOIN r FOR SYSTEM_TIME AS OF e.t ON e.k = r.k");
  EXPECT_THAT(stage.send("e", {"1,1,200", "2,1,50"}), IsEmpty());
  EXPECT_EQ(stage.drain().joins[0].sides[0].counts.held(), 1);
  EXPECT_THAT(stage.wait(0), ElementsAre("2,a"));
}

INSTANTIATE_TEST_SUITE_P(Joins, Grace,
                         testing::Values("JOIN r ON e.k = r.k", "LATEST JOIN r ON e.k = r.k AND v <> 'x'",
                                         "ALL JOIN r ON e.k = r.k",
                                         "ASOF JOIN r ON e.k = r.k AND e.t >= r.t"),
                         [](const auto& join) { return join.param.substr(0, join.param.find(' ')); });

TEST(Grace, RowsThatWaitHoldALaterJoinBackOnlyAsFarAsTheOldest) {
  Stage stage;
  stage.start("CREATE STREAM e (id INT, k INT, t TIMESTAMP, WATERMARK FOR t AS t) WITH (partitions = 'e');" +
              table +
              "CREATE VIEW rich AS SELECT e.t FROM e LEFT JOIN r ON e.k = r.k WITH (grace = 5s);"
              "SELECT window_start, count(*) FROM tumble(rich, t, 10s) GROUP BY window_start, window_end");
  for (const char* row : {"1,1,100", "2,2,115", "3,3,116"}) {
    EXPECT_THAT(stage.send("e", {row}), IsEmpty());
    stage.wait(1);
  }
  EXPECT_THAT(stage.wait(3), ElementsAre("100,1"));
  EXPECT_EQ(stage.drain().groups[0].late, 0);
}

TEST(Changes, OnTheRightTheyChangeTheReferenceRows) {
  Stage stage;
  stage.start(events + table +
              "SELECT id, v FROM e LEFT JOIN (SELECT * FROM r WHERE v <> 'off') r ON e.k = r.k");
  stage.send("r", {"1,a", "2,b", "3,c", "1,a2", "-2", "3,off"});
  EXPECT_THAT(stage.send("e", {"1,1", "2,2", "3,3"}), ElementsAre("1,a2", "2,", "3,"));
  EXPECT_EQ(stage.drain().inputs[1].read, 5);
}

TEST(Changes, ADeleteFindsItsRowByThePrimaryKeyAlone) {
  Stage stage;
  stage.start("CREATE STREAM e (id INT, v STRING) WITH (partitions = 'e');" + table +
              "SELECT id, k FROM e JOIN r ON e.v = r.v");
  stage.send("r", {"1,a", "2,a", "3,a", "-2", "3,b"});
  EXPECT_THAT(stage.send("e", {"7,a"}), ElementsAre("7,1"));
}

TEST(Changes, ForAsofADeleteStandsAtTheGreatestTime) {
  Stage stage;
  stage.start(events + table + "SELECT id, v FROM e ASOF LEFT JOIN r ON e.k = r.k AND e.t >= r.t");
  stage.send("r", {"1,a,10", "2,b,20", "-1"});
  EXPECT_THAT(stage.send("e", {"1,1,15", "2,1,25"}), ElementsAre("1,a", "2,"));
}

TEST(Changes, OnTheLeftAKeyedSinkFollowsThem) {
  const std::vector<std::pair<std::string, Lines>> cases = {
      {"id, v FROM e LEFT JOIN r ON e.k = r.k", {"1,a", "1,", "1,a", "-1"}},
      {"id, v FROM e JOIN r ON e.k = r.k", {"1,a", "-1", "1,a", "-1"}},
      {"id, v FROM e ASOF JOIN r ON e.k = r.k AND e.t >= r.t", {"1,a", "-1", "1,a", "-1"}},
      {"id, v FROM e LEFT SEMI JOIN r ON e.k = r.k", {"1,", "-1", "1,", "-1"}},
      {"id, v FROM e LEFT ANTI JOIN r ON e.k = r.k", {"-1", "1,", "-1", "-1"}},
      {"id, v FROM e LEFT JOIN r ON e.k = r.k WHERE v IS NULL", {"-1", "1,", "-1", "-1"}}};
  for (const auto& [query, results] : cases) {
    Stage stage;
    stage.send("r", {"7,a,0"});
    stage.start(changing_events + table + "INSERT INTO out SELECT " + query);
    EXPECT_EQ(stage.send("e", {"1,7,1", "1,8,2", "1,7,3", "-1"}), results) << query;
    const join::Counts counts = stage.drain().joins[0].sides[0].counts;
    EXPECT_THAT((std::array{counts.rows, counts.matched, counts.unmatched}), ElementsAre(3, 2, 1)) << query;
    EXPECT_EQ(stage.unmatched().size(), 1) << query;
  }
}

TEST(Changes, AKeyedSinkGetsNoDeleteFromRowsThatDoNotChange) {
  Stage stage;
  stage.send("r", {"7,a"});
  stage.start(events + table +
              "CREATE SINK out (PRIMARY KEY (id)) WITH (any = 1);"
              "INSERT INTO out SELECT id, v FROM e JOIN r ON e.k = r.k WHERE id < 5");
  EXPECT_THAT(stage.send("e", {"1,7", "1,8", "9,7"}), ElementsAre("1,a"));
}

TEST(Changes, WhereTheyCannotBeFollowedTheScriptSaysSo) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"SELECT id FROM e FULL JOIN r ON e.k = r.k", "give it changes = 'append'"},
      {"SELECT id FROM e JOIN r ON e.k = r.k AND r.t BETWEEN e.t AND e.t + 1s", "give it changes = 'append'"},
      {"SELECT k FROM r UNION ALL SELECT k FROM e", "give it changes = 'append'"},
      {"SELECT id FROM e LATEST JOIN (SELECT v FROM r) r ON e.k::STRING = r.v", "must keep its PRIMARY KEY"},
      {"SELECT id FROM e ASOF JOIN r ON e.k::STRING = r.v AND e.t >= r.t", "must be on its PRIMARY KEY"},
      {"CREATE STREAM x (k INT) WITH (partitions = 'x', changes = true); SELECT 1 FROM x",
       "needs a PRIMARY KEY"},
      {"CREATE SINK s (PRIMARY KEY (v)) WITH (any = 1); INSERT INTO s SELECT * FROM r", "and \"v\" is not"},
      {"SELECT * FROM r LIMIT 3", "each update of \"r\" as one more row"}};
  for (const auto& [query, message] : cases)
    EXPECT_THAT(Stage().check(events + table + query), HasSubstr(message));
}

}  // namespace
}  // namespace tenon::live
