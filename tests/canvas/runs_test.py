"""Runs that the server starts: their counts, their rows, and why."""

import json
import signal
import sqlite3

from canvas_support import ServerTest, at, edit, flow, node

UNPAID = node(
    "interval_join", "unpaid", "o", "p", condition="o.k = p.k", start="0s", end="5m", keep=["left_only"]
)


class Runs(ServerTest):
    def orders_and_payments(self, **options):
        timing = {"time": "ts", "delay": "0s"}
        sources = (
            self.source("o", {"k": 1, "ts": 1}, {"k": 2, "ts": 2}, {"k": 3, "ts": 30}, **timing),
            self.source("p", {"k": 1, "ts": 3}, {"k": 2, "ts": 9}, **timing),
        )
        for source in sources:
            source["settings"]["options"].update(options)
        return sources

    def test_each_node_has_its_rows_and_each_join_its_ledger(self):
        again = node("keyed_join", "again", "unpaid", "p", condition="unpaid.k = p.k", keep=["left_only"])
        out = node("destination", "out", "again", options={"path": "results/out.csv"})
        run = self.begin(*self.orders_and_payments(), UNPAID, again, out)
        nodes = self.until(run)["nodes"]
        self.assertEqual(
            {name: own["rows"] for name, own in nodes.items()},
            {"o": 3, "p": 2, "unpaid": 2, "again": 1, "out": 1},
        )
        self.assertEqual(
            [[join["kind"] for join in nodes[name]["joins"]] for name in ("unpaid", "again", "out")],
            [["interval"], ["keyed"], []],
        )
        self.assertEqual(
            [(side["matched"], side["unmatched"]) for side in nodes["unpaid"]["joins"][0]["sides"]],
            [(1, 2), (1, 1)],
        )
        self.assertEqual(self.call("GET", run + "/rows?node=again")["rows"], [["3", at(30)]])
        self.assertEqual(
            self.send("GET", "/api/download?path=" + nodes["out"]["file"]).data.decode(),
            f"k,ts\n3,{at(30)}\n",
        )

    def test_an_unmatched_row_says_why(self):
        run = self.begin(*self.orders_and_payments(), UNPAID)
        self.until(run)
        rows = {row["place"]: row for row in self.call("GET", run + "/unmatched?node=unpaid")["rows"]}
        self.assertCountEqual(rows, ["o.jsonl:2", "o.jsonl:3", "p.jsonl:2"])
        self.assertEqual(json.loads(rows["o.jsonl:2"]["row"]), {"k": 2, "ts": at(2)})
        for place, reason in [("o.jsonl:2", "outside_interval"), ("o.jsonl:3", "no_such_key")]:
            findings = self.call("POST", run + "/why", {"row": rows[place]["id"]})["findings"]
            self.assertEqual(
                [(finding["place"], finding["reason"]) for finding in findings], [(place, reason)]
            )

    def test_a_live_run_shows_watermarks_and_who_holds_them_back(self):
        nodes = (
            *self.orders_and_payments(follow="true"),
            UNPAID,
            node("destination", "out", "unpaid", options={"path": "out.csv"}),
        )
        run = self.begin(*nodes)

        def has_settled(status):
            own = status["nodes"]
            return own and (
                own["o"]["watermark"],
                own["p"]["watermark"],
                own["p"]["holds_time_back"],
                own["unpaid"]["rows"],
            ) == (at(30), at(9), ["p.jsonl"], 1)

        self.assertEqual(self.until(run, has_settled)["nodes"]["o"]["holds_time_back"], [])
        self.until(run, lambda status: status["nodes"]["unpaid"]["watermark"] == at(4))
        self.call("POST", "runs", {"name": "a", "flow": flow(*nodes)}, 409)
        row = self.call("GET", run + "/unmatched?node=unpaid")["rows"][0]
        self.assertEqual(
            self.call("POST", run + "/why", {"row": row["id"]})["findings"][0]["reason"], "outside_interval"
        )
        self.call("POST", run + "/stop")
        status = self.until(run)
        self.assertEqual(
            (status["state"], status["nodes"]["unpaid"]["joins"][0]["sides"][0]["held"]), ("stopped", 1)
        )
        self.assertEqual((self.folder / "out.csv").read_text(), f"k,ts\n2,{at(2)}\n")

    def test_the_server_ends_cleanly_with_a_run_under_way(self):
        self.begin(*self.orders_and_payments(follow="true"), UNPAID)
        self.server.send_signal(signal.SIGTERM)
        self.assertEqual(self.server.wait(), 0)

    def test_a_bad_row_fails_the_run_and_not_the_server(self):
        self.write("bad.csv", "n", 1, "x", 3)
        source = node("source", "s", options={"path": "bad.csv"}, columns=[{"name": "n", "type": "BIGINT"}])
        status = self.until(self.begin(source))
        self.assertEqual(status["state"], "failed")
        self.assertIn("bad.csv:3", status["error"])
        own = self.until(self.begin(source, skip_bad_rows=True))["nodes"]["s"]
        self.assertEqual((own["rows"], own["rejected"]), (2, 1))

    def test_a_long_result_is_shown_in_part_and_saved_whole(self):
        self.write("n.csv", "n", *range(200_000))
        source = node("source", "s", options={"path": "n.csv"})
        join = node("keyed_join", "j", "s", "s", condition="s.n = -1 - s_2.n", keep=["left_only"])
        run = self.begin(source, join, save={"node": "j", "path": "results/j.csv"})
        self.assertEqual(self.until(run)["nodes"]["j"]["rows"], 200_000)
        self.assertEqual(len(self.call("GET", run + "/rows?node=j")["rows"]), 1000)
        self.assertEqual(len(self.call("GET", run + "/unmatched?node=j")["rows"]), 400)
        self.assertEqual(self.send("GET", "/api/download?path=results/j.csv").data.count(b"\n"), 200_001)

    def test_a_table_that_is_only_asked_is_not_read_whole(self):
        database = sqlite3.connect(self.folder / "shop.db")
        database.executescript(
            "CREATE TABLE names (k INTEGER PRIMARY KEY, name TEXT); INSERT INTO names VALUES (2, 'two')"
        )
        database.close()
        table = node("source", "names", options={"connector": "sqlite", "path": "shop.db", "table": "names"})
        lookup = node(
            "lookup",
            "named",
            "o",
            "names",
            condition="o.k = names.k",
            output=[edit("right", "k", removed=True)],
        )
        run = self.begin(self.orders_and_payments()[0], table, lookup)
        self.assertCountEqual(self.until(run)["nodes"], ["o", "named"])
        self.assertEqual(self.call("GET", run + "/rows?node=named")["rows"], [["2", at(2), "two"]])
