"""Upserts and deletes: tombstones, and Debezium's change events."""

import base64
import json

from kafka_support import KafkaTest, Message
from support import ProgramTest

PLACEHOLDER = "__debezium_unavailable_value"


def change(op, before=None, after=None, at=1735689600000):
    return {"before": before, "after": after, "source": {"ts_ms": at, "table": "t"}, "op": op, "ts_ms": 7}


class TombstonesTest(KafkaTest):
    def history(self, key):
        return self.topic(
            Message({"id": 1, "name": "a"}, key(1)),
            Message({"id": 2, "name": "b"}, key(2)),
            Message({"id": 3, "name": "c"}, key(3)),
            Message(None, key(2)),
            Message({"id": 1, "name": "A"}, key(1)),
            Message(None, key(3)),
            Message({"id": 3, "name": "C"}, key(3)),
            partitions=2,
        )

    def test_a_tombstone_deletes_its_key(self):
        for key, connector, more in [
            (str, "kafka", ""),
            (lambda i: {"id": i}, "kafka", ""),
            (lambda i: {"id": i}, "upsert-kafka", "'key.format' = 'json', 'value.format' = 'json'"),
        ]:
            with self.subTest(connector):
                columns = "id INT, name STRING, PRIMARY KEY (id) NOT ENFORCED"
                stream = self.stream(self.history(key), columns, more, connector=connector)
                self.assertEqual(self.final_table(stream, "name", [1, 2, 3]), [(1, "A"), (2, None), (3, "C")])

    def test_changes_as_rows(self):
        stream = self.stream(
            self.history(str), "id INT, name STRING", "changes = 'append', key_fields = 'id'"
        )
        rows = self.values(stream + "SELECT op, name, source_time = _timestamp FROM s WHERE id = 3")
        self.assertEqual(rows, [("u", "c", True), ("d", None, True), ("u", "C", True)])

    def test_a_keyed_sink_passes_deletes_on_as_tombstones(self):
        out = self.topic()
        self.write("zones.csv", "id,zone", "1,x", "2,y", "3,z")
        self.query(
            self.stream(self.history(str), "id INT PRIMARY KEY, name STRING")
            + f"""CREATE SINK out (id INT PRIMARY KEY, name STRING, zone STRING)
                    {self.options(out, connector="upsert-kafka")};
                  INSERT INTO out SELECT s.id, name, zone FROM s LATEST JOIN 'zones.csv' z ON s.id = z.id"""
        )
        self.assertEqual(
            {message["key"]: message["value"] for message in self.consume(out)},
            {b"1": b'{"id":1,"name":"A","zone":"x"}', b"2": None, b"3": b'{"id":3,"name":"C","zone":"z"}'},
        )


