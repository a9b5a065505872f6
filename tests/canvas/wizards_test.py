"""What the server tells a wizard: checks, samples and timelines."""

from canvas_support import ServerTest, at, edit, flow, node


class WizardTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.sources = (
            self.source("l", {"k": 1, "c": {"id": 1}, "ts": 10}, {"k": 2, "c": {"id": 2}, "ts": 20}),
            self.source("r", {"k": 1, "c": {"id": 3}, "ts": 14}, {"k": 2, "c": {"id": 4}, "ts": 17}),
        )

    def join(self, kind, **settings):
        return (*self.sources, node(kind, "j", "l", "r", **{"condition": "l.k = r.k", **settings}))


class Checks(WizardTest):
    def test_each_problem_names_its_setting(self):
        left = self.sources[0]
        branch = {"key": "k", "aggregator": "count"}

        def branches(**second):
            return self.join(
                "aggregate_join", branches=[branch, {**branch, **second}], window_length="1m", output_name="o"
            )

        for nodes, setting, message in [
            (self.join("keyed_join", condition="l.kk = r.k"), "condition", 'Did you mean "k"?'),
            (self.join("keyed_join", condition="l.k = r.c"), "condition", "ROW"),
            (self.join("keyed_join", condition=" "), "condition", "Enter"),
            (self.join("keyed_join", keep=[]), "keep", "at least one"),
            (self.join("latest_join", keep=["right_only"]), "keep", "right input"),
            (self.join("interval_join", start="5m", end="300s"), "end", "after it starts"),
            (self.join("interval_join", start="soon", end="1m"), "start", "no length of time"),
            (self.join("temporal_join", right_time=["k"]), "right_time", "not a time"),
            (self.join("window_join", duration="1m", slide="2m"), "slide", "longer"),
            (branches(key="nothing"), "branches.1.key", "nothing"),
            (branches(key="c"), "branches.1.key", "ROW"),
            (branches(name="L"), "branches.1.name", "already"),
            (branches(value="ts", aggregator="sum"), "branches.1.aggregator", "sum"),
            (branches(value="ts", aggregator="max", empty="zero"), "branches.1.empty", "TIMESTAMP"),
            ((left, node("keyed_join", "j", "l", None)), "inputs", "two inputs"),
            ((left, {**node("filter", "f", "l"), "name": "L"}), "name", "Another node"),
            (
                (left, node("transform", "t", "l", added=[{"name": "x", "expression": "k + y"}])),
                "added.0.expression",
                '"y"',
            ),
            ((left, node("unpack", "u", "l", array=["k"])), "array", "Choose"),
            ((left, node("destination", "d", "l", options={"path": "l.jsonl"})), "options", "also the input"),
            ((node("source", "s", options={"path": "nothing.csv"}),), "options", "no file"),
            ((node("source", "s", options={"path": "l.jsonl"}, time="k"),), "delay", "read as a time"),
            ((node("source", "s", options={"path": "l.jsonl"}, primary_key=["x"]),), "primary_key", '"x"'),
        ]:
            with self.subTest(setting=setting, message=message):
                problems = self.problems(*nodes)
                self.assertIn(message, problems.get(setting, ""), problems)

    def test_a_node_waits_for_the_one_before_it(self):
        self.assertEqual(self.check(node("source", "s"), node("filter", "f", "s"))["status"], "waiting")

    def test_conflicts_are_found_at_every_depth(self):
        check = self.check(*self.join("keyed_join", output=[edit("right", "k", name="other")]))
        self.assertEqual([problem["message"].split('"')[1] for problem in check["problems"]], ["c.id", "ts"])
        row = check["merged"]["kept"][1]
        self.assertEqual(row["sources"], [edit("left", "c"), edit("right", "c")])
        self.assertEqual([child["conflicts"] for child in row["children"]], [True, True])

    def test_removing_the_event_time_draws_a_warning(self):
        check = self.check(*self.join("keyed_join", keep=["left_only"]))
        self.assertEqual([row["is_always_null"] for row in check["merged"]["removed"]], [True] * 3)
        self.assertEqual(
            ([row["is_event_time"] for row in check["output"]["properties"]], check["warnings"]),
            ([False, False, True], []),
        )
        check = self.check(
            *self.join("keyed_join", keep=["left_only"], output=[edit("left", "ts", removed=True)])
        )
        self.assertIn("event time", check["warnings"][0]["message"])

    def test_times_of_two_names_draw_a_warning(self):
        other = self.source("t", {"seen": at(1)})
        self.assertEqual(self.check(*self.sources, node("combine", "c", "l", "r"))["warnings"], [])
        nodes = (self.sources[0], other, node("combine", "c", "l", "t"))
        self.assertIn("one name", self.check(*nodes)["warnings"][0]["message"])
        counted = node(
            "aggregate", "g", "c", duration="1h", aggregates=[{"name": "n", "aggregator": "count"}]
        )
        self.assertIn("1 row came", self.until(self.begin(*nodes, counted))["messages"][0]["text"])

    def test_a_window_join_passes_its_windows_on(self):
        nodes = self.join("window_join", duration="600s", slide="5m", keep=["right_only"])
        self.assertEqual(self.check(*nodes)["output"]["window"], {"duration": "10m", "slide": "5m"})

    def test_the_exported_sql_gives_the_flows_rows(self):
        nodes = self.join("interval_join", start="0s", end="5m", keep=["left_only"])
        self.write("a.sql", self.call("POST", "check", {"flow": flow(*nodes)})["sql"])
        self.assertEqual(self.rows("run", "a.sql"), [{"k": 2, "c": {"id": 2}, "ts": at(20)}])


