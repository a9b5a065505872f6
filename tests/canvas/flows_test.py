"""What each kind of node answers, through `tenon run`."""

import json
import shutil
from pathlib import Path

from canvas_support import FlowTest, at, edit, flow, node

EXAMPLES = Path(__file__).parents[2] / "examples/canvas"
ONLY_VALUES = [edit(side, name, removed=True) for side in ("left", "right") for name in ("k", "ts")]
BOTH_VALUES = [*ONLY_VALUES, edit("left", "a", removed=False), edit("right", "b", removed=False)]
NO_BOUNDS = [edit("own", bound, removed=True) for bound in ("window_start", "window_end")]


class Joins(FlowTest):
    def setUp(self):
        super().setUp()
        self.left = self.source("l", {"k": 1, "a": "a1", "ts": 10}, {"k": 2, "a": "a2", "ts": 20})
        self.right = self.source("r", {"k": 1, "b": "b1", "ts": 14}, {"k": 2, "b": "b2", "ts": 17})

    def join(self, kind, output=BOTH_VALUES, **settings):
        join = node(kind, "j", "l", "r", condition="l.k = r.k -- why", output=output, **settings)
        return self.values(self.left, self.right, join)

    def test_the_three_rows_of_the_table_give_the_seven_types(self):
        rows = {"matched": ("a1", "b1"), "left_only": ("a2", None), "right_only": (None, "b2")}
        for chosen in range(1, 8):
            keep = [outcome for bit, outcome in enumerate(rows) if chosen >> bit & 1]
            expected = [rows[outcome] for outcome in keep]
            with self.subTest(keep):
                self.assertCountEqual(self.join("interval_join", start="0s", end="5m", keep=keep), expected)
                windowed = self.join("window_join", BOTH_VALUES + NO_BOUNDS, duration="10m", keep=keep)
                self.assertCountEqual(windowed, expected)

    def test_either_event_may_anchor_an_interval(self):
        self.assertEqual(self.join("interval_join", anchor="right", start="1m", end="3m"), [("a2", "b2")])
        self.assertEqual(self.join("interval_join", start="-3m", end="-1m"), [("a2", "b2")])

    def test_a_rolling_window_pairs_rows_in_each_window(self):
        self.assertCountEqual(
            self.join("window_join", duration="10m", slide="5m"),
            [("a1", "b1", at(5), at(15)), ("a1", "b1", at(10), at(20)), ("a2", "b2", at(15), at(25))],
        )

    def test_a_temporal_join_takes_the_version_of_its_time(self):
        keep = ["matched", "left_only"]
        self.assertEqual(self.join("temporal_join", keep=keep), [("a1", None), ("a2", "b2")])
        self.assertEqual(self.join("temporal_join", keep=keep, tolerance="2m"), [("a1", None), ("a2", None)])

    def test_joins_by_key_alone(self):
        self.right = self.source("r", {"k": 1, "b": "old", "ts": 1}, {"k": 1, "b": "new", "ts": 2})
        self.assertCountEqual(self.join("keyed_join"), [("a1", "old"), ("a1", "new")])
        self.assertEqual(self.join("keyed_join", one_to_one=True), [("a1", "old")])
        self.assertEqual(self.join("latest_join"), [("a1", "new")])
        self.assertEqual(self.join("lookup", cache_ttl="1m"), [("a1", "new")])

    def test_what_would_always_be_null_is_left_out(self):
        self.assertEqual(
            self.join("interval_join", [], start="0s", end="5m", keep=["left_only"]), [(2, "a2", at(20))]
        )

    def test_a_self_join_calls_its_right_side_by_another_name(self):
        output = [*ONLY_VALUES, edit("right", "a", name="later")]
        join = node("keyed_join", "j", "l", "l", condition="l.k + 1 = l_2.k", output=output)
        self.assertEqual(self.run_flow(self.left, join), [{"a": "a1", "later": "a2"}])

    def test_windows_are_inherited_unless_that_is_turned_off(self):
        counts = [{"name": "a", "aggregator": "count", "expression": ""}]
        counted = node("aggregate", "g", "l", duration="10m", group_by=[["k"]], aggregates=counts)
        for settings, expected in [
            ({}, [(1, "b1", at(10), at(20))]),
            (
                {"inherit": False, "duration": "30m"},
                [(1, "b1", at(0), at(30)), (1, "b2", at(0), at(30))],
            ),
        ]:
            join = node("window_join", "j", "g", "r", condition="g.k = r.k", output=BOTH_VALUES, **settings)
            self.assertCountEqual(self.values(self.left, self.right, counted, join), expected)

    def test_an_aggregate_join_has_the_key_and_a_field_for_each_branch(self):
        third = self.source("t", {"id": 1, "n": 5, "seen": at(1), "ts": 12})
        branches = [
            {"name": "count", "key": "k", "aggregator": "count", "empty": "null"},
            {"key": "r.k", "value": "upper(b)", "aggregator": "last"},
            {
                "name": "the sum",
                "key": "id",
                "value": "n",
                "aggregator": "sum",
                "empty": "zero",
                "time": ["ts"],
            },
        ]
        settings = {"branches": branches, "window_length": "3m", "output_name": "out"}
        rows = self.run_flow(
            self.left, self.right, third, node("aggregate_join", "j", "l", "r", "t", **settings)
        )
        self.assertEqual(list(rows[0]["out"]), ["key", "count", "r", "the sum"])
        self.assertCountEqual(
            [(row["event_time"], *row["out"].values()) for row in rows],
            [
                (at(10), 1, 1, None, 0),
                (at(12), 1, 1, None, 5),
                (at(14), 1, None, "B1", 5),
                (at(17), 2, None, "B2", 0),
                (at(20), 2, 1, "B2", 0),
            ],
        )
        single = node("aggregate_join", "j", "l", "r", "t", single_side=True, **settings)
        rows = self.run_flow(self.left, self.right, third, single)
        self.assertCountEqual([(row["a"], row["out"]["r"]) for row in rows], [("a1", None), ("a2", "B2")])


