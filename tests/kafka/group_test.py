"""Several processes that share a job as a consumer group."""

import json
import random
import re
import signal
import urllib.request

from kafka_support import KafkaTest, Message, wait_until
from support import PATIENCE_S

SESSION = "'properties.session.timeout.ms' = '6000'"
TIMED = "id BIGINT, n BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 1s"
START_MS = 1_735_689_600_000


def keyed(rows, column="id"):
    return [Message(row, str(row[column])) for row in rows]


def numbered(count):
    return [{"id": i, "n": count - i, "ts": START_MS} for i in range(count)]


def held_by(running):
    notes = re.findall(r"this process holds (?:no partition|.*: (.*))", running.log.read_text())
    return {int(number) for number in re.findall(r"\d+", notes[-1])} if notes else set()


class GroupTest(KafkaTest):
    def setUp(self):
        super().setUp()
        self.out = self.topic(partitions=2)
        self.group = ("--group", f"{self.out}-job", "--checkpoint", "state", "--checkpoint-every", "100ms")

    def script(self, left, right, query, more="", right_more="", bounded=True):
        return (
            self.stream(left, TIMED, more, name="l", bounded=bounded)
            + self.stream(right, TIMED, right_more, name="r", bounded=bounded)
            + f"CREATE SINK out {self.options(self.out)};\nINSERT INTO out {query};"
        )

    def results(self):
        return sorted((json.loads(message["value"]) for message in self.consume(self.out)), key=repr)

    def in_group(self, script, *arguments, status=0):
        return self.tenon("run", "-c", script, *self.group, *arguments, status=status).stderr

    def alone(self, script):
        """What one process gives for the same query."""
        return sorted(self.query(re.sub("CREATE SINK.*\nINSERT INTO out", "", script)), key=repr)

    def wait_for_shares(self, processes, partitions):
        def are_shared():
            for running in processes:
                self.assertIsNone(running.process.poll(), running.log.read_text())
            shares = [held_by(running) for running in processes]
            return all(shares) and sorted(p for share in shares for p in share) == list(range(partitions))

        wait_until(are_shared, lambda: "\n".join(running.log.read_text() for running in processes))

    def test_partitions_move_as_processes_come_die_and_freeze(self):
        left, right = self.topic(partitions=4), self.topic(partitions=4)
        query = """SELECT l.n AS a, r.n AS b FROM l FULL JOIN r
                   ON l.id = r.id AND r.ts BETWEEN l.ts - 20s AND l.ts + 20s"""
        script = self.script(left, right, query, SESSION, bounded=False)
        chance = random.Random(1)
        sent = 0

        def load():
            nonlocal sent
            for topic in left, right:
                rows = [
                    {"id": chance.randrange(3000), "n": n, "ts": START_MS + 20 * n - chance.randrange(900)}
                    for n in range(sent, sent + 600)
                ]
                self.produce(topic, *keyed(rows))
            sent += 600

        def load_until_it_commits():
            before = len(self.consume(self.out))
            load()
            wait_until(lambda: len(self.consume(self.out)) > before)
            load()

        def pipelines_measured():
            url = re.search(r"http://\S+/metrics", first.log.read_text())[0]
            with urllib.request.urlopen(url, timeout=PATIENCE_S) as answer:
                found = re.findall(r'tenon_checkpoint_number{pipeline="(\d)"} [1-9]', answer.read().decode())
            return set(map(int, found))

        first = self.start(script, *self.group, "--metrics", "0")
        self.wait_for_shares([first], 4)
        load_until_it_commits()
        first.wait_until(lambda: pipelines_measured() == {0, 1, 2, 3})
        second, third = self.start(script, *self.group), self.start(script, *self.group)
        load()
        self.wait_for_shares([first, second, third], 4)
        load_until_it_commits()

        first.wait_until(lambda: pipelines_measured() == held_by(first))
        first.process.send_signal(signal.SIGSTOP)
        load()
        self.wait_for_shares([second, third], 4)
        load_until_it_commits()
        first.process.send_signal(signal.SIGCONT)
        load()
        self.wait_for_shares([first, second, third], 4)
        load_until_it_commits()

        second.process.kill()
        load()
        self.wait_for_shares([first, third], 4)
        load_until_it_commits()
        third.stop()
        self.wait_for_shares([first], 4)

        # These match nothing and stay held, but carry every partition's watermark past all the others.
        for topic in left, right:
            self.produce(
                topic,
                *keyed(
                    {"id": i, "n": -1, "ts": START_MS + 10**7 + (topic == left) * 10**6} for i in range(40)
                ),
            )
        expected = [row for row in self.alone(self.script(left, right, query)) if -1 not in row.values()]
        self.assertGreater(len(expected), sent)
        first.wait_until(lambda: len(self.results()) >= len(expected))
        first.stop()
        self.assertEqual(self.results(), expected)
        for partition in (self.folder / "state").iterdir():
            self.assertEqual(len(list(partition.iterdir())), 1, "the tenures before the last are removed")

    def test_a_small_topic_is_read_whole(self):
        left = self.topic(*keyed(numbered(200), "n"), partitions=3)
        right = self.topic(*numbered(100), partitions=2)
        query = "SELECT l.id, r.n FROM l LEFT LATEST JOIN r ON l.id = r.id"
        script = self.script(left, right, query, right_more="read_whole = true")
        self.assertIn("partition 2 is complete", self.in_group(script))
        self.assertEqual(self.results(), self.alone(script))
        self.in_group(script)
        self.assertEqual(len(self.results()), 200)

    def test_steps_on_one_key_follow_each_other(self):
        rows = keyed({**row, "id": row["id"] % 17} for row in numbered(100))
        query = """SELECT l.id, count(*) AS pairs, sum(again.n) AS total
                   FROM l JOIN r ON l.n > 5 AND r.id = l.id
                   JOIN l again ON again.id = r.id GROUP BY l.id"""
        script = self.script(self.topic(*rows, partitions=3), self.topic(*rows, partitions=3), query)
        self.in_group(script)
        self.assertEqual(self.results(), self.alone(script))
        self.assertEqual(len(self.results()), 17)

    def test_the_key_of_either_side_of_a_full_join_is_a_key(self):
        left, right = (self.topic(*keyed(rows), partitions=3) for rows in (numbered(20), numbered(30)[10:]))
        query = """SELECT k, count(*) AS n
                   FROM (SELECT coalesce(l.id, r.id) AS k FROM l FULL JOIN r ON l.id = r.id) j GROUP BY k"""
        self.in_group(self.script(left, right, query))
        self.assertEqual(self.results(), sorted(({"k": k, "n": 1} for k in range(30)), key=repr))

    def test_the_printed_script_mends_a_topic_that_is_partitioned_otherwise(self):
        rows = numbered(60)
        left = self.topic(*keyed(rows), partitions=3)
        query = "SELECT l.id, r.n FROM l JOIN r ON l.id = r.id"
        by_remainder = [Message(row, str(row["id"]), partition=row["id"] % 3) for row in rows]
        for right, more, fault in [
            (self.topic(*keyed(rows), partitions=2), "", f'has 2 partitions, and "{left}" has 3'),
            (self.topic(*by_remainder, partitions=3), "", "which murmur2 puts in partition"),
            (self.topic(*keyed(rows), partitions=3), "partitioner = 'crc32'", "its partitioner is 'crc32'"),
            (self.topic(*keyed(rows, "n"), partitions=3), "", "which murmur2 puts in partition"),
        ]:
            error = self.in_group(self.script(left, right, query, right_more=more), status=1)
            self.assertIn("r is not partitioned as its join needs", error)
            self.assertIn(fault, error)
            self.group = ("--group", f"{right}-job", "--checkpoint", f"{right}-state")

        self.clients.call("create", topic=f"{right}.rekeyed", partitions=3)
        rekeying = self.start(
            error[error.index("CREATE STREAM") :], "--set", f"BROKERS={self.broker.address('PLAINTEXT')}"
        )
        rekeying.wait_until(lambda: len(self.consume(f"{right}.rekeyed")) == len(rows))
        self.out = self.topic()
        self.in_group(self.script(left, f"{right}.rekeyed", query))
        self.assertEqual(self.results(), sorted(({"id": row["id"], "n": row["n"]} for row in rows), key=repr))

    def test_topics_of_librdkafka_s_partitioner(self):
        source, topic = self.topic(*numbered(50)), self.topic(partitions=3)
        sink = self.options(topic, "key_fields = 'id', 'properties.partitioner' = 'consistent'")
        self.query(f"{self.stream(source, TIMED)} CREATE SINK o {sink}; INSERT INTO o SELECT * FROM s")
        query = "SELECT l.id FROM l JOIN r ON l.id = r.id"
        self.in_group(self.script(topic, topic, query, "partitioner = 'crc32'", "partitioner = 'crc32'"))
        self.assertEqual(len(self.results()), 50)

    def test_what_can_t_be_split_is_refused(self):
        topic = self.topic(partitions=2)
        for query, right_more, reason in [
            ("l JOIN r ON l.id = r.id WITH (max_capacity = 5)", "", "its cap counts over all keys"),
            ("l JOIN r ON l.id < r.id", "", "it has no equality"),
            ("l JOIN r ON l.id + 1 = r.id", "", "no part of its key is a plain integer or text column"),
            ("l JOIN r ON l.id = r.id JOIN r again ON again.n = l.n", "", "two different columns"),
            ("l FULL JOIN r ON l.id = r.id", "read_whole = true", "r is read whole"),
            ("l JOIN r ON l.id = r.id LIMIT 3", "", "LIMIT can't be split"),
            ("l JOIN r ON l.id = r.id ORDER BY l.n", "", "ORDER BY can't be split"),
            ("l RIGHT JOIN r ON l.id = r.id GROUP BY l.id", "", "may be NULL after an outer join"),
            (
                "l LEFT JOIN r ON l.id = r.id LEFT JOIN r again ON again.id = l.id "
                "GROUP BY coalesce(r.id, again.id)",
                "",
                "may be NULL after an outer join",
            ),
            (
                "l FULL JOIN r ON l.id = r.id RIGHT JOIN r again ON again.id = r.id "
                "GROUP BY coalesce(l.id, r.id)",
                "",
                "may be NULL after an outer join",
            ),
            ("r", "read_whole = true", "each pipeline would write every row"),
        ]:
            with self.subTest(query):
                script = self.script(topic, topic, f"SELECT 1 AS one FROM {query}", right_more=right_more)
                self.assertIn(reason, self.in_group(script, status=2))
        self.assertIn(
            "must go to a topic or a table",
            self.in_group(self.stream(topic, TIMED) + "SELECT * FROM s", status=2),
        )
        self.assertIn(
            "--report is for one pipeline", self.in_group("SELECT 1", "--report", "r.json", status=2)
        )
        self.assertIn(
            "--group needs --checkpoint", self.tenon("run", "-c", "SELECT 1", "--group", "g", status=2).stderr
        )
        self.assertFalse((self.folder / "state").exists())

    def test_the_state_must_be_that_of_the_group_and_its_topics(self):
        rows = keyed(numbered(30))
        query = "SELECT l.id FROM l JOIN r ON l.id = r.id"
        topic, wider = self.topic(*rows, partitions=2), self.topic(*rows, partitions=3)
        self.in_group(self.script(topic, topic, query))
        self.assertIn(
            "is not divided as the 3 partitions", self.in_group(self.script(wider, wider, query), status=1)
        )
        self.assertIn(
            "need the same folder",
            self.in_group(self.script(topic, topic, query), "--checkpoint", "other", status=1),
        )
        self.assertIn(
            "that of another job",
            self.in_group(self.script(topic, topic, query), "--group", "other", status=1),
        )
        self.assertEqual(len(self.results()), 30)

    def test_a_changed_query_is_rebuilt_once(self):
        left, right = (
            self.topic(*keyed(numbered(20)), partitions=2),
            self.topic(*keyed(numbered(10)), partitions=2),
        )

        def run_until(columns, count, *arguments):
            query = f"SELECT {columns} FROM l JOIN r ON l.id = r.id"
            running = self.start(self.script(left, right, query, bounded=False), *self.group, *arguments)
            running.wait_until(lambda: len(self.results()) >= count)
            running.stop()

        run_until("l.id", 10)
        self.produce(right, *keyed(numbered(20)[10:]))
        run_until("l.id, l.n", 20, "--rebuild")
        self.assertEqual(sorted(row["id"] for row in self.results()), list(range(20)))
        self.assertEqual(sum("n" in row for row in self.results()), 10)
