"""Rows as messages, read back by the Java client."""

import json
import struct

from kafka_support import KafkaTest, Message


class SinksTest(KafkaTest):
    def send(self, select, more="", **topic):
        out = self.topic(**topic)
        self.query(f"CREATE SINK out {self.options(out, more)}; INSERT INTO out {select}")
        return self.consume(out)

    def test_formats(self):
        self.write("in.csv", "id,name", '1,"two\n""lines"""', "-2,", '3,""')
        for more, values in {
            "": [b'{"id":1,"name":"two\\n\\"lines\\""}', b'{"id":-2,"name":null}', b'{"id":3,"name":""}'],
            "format = 'csv'": [b'1,"two\n""lines"""', b"-2,", b'3,""'],
            "format = 'raw', key_fields = 'id'": [b'two\n"lines"', None, b""],
        }.items():
            with self.subTest(more):
                self.assertEqual([m["value"] for m in self.send("SELECT * FROM 'in.csv'", more)], values)

    def test_keys(self):
        self.write("in.csv", "id,zone,n", "-2,a,5")
        for more, message in {
            "key_fields = 'id'": (b"-2", b'{"id":-2,"zone":"a","n":5}'),
            "key_fields = ['id', 'zone'], value_fields = 'except_key'": (b'{"id":-2,"zone":"a"}', b'{"n":5}'),
            "key_fields = 'id', key_format = 'raw', format = 'csv'": (struct.pack(">q", -2), b"-2,a,5"),
        }.items():
            with self.subTest(more):
                self.assertEqual(
                    [(m["key"], m["value"]) for m in self.send("SELECT * FROM 'in.csv'", more)], [message]
                )

    def test_keys_go_where_javas_producer_puts_them(self):
        keys = ["", *("é" * (i % 5) + str(i * 7919) for i in range(500))]
        self.write("in.jsonl", *(json.dumps({"k": key}) for key in keys))
        ours = self.send("SELECT * FROM 'in.jsonl'", "key_fields = 'k'", partitions=7)
        javas = self.consume(self.topic(*(Message("", key) for key in keys), partitions=7))
        self.assertEqual(len({m["partition"] for m in javas}), 7)
        self.assertEqual({m["key"]: m["partition"] for m in ours}, {m["key"]: m["partition"] for m in javas})

    def test_key_headers_and_timestamp_pass_through(self):
        topic = self.topic(
            Message('{"id":1}', "k", timestamp=1234, headers=[["a", "1"], ["b", None], ["c", ""]])
        )
        out = self.topic()
        self.query(
            self.stream(topic, "id INT")
            + f"CREATE SINK out {self.options(out)};"
            + "INSERT INTO out SELECT id, _key, _headers, _timestamp FROM s"
        )
        self.assertEqual(self.consume(out), self.consume(topic))

    def test_more_rows_than_the_queue_holds_keep_their_order(self):
        self.write("in.csv", "id", *range(250_000))
        out = self.topic()
        self.query(f"CREATE SINK out {self.options(out)}; INSERT INTO out SELECT * FROM 'in.csv'")
        script = self.stream(out, "id BIGINT") + "SELECT count(*), count_if(id = _offset) FROM s"
        self.assertEqual(self.values(script), [(250_000, 250_000)])

    def test_a_message_that_is_not_delivered_fails_the_run(self):
        out = self.topic(settings={"max.message.bytes": 1000})
        for size, cause in {2000: "was not delivered", 2_000_000: "too large"}.items():
            self.write("in.jsonl", json.dumps({"text": "x" * size}))
            error = self.failure(
                f"CREATE SINK out {self.options(out)}; INSERT INTO out SELECT * FROM 'in.jsonl'"
            )
            self.assertIn(cause, error)

    def test_dead_letters_go_to_a_topic(self):
        topic, dead = self.topic({"id": 1}, {"id": "x"}), self.topic()
        sink = f"CREATE SINK dead {self.options(dead, 'dead_letters = true')};"
        self.assertEqual(self.values(self.stream(topic, "id INT") + sink + "SELECT * FROM s"), [(1,)])
        (letter,) = (json.loads(message["value"]) for message in self.consume(dead))
        self.assertEqual(
            (letter["reason"], letter["place"], letter["row"]), ("bad_row", f"{topic}/0:1", {"id": "x"})
        )