class Properties(FlowTest):
    def test_rows_are_merged_at_every_depth(self):
        left = self.source("l", {"k": 1, "c": {"id": 1, "home": {"city": "Oslo"}}}, {"k": 2, "c": None})
        right = self.source(
            "r", {"id": 1, "c": {"id": 9, "home": {"zip": 150, "city": "?"}, "card": "debit"}}
        )
        output = [edit("right", "c.id", name="card_id"), edit("right", "c.home.city", removed=True)]
        join = node(
            "keyed_join", "j", "l", "r", condition="k = r.id", keep=["matched", "left_only"], output=output
        )
        merged = {"id": 1, "home": {"city": "Oslo", "zip": 150}, "card_id": 9, "card": "debit"}
        self.assertCountEqual(
            self.run_flow(left, right, join),
            [{"k": 1, "c": merged, "id": 1}, {"k": 2, "c": None, "id": None}],
        )

    def test_a_condition_may_reach_into_arrays(self):
        left = self.source("l", {"tags": ["x", "y"], "deep": [[{"one": ["x"]}]]})
        right = self.source("r", {"tag": "x"}, {"tag": "z"})
        for condition in ("ARRAY_CONTAINS(l.tags, r.tag)", "ELEMENT(l.deep[1][1].one) = r.tag"):
            rows = self.run_flow(left, right, node("keyed_join", "j", "l", "r", condition=condition))
            self.assertEqual([row["tag"] for row in rows], ["x"])

    def test_filter_transform_unpack_combine_and_sql(self):
        one = self.source(
            "one", {"n": 1, "items": [{"p": "saw"}, {"p": "awl"}]}, {"n": 2, "items": []}, {"n": 3}
        )
        two = self.source("two", {"other": True, "n": 7})
        added = [{"name": "n", "expression": "n * 10"}, {"name": "p", "expression": "u.item.p"}]
        rows = self.values(
            one,
            two,
            node("filter", "f", "one", condition="one.n < 3"),
            node("unpack", "u", "f", array=["items"], element="item", keep_empty=True),
            node(
                "transform",
                "t",
                "u",
                added=added,
                output=[edit("left", name, removed=True) for name in ("n", "item")],
            ),
            node("combine", "c", "t", "two"),
            node("sql", "q", "c", query="SELECT * FROM c ORDER BY n, p;"),
        )
        self.assertEqual(rows, [(7, None, True), (10, "awl", None), (10, "saw", None), (20, None, None)])

    def test_any_word_can_name_a_node_or_a_property(self):
        words = """left all anti latest asof lookup key table tumble values watermark primary if select one
            natural limit offset settings interval array map row date unnest cross full outer for cast"""
        for word in [*words.split(), 'a "b"; --', "ü 1", "1"]:
            with self.subTest(word):
                self.write("w.jsonl", json.dumps({word: at(1), "n": {word: 1}}))
                source = node(
                    "source", word, options={"path": "w.jsonl"}, time=word, delay="1s", primary_key=[word]
                )
                other = self.source("other", {"m": 1, "n": {"z": 2}, "ts": 2})
                join = node("temporal_join", "j", "other", word, condition="m = 1")
                self.assertEqual(
                    self.run_flow(source, other, join),
                    [{"m": 1, "n": {"z": 2, word: 1}, "ts": at(2), word: at(1)}],
                )
                self.assertEqual(
                    len(
                        self.run_flow(
                            source, other, node("keyed_join", "j", word, "other", condition="m = 1")
                        )
                    ),
                    1,
                )


