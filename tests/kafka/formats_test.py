"""Messages as rows: formats, keys, metadata, and what is wrong with a message."""

import struct

from kafka_support import KafkaTest, Message


class ValuesTest(KafkaTest):
    def test_a_bad_json_message_spoils_no_other(self):
        topic = self.topic(
            {"id": 1, "name": "Zoë"},
            '{\r\n  "id": 2,\n  "name": "a\\nb"\n}\n',
            '{"id": 3, "name": "cut',
            "",
            {"id": 5},
            '{"id": 6}\n{"id": 7}',
            b"\xff\xfe\x00junk",
            {"id": "x"},
            None,
            "[1]",
            " \n",
            '{"id": 8, "name": "line\nbreak"}',
            {"id": 9, "name": None},
        )
        rows, bad = self.with_dead_letters(
            self.stream(topic, "id INT, name STRING") + "SELECT _offset, * FROM s"
        )
        self.assertEqual(rows, [(0, 1, "Zoë"), (1, 2, "a\nb"), (4, 5, None), (12, 9, None)])
        self.assert_causes(
            bad,
            {2: "not valid JSON", 3: "empty", 5: "not valid JSON", 6: "not UTF-8", 7: '"x" is not an INT',
             8: "PRIMARY KEY", 9: "not an object", 10: "empty", 11: "not valid JSON"},
        )  # fmt: skip
        self.assertEqual(self.letters[4]["row"], {"id": "x"})
        self.assertIn(f"{topic}/0:2", self.failure(self.stream(topic, "id INT") + "SELECT * FROM s"))

    def test_a_bad_csv_message_spoils_no_other(self):
        topic = self.topic(
            '1;"two\nlines"', '2;"open', "3;plain\r\n", "4;a\n5;b", "6", "", '7;"a ""b"""', "x;y", "8;"
        )
        stream = self.stream(topic, "id INT, name STRING", "format = 'csv', 'csv.field-delimiter' = ';'")
        rows, bad = self.with_dead_letters(stream + "SELECT _offset, * FROM s")
        self.assertEqual(rows, [(0, 1, "two\nlines"), (2, 3, "plain"), (6, 7, 'a "b"'), (8, 8, None)])
        self.assert_causes(
            bad, {1: "never closed", 3: "several rows", 4: "the stream has 2", 5: "empty", 7: "is not an INT"}
        )

    def test_raw_values(self):
        topic = self.topic('a "b"\n', "", b"\xff")
        rows, bad = self.with_dead_letters(self.stream(topic, more="format = 'raw'") + "SELECT value FROM s")
        self.assertEqual(rows, [('a "b"\n',), ("",)])
        self.assert_causes(bad, {2: "not UTF-8"})

    def test_columns_are_inferred_and_widened(self):
        first = [{"id": i, "tags": ["a"], "at": "2025-01-01 00:00:00"} for i in range(20_000)]
        topic = self.topic(*first, {"id": 0.5})
        script = self.stream(topic) + "SELECT sum(id), max(tags[1]), max(at + 1h) FROM s"
        self.assertEqual(self.values(script), [(sum(range(20_000)) + 0.5, "a", "2025-01-01 01:00:00")])
        csv = self.stream(self.topic("1,a", "2,b"), more="format = 'csv'")
        self.assertEqual(self.query(csv + "SELECT * FROM s")[1], {"column0": 2, "column1": "b"})
        self.assertIn("no messages yet", self.failure(self.stream(self.topic()) + "SELECT * FROM s"))

    def test_junk_at_the_start_does_not_hinder_inference(self):
        rows, bad = self.with_dead_letters(
            self.stream(self.topic('[{"cut', b"\xff", {"id": 1})) + "SELECT * FROM s"
        )
        self.assertEqual((rows, sorted(bad)), ([(1,)], [0, 1]))

    def test_every_compression_of_the_java_client(self):
        topic = self.topic()
        kinds = ["gzip", "snappy", "lz4", "zstd"]
        for kind in kinds:
            self.produce(topic, *[{"kind": kind}] * 50, compression=kind)
        script = self.stream(topic, "kind STRING") + "SELECT kind, count(*) FROM s GROUP BY kind"
        self.assertCountEqual(self.values(script), [(kind, 50) for kind in kinds])


