"""Where a stream starts and stops, and how it goes on while it is live."""

import random

from kafka_support import KafkaTest, Message

TIMED = "id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1s"
PAID = "o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + 10s"


def timed(number, second, **rest):
    return Message({"id": number, "ts": 1_735_689_600 + second}, **rest)


class RangesTest(KafkaTest):
    def ids(self, topic, more, bounded=True):
        return sorted(
            row["id"]
            for row in self.query(self.stream(topic, "id INT", more, bounded=bounded) + "SELECT * FROM s")
        )

    def test_starts_and_stops(self):
        topic = self.topic(
            *(Message({"id": i}, partition=i % 2, timestamp=1000 * i) for i in range(1, 7)), partitions=3
        )
        offsets = "partition:0,offset:2;partition:1,offset:1"
        for more, ids in {
            "": [1, 2, 3, 4, 5, 6],
            "start = 'latest'": [],
            "start = '1970-01-01 00:00:04'": [4, 5, 6],
            "'scan.startup.mode' = 'timestamp', 'scan.startup.timestamp-millis' = '5500'": [6],
            f"start = 'specific-offsets', 'scan.startup.specific-offsets' = '{offsets}'": [
                3,
                5,
                6,
            ],
        }.items():
            with self.subTest(more):
                self.assertEqual(self.ids(topic, more), ids)
        until = "'scan.bounded.mode' = 'timestamp', 'scan.bounded.timestamp-millis' = '4000'"
        self.assertEqual(self.ids(topic, until, bounded=False), [1, 2, 3])

    def test_several_topics(self):
        topics = [self.topic({"id": 1}), self.topic({"id": 2}, partitions=2)]
        self.assertEqual(self.ids(topics, ""), [1, 2])
        self.assertEqual(self.ids(";".join(topics), ""), [1, 2])

    def test_a_group_goes_on_where_it_ended_or_was_stopped(self):
        topic = self.topic({"id": 1}, {"id": 2})
        group = f"group = '{topic}', start = 'group'"
        self.assertEqual(self.ids(topic, group), [1, 2])
        self.produce(topic, {"id": 3})
        running = self.start(self.stream(topic, "id INT", group, bounded=False) + "SELECT * FROM s")
        self.produce(topic, {"id": 4})
        self.assertEqual(running.wait_for_rows(2), [{"id": 3}, {"id": 4}])
        running.stop()
        self.assertEqual(self.clients.call("committed", group=topic), {f"{topic}/0": 4})
        self.produce(topic, {"id": 5}, "junk")
        self.failure(self.stream(topic, "id INT", group) + "SELECT * FROM s")
        self.assertEqual(self.clients.call("committed", group=topic), {f"{topic}/0": 4})

    def test_messages_that_were_deleted_unread_are_not_skipped_silently(self):
        topic = self.topic({"id": 1})
        group = f"group = '{topic}', start = 'group'"
        self.ids(topic, group)
        self.produce(topic, {"id": 2}, {"id": 3})
        self.clients.call("deleteBefore", topic=topic, offset=2)
        self.assertIn("deleted unread", self.failure(self.stream(topic, "id INT", group) + "SELECT * FROM s"))
        self.assertEqual(self.ids(topic, group + ", 'properties.auto.offset.reset' = 'earliest'"), [3])

    def test_transactions_leave_gaps_and_aborted_messages(self):
        topic = self.topic()
        for number, ending in [(1, "commit"), (2, "abort"), (3, "commit"), (4, "abort")]:
            self.produce(topic, {"id": number}, transaction=ending)
        self.assertEqual(self.ids(topic, ""), [1, 3])

    def test_topics_need_not_be_co_partitioned(self):
        chance = random.Random(7)
        delays = {i: chance.randrange(20) for i in range(6000) if i % 5}
        orders = self.topic(*(timed(i, i, key=str(i)) for i in range(6000)), partitions=3)
        paid = sorted((i + delay, i) for i, delay in delays.items())
        payments = self.topic(
            *(timed(i, at, partition=chance.randrange(40)) for at, i in paid), partitions=40
        )
        script = (
            self.stream(orders, TIMED, name="o")
            + self.stream(payments, TIMED, name="p")
            + f"SELECT o.id, p.id IS NOT NULL FROM o LEFT JOIN p ON {PAID}"
        )
        self.assertEqual(sorted(self.values(script)), [(i, delays.get(i, 99) <= 10) for i in range(6000)])