class DebeziumTest(KafkaTest):
    def debezium(self, topic, columns, more=""):
        return self.stream(topic, columns, "format = 'debezium-json'" + more)

    def test_events_change_a_table(self):
        topic = self.topic(
            change("r", after={"id": 1, "name": "a", "born": 1}),
            change("c", after={"id": 2, "name": "b", "born": 2}),
            {"schema": None, "payload": change("u", after={"id": 1, "name": 'say "A"', "born": 20089})},
            change("d", before={"id": 2, "name": None}, at=1000),
            Message(None, {"id": 2}),
            {"op": "m", "message": {"prefix": "p"}},
        )
        stream = self.debezium(topic, "id INT PRIMARY KEY, name STRING, born DATE")
        self.assertEqual(
            self.final_table(stream, "name, born", [1, 2]), [(1, 'say "A"', "2025-01-01"), (2, None, None)]
        )
        rows = self.query(self.debezium(topic, "", ", changes = 'append'") + "SELECT * EXCLUDE (born) FROM s")
        self.assertEqual([row["op"] for row in rows], ["r", "c", "u", "d"])
        self.assertEqual(rows[3], {"id": 2, "name": None, "op": "d", "source_time": "1970-01-01T00:00:01Z"})

    def test_the_schema_says_what_numbers_and_bytes_mean(self):
        def number(value):
            return base64.b64encode(value.to_bytes(3, signed=True)).decode()

        decimal = {
            "type": "bytes",
            "name": "org.apache.kafka.connect.data.Decimal",
            "parameters": {"scale": "2"},
        }
        fields = [
            {"field": "price", **decimal},
            {"field": "prices", "type": "array", "items": decimal},
            {"field": "ratio", "type": "struct", "name": "io.debezium.data.VariableScaleDecimal"},
            {"field": "at", "type": "int64", "name": "io.debezium.time.MicroTimestamp"},
            {"field": "clock", "type": "int64", "name": "io.debezium.time.MicroTime"},
        ]
        row = {
            "price": number(-12345),
            "prices": [number(5), None],
            "ratio": {"scale": 3, "value": number(1500)},
            "at": 1_000_001,
            "clock": 3_600_000_000,
        }
        schema = {"type": "struct", "fields": [{"field": "after", "type": "struct", "fields": fields}]}
        topic = self.topic({"schema": schema, "payload": change("c", after=row)}, change("c", after=row))
        columns = "price DECIMAL(9, 2), prices ARRAY<DOUBLE>, ratio DOUBLE, at TIMESTAMP, clock TIME"
        stream = self.debezium(topic, columns, ", changes = 'append'")
        rows, bad = self.with_dead_letters(stream + "SELECT * EXCLUDE (op, source_time) FROM s")
        self.assertEqual(rows, [(-123.45, [0.05, None], 1.5, "1970-01-01 00:00:01.000001", "01:00:00")])
        self.assert_causes(bad, {1: "is not a DECIMAL"})

    def test_placeholders_and_truncates_are_not_misread(self):
        topic = self.topic(
            change("u", {"id": 1, "n": 1, "body": "long"}, {"id": 1, "n": 2, "body": PLACEHOLDER}),
            change("u", None, {"id": 2, "n": 3, "body": PLACEHOLDER}),
            change("t"),
            change("d"),
            {"id": 4},
        )
        stream = self.debezium(topic, "id INT PRIMARY KEY, n INT, body STRING")
        self.write("keys.csv", "k", 1, 2)
        join = "FROM 'keys.csv' LATEST JOIN s ON k = id"
        rows, bad = self.with_dead_letters(f"{stream} SELECT n, body {join}")
        self.assertEqual(rows, [(2, "long")])
        self.assert_causes(bad, {1: "REPLICA IDENTITY FULL", 2: "truncated", 3: '"before"', 4: 'no "op"'})
        self.assertEqual(self.with_dead_letters(f"{stream} SELECT n {join}")[0], [(2,), (3,)])


class DebeziumFilesTest(ProgramTest):
    def test_a_dump_of_a_topic(self):
        events = [
            change("c", after={"id": 1, "name": "a"}),
            change("c", after={"id": 2, "name": "b"}),
            change("d", before={"id": 2}),
            None,
            change("u", after={"id": 1, "name": "A"}),
        ]
        self.write("changes.jsonl", *map(json.dumps, events))
        self.write("keys.csv", "k", 1, 2)
        table = "CREATE STREAM s (PRIMARY KEY (id)) WITH (path = 'changes.jsonl', format = 'debezium-json');"
        rows = self.rows("run", "-c", table + "SELECT k, name FROM 'keys.csv' LEFT LATEST JOIN s ON k = id")
        self.assertEqual(rows, [{"k": 1, "name": "A"}, {"k": 2, "name": None}])

        log = "CREATE STREAM s (id INT) WITH (path = '-', format = 'debezium-json', changes = 'append');"
        lines = (self.folder / "changes.jsonl").read_text()
        done = self.tenon("run", "-c", log + "SELECT op, id FROM s", input=lines)
        self.assertEqual(done.stdout.split(), ["op,id", "c,1", "c,2", "d,2", "u,1"])
        done = self.tenon("run", "-c", log + "SELECT op FROM s", input=lines + '{"id": 1}\n', status=1)
        self.assertIn(':6: the message has no "op"', done.stderr)