class KeysTest(KafkaTest):
    def test_metadata_is_hidden_and_has_flinks_names(self):
        headers = [["a", "1"], ["b", None], ["a", "2"]]
        topic = self.topic(
            Message({"id": 1}, "k", partition=1, timestamp=1735689600250, headers=headers),
            Message({"id": 2}, partition=1, timestamp=1000),
            partitions=2,
        )
        stream = self.stream(topic, "id INT")
        self.assertEqual(self.values(stream + "SELECT * FROM s"), [(1,), (2,)])
        self.assertEqual(
            self.values(stream + "SELECT _key, _headers, _timestamp, _topic, _partition, _offset FROM s"),
            [
                ("k", {"b": None, "a": "2"}, "2025-01-01T00:00:00.250Z", topic, 1, 0),
                (None, {}, "1970-01-01T00:00:01Z", topic, 1, 1),
            ],
        )
        flink = f"""CREATE TABLE s (id INT, ts TIMESTAMP(3) METADATA FROM 'timestamp',
                      `offset` BIGINT METADATA VIRTUAL, WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
                    WITH ('connector' = 'kafka', 'topic' = '{topic}', 'value.format' = 'json',
                      'properties.bootstrap.servers' = '{self.broker.address()}',
                      'value.json.timestamp-format.standard' = 'ISO-8601',
                      'properties.max.poll.records' = '9',
                      'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset');"""
        self.assertEqual(self.values(flink + "SELECT * FROM s")[0], (1, "2025-01-01 00:00:00.250", 0))

    def test_key_fields(self):
        topic = self.topic(
            Message({"id": 10}, {"id": 1, "zone": "a"}), Message({"id": 20}, "{"), Message({"id": 30})
        )
        how = """'key.format' = 'json', 'key.fields' = 'k_id;k_zone', 'key.fields-prefix' = 'k_',
                 'value.fields-include' = 'EXCEPT_KEY'"""
        rows, bad = self.with_dead_letters(
            self.stream(topic, "k_id INT, k_zone STRING, id INT", how) + "SELECT * FROM s"
        )
        self.assertEqual(rows, [(1, "a", 10), (None, None, 30)])
        self.assert_causes(bad, {1: "in the key"})
        inferred, _ = self.with_dead_letters(self.stream(topic, more=how) + "SELECT k_id + id, k_zone FROM s")
        self.assertEqual(inferred[0], (11, "a"))

    def test_a_raw_key_is_as_javas_serializers_write_it(self):
        topic = self.topic(Message("a", struct.pack(">q", -5)), Message("b", "12"))
        how = "format = 'csv', key_format = 'raw', key_fields = 'id', value_fields = 'except_key'"
        rows, bad = self.with_dead_letters(
            self.stream(topic, "id BIGINT, name STRING", how) + "SELECT * FROM s"
        )
        self.assertEqual(rows, [(-5, "a")])
        self.assert_causes(bad, {1: "a raw BIGINT has 8"})
        _, bad = self.with_dead_letters(self.stream(topic, more="format = 'raw'") + "SELECT _key FROM s")
        self.assert_causes(bad, {0: "not UTF-8"})


class OptionsTest(KafkaTest):
    def test_wrong_options_are_refused_before_the_run(self):
        for more, advice in {
            "fromat = 'json'": 'Did you mean "format"',
            "'scan.startup.mod' = 'x'": 'Did you mean "scan.startup.mode"',
            "format = 'xml'": "'debezium-json'",
            "format = 'avro'": "registry = ",
            "format = 'raw'": "holds one column",
            "format = 'csv', 'value.format' = 'json'": "one option",
            "start = 'group'": "group = ",
            "start = 'soon'": "'earliest', 'latest', 'group' or a time",
            "key_fields = 'idd'": 'Did you mean "id"',
            "'properties.no.such' = '1'": "No such configuration property",
            "'properties.transactional.id' = 't'": "can't be set",
            "'properties.ssl.truststore.location' = 'a.jks'": "PEM",
            "'properties.ssl.truststore.location' = 'a.pem'": "a.pem can't be read",
            "'properties.security.protocol' = 'SASL_SSL'": "sasl.mechanism",
            "'json.ignore-parse-errors' = 'true'": "--on-error skip",
            "format = 'debezium-json'": "PRIMARY KEY",
        }.items():
            with self.subTest(more):
                script = self.stream("absent", "id INT, name STRING", more) + "SELECT * FROM s"
                self.assertIn(advice, self.failure(script, status=2))