class LiveTest(KafkaTest):
    def test_an_order_is_unpaid_once_every_partition_has_passed_it(self):
        orders, payments = self.topic(timed(1, 0), timed(2, 0)), self.topic(partitions=2)
        running = self.start(
            self.stream(orders, TIMED, name="o", bounded=False)
            + self.stream(payments, TIMED, name="p", bounded=False)
            + f"SELECT o.id, p.id AS paid FROM o LEFT JOIN p ON {PAID}"
        )
        self.produce(orders, timed(3, 100))
        self.produce(payments, timed(3, 100, partition=0))
        self.assertEqual(running.wait_for_rows(1), [{"id": 3, "paid": 3}])
        self.produce(payments, timed(1, 5, partition=1), timed(9, 100, partition=1))
        self.assertEqual(running.wait_for_rows(3)[1:], [{"id": 1, "paid": 1}, {"id": 2, "paid": None}])
        running.stop()

    def test_stored_reference_rows_come_first_and_later_ones_count(self):
        names = self.topic(*({"id": i % 100, "name": f"v{i}"} for i in range(30_000)))
        self.produce(names, {"id": 99, "name": "aborted"}, transaction="abort")
        events = self.topic({"id": 99})
        running = self.start(
            self.stream(events, "id INT", name="e", bounded=False)
            + self.stream(names, "id INT PRIMARY KEY, name STRING", name="n", bounded=False)
            + "SELECT name FROM e LEFT LATEST JOIN n ON e.id = n.id"
        )
        self.assertEqual(running.wait_for_rows(1), [{"name": "v29999"}])
        self.produce(names, Message(None, "99"))
        running.wait_until(lambda: self.produce(events, {"id": 99}) or running.rows()[-1] == {"name": None})

    def test_latest_skips_what_is_there_and_new_partitions_are_found(self):
        topic = self.topic({"id": 0})
        more = "start = 'latest', discovery_interval = 100ms"
        running = self.start(
            self.stream(topic, "id INT", more, bounded=False) + "SELECT id, _partition FROM s"
        )
        running.wait_until(lambda: self.produce(topic, {"id": 1}) or running.rows())
        self.clients.call("grow", topic=topic, partitions=2)
        self.produce(topic, Message({"id": 2}, partition=1))
        running.wait_until(lambda: {"id": 2, "_partition": 1} in running.rows())
        self.assertNotIn(0, [row["id"] for row in running.rows()])

    def test_a_broker_that_crashes_loses_no_row_and_doubles_none(self):
        topic, out = self.topic({"id": 0}, partitions=2), self.topic(partitions=3)
        reader = self.start(self.stream(topic, "id INT", bounded=False) + "SELECT * FROM s")
        writer = self.start(
            f"""CREATE STREAM s (id INT) WITH (path = '-', format = 'jsonl');
                CREATE SINK out {self.options(out, "key_fields = 'id'")}; INSERT INTO out SELECT * FROM s"""
        )

        # It answers a row once the versions are caught up, which they are not while their broker is away.
        enricher = self.start(
            f"CREATE STREAM e ({TIMED}) WITH (path = '-', format = 'jsonl');"
            + self.stream(self.topic(timed(1, 0)), TIMED, name="v", bounded=False)
            + "SELECT v.id FROM e ASOF JOIN v ON e.id = v.id AND e.ts >= v.ts"
        )

        def feed(first, end):
            writer.type(*({"id": i} for i in range(first, end)))

        feed(0, 10)
        enricher.type({"id": 1, "ts": "2026-01-01 00:00:00"})
        enricher.wait_for_rows(1)
        reader.wait_for_rows(1)
        writer.wait_until(lambda: len(self.consume(out)) == 10)
        feed(10, 50_000)
        self.broker.kill()
        try:
            enricher.wait_for_log("Kafka .* is out of reach")
            enricher.type({"id": 1, "ts": "2026-01-01 00:00:01"})
            feed(50_000, 51_000)
            for running in (reader, writer):
                running.wait_for_log("Kafka .* is out of reach")
            self.assertEqual(len(enricher.rows()), 1)
        finally:
            self.broker.start()
        self.produce(topic, {"id": 1}, {"id": 2})
        writer.process.stdin.close()
        self.assertEqual(writer.process.wait(60), 0, writer.log.read_text())
        self.assertEqual(sorted(int(message["key"]) for message in self.consume(out)), list(range(51_000)))
        self.assertCountEqual(reader.wait_for_rows(3), [{"id": i} for i in range(3)])
        reader.wait_for_log("is back")
        enricher.wait_for_rows(2)

    def test_quiet_partitions_fall_idle(self):
        orders, payments = self.topic(timed(1, 0), partitions=2), self.topic()
        self.produce(payments, timed(1, 0), transaction="abort")
        columns = "id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
        running = self.start(
            self.stream(orders, columns, "idle_timeout = 100ms", name="o", bounded=False)
            + self.stream(payments, columns, "idle_timeout = 100ms", name="p", bounded=False)
            + "SELECT o.id FROM o LEFT ANTI JOIN p ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + 100ms"
        )
        self.assertEqual(running.wait_for_rows(1), [{"id": 1}])