class Files(FlowTest):
    def refusal(self, document):
        self.write("a.flow.json", document if isinstance(document, str) else json.dumps(document))
        return self.tenon("run", "a.flow.json", status=2).stderr

    def test_a_fault_is_named_with_its_place(self):
        source = self.source("s", {"n": 1})
        for document, message in [
            ('{"format":\n "tenon-flow",,', "line 2"),
            ({"nodes": []}, "no flow"),
            ({**flow(), "version": 2}, "reads version 1"),
            (flow(), "no nodes"),
            (flow(node("filtre", "f")), 'nodes[0].kind can\'t be "filtre". Did you mean "filter"?'),
            (flow(node("filter", "f", conditon="")), 'Did you mean "condition"?'),
            (flow(node("filter", "f", condition=1)), "nodes[0].settings.condition must be text"),
            (flow(node("filter", "f", "f")), "feeds itself"),
            (flow(node("filter", "f", "gone")), "no node has that id"),
            (flow(source, source), "two nodes have the id"),
            (flow(source, node("filter", "f", "s", condition="m > 1")), 'node "f", condition: '),
            (flow(source, node("filter", "f", "s", condition="true; SELECT 1")), "the end"),
            (flow(source, self.source("t", {"n": 1})), "no destination"),
            (flow(*[source] * 201), "200 nodes"),
            ('{"nodes": ' + "[" * 100_000, "nested"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.refusal(document))

    def test_the_shipped_flows_run_and_can_be_explained(self):
        shutil.copytree(EXAMPLES, self.folder, dirs_exist_ok=True)
        (self.folder / "results").mkdir()
        for example in json.loads((EXAMPLES / "flows.json").read_text()):
            self.tenon("run", example["name"] + ".flow.json")
            self.assertIn("join", self.tenon("explain", example["name"] + ".flow.json").stdout.lower())
        events = [
            (EXAMPLES / f"examples/{name}.jsonl").read_text() for name in ("orders", "payments", "refunds")
        ]
        self.assertEqual(
            (self.folder / "results/activity.jsonl").read_text().count("\n"), "".join(events).count("\n")
        )
        self.assertEqual(len(list((self.folder / "results").iterdir())), 4)
