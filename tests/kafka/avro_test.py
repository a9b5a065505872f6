"""Avro with a schema registry, against Apache Avro's own Java library."""

import base64
import json

from kafka_support import KafkaTest, Message


def record(name, /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in fields.items()]}


def logical(base, name, **rest):
    return {"type": base, "logicalType": name, **rest}


class AvroTest(KafkaTest):
    def setUp(self):
        super().setUp()
        self.registry = self.start_registry()
        self.avro = f"format = 'avro', registry = '{self.registry.url}'"

    def writer(self, subject, *schemas, **rest):
        """Makes messages from values in Avro's JSON encoding."""
        head = b"\0" + self.registry.add(subject, schemas[-1], **rest).to_bytes(4)
        texts = [json.dumps(schema) for schema in schemas]
        return lambda datum: (
            head + self.clients.call("encodeAvro", schemas=texts, datum=json.dumps(datum)).encode("latin-1")
        )

    def decode(self, payload):
        schema = self.registry.find(f"/schemas/ids/{int.from_bytes(payload[1:5])}")["schema"]
        return self.clients.call("decodeAvro", schemas=[schema], bytes=payload[5:].decode("latin-1"))

    def test_reads_every_type_that_java_writes(self):
        # The schema, the value in Avro's JSON, and the column's.
        cases = {
            "flag": ("boolean", True, True),
            "small": ("int", -(2**31), -(2**31)),
            "large": ("long", 2**63 - 1, 2**63 - 1),
            "single": ("float", 0.1, 0.1),
            "exact": ("double", -2.5e-300, -2.5e-300),
            "words": ("string", 'é "\n', 'é "\n'),
            "blob": ("bytes", "\x00\xff", "AP8="),
            "missing": (["null", "long"], None, None),
            "either": (["null", "long", "string"], {"long": 5}, "5"),
            "suit": ({"type": "enum", "name": "Suit", "symbols": ["A", "B"]}, "B", "B"),
            "list": ({"type": "array", "items": "Suit"}, ["A", "B"], ["A", "B"]),
            "counts": ({"type": "map", "values": "int"}, {"a": 1}, {"a": 1}),
            "inner": (
                record("Inner", x=["null", "Inner"]),
                {"x": {"Inner": {"x": None}}},
                {"x": '{"x":null}'},
            ),
            "price": (logical("bytes", "decimal", precision=9, scale=2), "\xcf\xc7", -123.45),
            "fee": (
                logical("fixed", "decimal", precision=4, scale=1, size=2) | {"name": "Fee"},
                "\x01\x00",
                25.6,
            ),
            "day": (logical("int", "date"), -1, "1969-12-31"),
            "clock": (logical("int", "time-millis"), 3_600_001, "01:00:00.001"),
            "fine": (logical("long", "time-micros"), 1, "00:00:00.000001"),
            "ms": (logical("long", "timestamp-millis"), -1, "1969-12-31T23:59:59.999Z"),
            "us": (logical("long", "local-timestamp-micros"), 1, "1970-01-01 00:00:00.000001"),
            "ns": (logical("long", "timestamp-nanos"), 1, "1970-01-01T00:00:00.000000001Z"),
            "odd": (logical("long", "no-such-type"), 7, 7),
        }
        topic = self.topic()
        write = self.writer(
            f"{topic}-value", record("All", **{name: case[0] for name, case in cases.items()})
        )
        self.produce(topic, write({name: case[1] for name, case in cases.items()}))
        rows = self.query(self.stream(topic, more=self.avro) + "SELECT * FROM s")
        self.assertEqual(rows, [{name: case[2] for name, case in cases.items()}])

    def test_java_reads_every_type_that_tenon_writes(self):
        # The type, the value as JSON, and as Java prints it.
        cases = {
            "id": ("INT", -7, -7),
            "flag": ("BOOLEAN", True, True),
            "large": ("BIGINT", -(2**63), -(2**63)),
            "huge": ("UBIGINT", 2**64 - 1, str(2**64 - 1)),
            "exact": ("DOUBLE", 0.1, 0.1),
            "price": ("DECIMAL(38, 2)", "-" + "9" * 36 + ".99", "-" + "9" * 36 + ".99"),
            "edge": ("DECIMAL(5, 2)", 1.28, "1.28"),
            "words": ("STRING", "é\n", "é\n"),
            "day": ("DATE", "1969-12-31", "1969-12-31"),
            "clock": ("TIME", "01:02:03.000004", "01:02:03.000004"),
            "wall": ("TIMESTAMP(3)", "1969-12-31 23:59:59.999", "1969-12-31T23:59:59.999"),
            "instant": ("TIMESTAMPTZ", "2025-01-01T00:00:00.000001Z", "2025-01-01T00:00:00.000001Z"),
            "list": ("ARRAY<ROW<a INT>>", [{"a": 1}, None], [{"a": 1}, None]),
            "counts": ("MAP<INT, ROW<b ARRAY<STRING>>>", {"1": {"b": []}}, {"1": {"b": []}}),
        }
        self.write("in.jsonl", json.dumps({name: case[1] for name, case in cases.items()}), '{"id": 2}')
        columns = ", ".join(f"{name} {case[0]}" for name, case in cases.items())
        source = f"CREATE STREAM f ({columns}) WITH (path = 'in.jsonl');"
        out = self.topic()
        sink = self.options(out, f"{self.avro}, key_format = 'avro', key_fields = 'id'")
        self.query(f"{source} CREATE SINK out {sink}; INSERT INTO out SELECT * FROM f")
        full, empty = self.consume(out)
        self.assertEqual(self.decode(full["value"]), {name: case[2] for name, case in cases.items()})
        self.assertEqual(self.decode(empty["value"]), dict.fromkeys(cases) | {"id": 2})
        self.assertEqual(self.decode(full["key"]), {"id": -7})
        self.assertEqual(
            [entry["subject"] for entry in self.registry.entries], [f"{out}-value", f"{out}-key"]
        )
        self.assertEqual(
            self.query(self.stream(out, columns, self.avro) + "SELECT * FROM s"),
            self.query(source + "SELECT * FROM f"),
        )

    def test_schemas_evolve_and_refer_to_others(self):
        place = record("Place", city="string") | {"namespace": "geo"}
        self.registry.add("place", place)
        old = self.writer("any", record("Order", id="int", gone="string"))
        references = [{"name": "geo.Place", "subject": "place", "version": 1}]
        new = self.writer("any", place, record("Order", to="geo.Place", id="long"), references=references)
        other = b"\0" + self.registry.add("proto", "syntax", schemaType="PROTOBUF").to_bytes(4)
        good = new({"to": {"city": "Oslo"}, "id": 2**40})
        topic = self.topic(
            old({"id": 1, "gone": "x"}), good[:-1], good + b"x", "{}", b"\0\0\0\0\x09", other, good
        )
        stream = self.stream(topic, "id BIGINT, `to` ROW<city STRING>", self.avro)
        rows, bad = self.with_dead_letters(stream + "SELECT * FROM s")
        self.assertEqual(rows, [(1, None), (2**40, {"city": "Oslo"})])
        self.assert_causes(
            bad,
            {
                1: '"id": it ends too soon',
                2: "after its end",
                3: "a schema's id",
                4: "the id 9",
                5: "PROTOBUF",
            },
        )
        self.assertEqual(base64.b64decode(self.letters[0]["row"]), good[:-1])

    def test_tombstones_with_avro_keys(self):
        key, value = self.writer("k", {"type": "long"}), self.writer("v", record("Row", name="string"))
        topic = self.topic(
            Message(value({"name": "a"}), key(1)),
            Message(value({"name": "b"}), key(2)),
            Message(None, key(1)),
        )
        how = f"""'key.format' = 'avro-confluent', 'key.avro-confluent.url' = '{self.registry.url}',
                  'value.format' = 'avro-confluent', 'value.avro-confluent.url' = '{self.registry.url}'"""
        stream = self.stream(topic, "id BIGINT PRIMARY KEY, name STRING", how, connector="upsert-kafka")
        self.assertEqual(self.final_table(stream, "name, _key", [1, 2]), [(1, None, None), (2, "b", "2")])

    def test_debezium(self):
        row = record(
            "Value", id="int", at={"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}
        )
        envelope = record(
            "Envelope",
            before=["null", row],
            after=["null", "Value"],
            source=record("Source", ts_ms="long"),
            op="string",
        )
        topic = self.topic()
        write = self.writer(f"{topic}-value", envelope)

        def change(op, number):
            sides = {
                "before": None,
                "after": None,
                "before" if op == "d" else "after": {"Value": {"id": number, "at": 1}},
            }
            return write(sides | {"source": {"ts_ms": 5}, "op": op})

        self.produce(topic, change("c", 1), change("c", 2), change("d", 1), Message(None, "k"))
        how = f"format = 'debezium-avro-confluent', 'debezium-avro-confluent.url' = '{self.registry.url}'"
        self.assertEqual(
            self.final_table(self.stream(topic, "PRIMARY KEY (id)", how), "at, _source_time", [1, 2]),
            [(1, None, None), (2, "1970-01-01 00:00:00.000001", "1970-01-01T00:00:00.005Z")],
        )

    def test_a_registry_that_goes_away_loses_no_row(self):
        first, second = (self.writer("any", record("Row", id=kind)) for kind in ("int", "long"))
        topic = self.topic(first({"id": 1}))
        running = self.start(self.stream(topic, "id INT", self.avro, bounded=False) + "SELECT * FROM s")
        running.wait_for_rows(1)
        self.registry.forced = 503, {}
        self.produce(topic, second({"id": 2}))
        running.wait_for_log("schema registry .* is out of reach.*503")
        self.registry.forced = None
        self.assertEqual(running.wait_for_rows(2), [{"id": 1}, {"id": 2}])
        running.wait_for_log("is back")

    def test_what_the_registry_refuses(self):
        topic = self.topic(self.writer("any", record("Row", id="int"))({"id": 1}))
        self.registry.authorization = "Basic " + base64.b64encode(b"me:right").decode()

        def script(login):
            return self.stream(topic, more=f"{self.avro}, {login}") + "SELECT * FROM s"

        self.assertEqual(self.values(script("'avro-confluent.basic-auth.user-info' = 'me:right'")), [(1,)])
        self.assertEqual(self.values(script("registry_user = 'me', registry_password = 'right'")), [(1,)])
        error = self.failure(script("registry_user = 'me', registry_password = 'hunter2'"))
        self.assertIn("refuses access", error)
        self.assertNotIn("hunter2", error)
        self.registry.forced = 409, {"error_code": 409, "message": "incompatible with an earlier schema"}
        self.write("in.csv", "id,a b", "1,2")
        sink = f"CREATE SINK out {self.options(topic, self.avro)}; INSERT INTO out SELECT "
        self.assertIn("incompatible with an earlier", self.failure(sink + "id FROM 'in.csv'"))
        self.assertIn("Rename it with AS", self.failure(sink + "* FROM 'in.csv'", status=2))