class Previews(WizardTest):
    def timeline(self, nodes, status=200):
        return self.call("POST", "timeline", {"flow": flow(*nodes), "node": "j"}, status)

    def pairs(self, nodes):
        return [(pair["row"], pair["partner"]) for pair in self.timeline(nodes)["pairs"]]

    def test_the_pairs_follow_the_settings(self):
        self.assertEqual(self.pairs(self.join("interval_join", start="0s", end="5m")), [(0, 0)])
        self.assertEqual(self.pairs(self.join("interval_join", start="-3m", end="4m")), [(0, 0), (1, 1)])
        self.assertEqual(self.pairs(self.join("window_join", duration="10m")), [(0, 0)])
        self.assertEqual(self.pairs(self.join("window_join", duration="10m", slide="5m")), [(0, 0), (1, 1)])
        self.assertEqual(self.pairs(self.join("temporal_join")), [(1, 1)])
        self.assertEqual(self.pairs(self.join("keyed_join", condition="l.k + 1 = r.k")), [(0, 1)])
        self.assertEqual(self.pairs(self.join("lookup")), [(0, 0), (1, 1)])
        self.assertEqual(
            self.pairs(self.join("aggregate_join", branches=[{"key": "k"}] * 2, window_length="3m")), [(1, 1)]
        )

    def test_it_has_times_keys_and_the_reach(self):
        timeline = self.timeline(self.join("interval_join", anchor="right", start="1m", end="3m"))
        self.assertEqual(timeline["reach"], {"lane": 1, "start_ms": 60_000, "end_ms": 180_000})
        row = {"time_ms": 1767226800000, "label": "2", "cells": ["2", '{"id":2}', at(20)], "partners": 1}
        self.assertEqual(timeline["lanes"][0]["rows"][1], row)

    def test_windows_from_further_up_can_be_kept_or_replaced(self):
        counted = node(
            "aggregate",
            "g",
            "l",
            duration="10m",
            group_by=[["k"]],
            aggregates=[{"name": "n", "aggregator": "count"}],
        )
        for settings, expected in [({}, [(0, 0)]), ({"inherit": False, "duration": "1h"}, [(0, 0), (1, 1)])]:
            join = node("window_join", "j", "g", "r", condition="g.k = r.k", **settings)
            self.assertEqual(self.pairs((*self.sources, counted, join)), expected)

    def test_a_sparse_lane_is_cut_to_the_time_of_the_first(self):
        self.source("l", *({"k": minute, "ts": minute} for minute in range(20)))
        self.source("r", *({"k": key, "ts": minute} for key, minute in [(0, 1), (99, 5), (11, 13), (99, 50)]))
        lane = self.timeline(self.join("interval_join", start="0s", end="5m"))["lanes"][1]
        self.assertEqual([row["label"] for row in lane["rows"]], ["0", "99", "11"])

    def test_a_wrong_condition_has_no_timeline(self):
        self.assertIn('"x"', self.timeline(self.join("keyed_join", condition="x = 1"), 422)["error"])

    def test_a_sample_of_a_long_or_an_endless_input_ends(self):
        self.write("long.csv", "n", *range(300_000))
        for options, count in [({"path": "long.csv"}, 100), ({"path": "l.jsonl", "follow": "true"}, 2)]:
            sample = self.call(
                "POST", "sample", {"flow": flow(node("source", "s", options=options)), "node": "s"}
            )
            self.assertEqual(len(sample["rows"]), count)
