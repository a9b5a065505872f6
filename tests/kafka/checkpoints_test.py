"""Jobs that are killed, stopped and changed. The Java client reads what they have committed."""

import contextlib
import json
import shutil
import signal
import sqlite3

from kafka_support import KafkaTest, Message
from support import PATIENCE_S

CHECKPOINT = ("--checkpoint", "state", "--checkpoint-every", "20ms")
TIMED = "id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"


def numbered(first, end):
    return [{"id": i} for i in range(first, end)]


def timed(id, seconds):
    return {"id": id, "ts": (1_735_689_600 + seconds) * 1000}


class CheckpointsTest(KafkaTest):
    def sink(self, topic, more="", name="out"):
        return f"CREATE SINK {name} {self.options(topic, more)};\n"

    def copy(self, topic, out, more="", bounded=False):
        stream = self.stream(topic, "id INT", more, bounded=bounded)
        return stream + self.sink(out) + "INSERT INTO out SELECT * FROM s;"

    def objects(self, topic):
        return [json.loads(message["value"]) for message in self.consume(topic)]

    def ids(self, topic):
        return sorted(row["id"] for row in self.objects(topic))

    def run_until(self, script, out, count, *arguments):
        """Stops it once the topic has so many results, and returns its messages."""
        running = self.start(script, *CHECKPOINT, *arguments)
        running.wait_until(lambda: len(self.objects(out)) >= count)
        running.stop()
        return running.log.read_text()

    def refusal(self, script, *arguments):
        def files():
            return {path.name: path.read_bytes() for path in (self.folder / "state").iterdir()}

        before = files()
        error = self.tenon("run", "-c", script, *CHECKPOINT, *arguments, status=1).stderr
        self.assertEqual(files(), before)
        return error

    def test_kills_lose_and_double_nothing_in_any_of_several_sinks(self):
        topic, out, other, dead = (
            self.topic(partitions=2),
            self.topic(partitions=3),
            self.topic(),
            self.topic(),
        )
        script = self.copy(topic, out) + self.sink(other, name="other")
        script += self.sink(dead, "dead_letters = true", name="dead")
        script += """CREATE SINK kept WITH (connector = 'sqlite', path = 'out.db', table = 'kept');
            INSERT INTO other SELECT * FROM s; INSERT INTO kept SELECT * FROM s; SELECT * FROM s"""
        for wave in range(3):
            running = self.start(script, *CHECKPOINT)
            self.produce(topic, *numbered(wave * 3000, wave * 3000 + 1000), {"id": f"bad {wave}"})
            running.wait_until(lambda end=wave * 3000 + 1000: len(self.ids(out)) >= end)
            self.produce(topic, *numbered(wave * 3000 + 1000, wave * 3000 + 3000))
            running.close()
        self.produce(topic, {"id": 9000})
        self.run_until(script, out, 9001)
        with contextlib.closing(sqlite3.connect(self.folder / "out.db")) as database:
            kept = sorted(id for (id,) in database.execute("SELECT id FROM kept"))
        for ids in (self.ids(out), self.ids(other), kept):
            self.assertTrue(ids == list(range(9001)))
        self.assertCountEqual([row["row"]["id"] for row in self.objects(dead)], ["bad 0", "bad 1", "bad 2"])

    def test_a_checkpoint_counts_once_kafka_has_it_though_the_folder_was_not_switched(self):
        topic, out = self.topic({"id": 0}), self.topic()
        state = self.folder / "state"
        arguments = ("--checkpoint", "state", "--checkpoint-every", "1h")
        script = self.copy(topic, out) + "SELECT * FROM s"

        running = self.start(script, *arguments)
        running.wait_for_rows(1)
        shutil.copytree(state, self.folder / "earlier")
        running.stop()
        (state / "tenon.checkpoint").rename(state / "tenon.checkpoint.next")
        for path in (self.folder / "earlier").iterdir():
            if not (state / path.name).exists():
                shutil.copy(path, state)
        self.produce(topic, {"id": 1})
        self.run_until(script, out, 2)
        self.assertEqual(self.ids(out), [0, 1])

        shutil.rmtree(state)
        (self.folder / "earlier").rename(state)
        self.assertIn("old copy", self.refusal(script))

    def test_a_stop_keeps_the_rows_that_wait_and_a_rebuild_finds_them_in_the_topics(self):
        orders, payments = (
            self.topic(timed(0, 0), timed(1, 1), timed(2, 2), timed(3, 3)),
            self.topic(timed(1, 4)),
        )
        out = self.topic()

        def script(columns):
            return (
                self.stream(
                    orders,
                    TIMED,
                    "'scan.startup.mode' = 'specific-offsets', "
                    "'scan.startup.specific-offsets' = 'partition:0,offset:1'",
                    name="o",
                    bounded=False,
                )
                + self.stream(payments, TIMED, name="p", bounded=False)
                + self.sink(out)
                + f"INSERT INTO out SELECT {columns} FROM o JOIN p "
                + "ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + 1h"
            )

        self.run_until(script("o.id"), out, 1)
        self.produce(payments, timed(2, 5))
        self.run_until(script("o.id"), out, 2)
        self.produce(payments, timed(0, 6), timed(3, 7))
        self.run_until(script("o.id, o._offset AS at"), out, 3, "--rebuild")
        self.assertEqual(self.objects(out), [{"id": 1}, {"id": 2}, {"id": 3, "at": 3}])

    def test_bookmarks_overrule_the_start_and_the_group_hears_of_them(self):
        topic, out = self.topic({"id": -1}), self.topic()
        script = self.copy(topic, out, f"start = 'latest', group = '{topic}'")
        running = self.start(script, *CHECKPOINT)
        running.wait_until(lambda: self.produce(topic, {"id": 0}) or self.ids(out))
        sent = len(self.objects(topic))
        running.wait_until(lambda: self.clients.call("committed", group=topic) == {f"{topic}/0": sent})
        running.stop()
        before = self.ids(out)
        self.clients.call("grow", topic=topic, partitions=2)
        self.produce(topic, Message({"id": 1}, partition=0), Message({"id": 2}, partition=1))
        self.run_until(script, out, len(before) + 2)
        self.assertEqual(self.ids(out), [0] * len(before) + [1, 2])
        self.assertEqual(
            self.clients.call("committed", group=topic), {f"{topic}/0": sent + 1, f"{topic}/1": 1}
        )

    def test_markers_of_transactions_are_no_lag_and_no_loss(self):
        topic, out = self.topic(), self.topic()
        self.produce(topic, {"id": 0}, transaction="commit")
        self.produce(topic, {"id": 1}, transaction="abort")
        script = self.copy(topic, out, f"group = '{topic}'", bounded=True)
        self.assertEqual(self.ids(topic), [0])
        self.tenon("run", "-c", script, *CHECKPOINT)
        self.assertEqual(self.clients.call("committed", group=topic), {f"{topic}/0": 4})
        self.clients.call("deleteBefore", topic=topic, offset=4)
        self.tenon("run", "-c", script, *CHECKPOINT)
        self.assertEqual(self.ids(out), [0])

    def test_a_bounded_read_keeps_its_stops(self):
        topic, out = self.topic(*numbered(0, 3)), self.topic()
        # The pipe keeps the job from ending.
        script = self.copy(topic, out, bounded=True)
        script += "CREATE STREAM e (n INT) WITH (path = '-', format = 'jsonl'); SELECT * FROM e"
        self.run_until(script, out, 3)
        self.clients.call("grow", topic=topic, partitions=2)
        self.produce(topic, Message({"id": 3}, partition=0), Message({"id": 4}, partition=1))
        self.tenon("run", "-c", script, *CHECKPOINT, input="")
        self.assertEqual(self.ids(out), [0, 1, 2])

    def test_a_topic_that_has_lost_or_replaced_messages_is_refused(self):
        topic, out = self.topic(*numbered(0, 2)), self.topic()
        script = self.copy(topic, out)
        self.run_until(script, out, 2)
        self.assertIn("no longer among", self.refusal(self.copy(self.topic(), out)))
        self.produce(topic, *numbered(2, 5))
        self.clients.call("deleteBefore", topic=topic, offset=4)
        for arguments in ((), ("--rebuild",)):
            self.assertIn("deleted unread", self.refusal(script, *arguments))
        script = self.copy(topic, out, "'properties.auto.offset.reset' = 'earliest'")
        self.assertIn("deleted unread", self.run_until(script, out, 3))

        self.clients.call("delete", topic=topic)
        self.clients.call("create", topic=topic, partitions=1)
        self.assertRegex(self.refusal(script), "ends at offset 0.*made anew")
        self.produce(topic, *numbered(10, 16))
        self.assertRegex(self.refusal(script), "another message at offset 4.*made anew")
        self.run_until(script, out, 9, "--rebuild")
        self.assertEqual(self.ids(out), [0, 1, 4, *range(10, 16)])

    def test_of_two_processes_with_one_job_the_slower_stops(self):
        topic, out = self.topic({"id": 0}), self.topic()
        script = self.copy(topic, out) + "SELECT * FROM s"
        self.produce(topic, {"id": 1})
        slower = self.start(script, "--checkpoint", "slower", "--checkpoint-every", "1h")
        slower.wait_for_rows(1)
        shutil.copytree(self.folder / "slower", self.folder / "state")
        quicker = self.start(script, *CHECKPOINT)
        quicker.wait_until(lambda: len(self.ids(out)) == 2)
        slower.process.send_signal(signal.SIGTERM)
        self.assertEqual(slower.process.wait(PATIENCE_S), 1)
        self.assertIn("another process", slower.log.read_text())
        # It has shut the other's producer out, to learn that. The other starts a new one.
        self.produce(topic, {"id": 2})
        quicker.wait_until(lambda: len(self.ids(out)) >= 3)
        quicker.stop()
        self.assertEqual(self.ids(out), [0, 1, 2])

    def test_a_message_that_kafka_refuses_fails_the_run_and_commits_nothing(self):
        out = self.topic(settings={"max.message.bytes": 1000})
        self.write("in.jsonl", json.dumps({"text": "x"}), json.dumps({"text": "x" * 2000}))
        script = (
            self.sink(out, "'properties.batch.num.messages' = '1'")
            + "INSERT INTO out SELECT * FROM 'in.jsonl'"
        )
        self.assertIn("too large", self.tenon("run", "-c", script, *CHECKPOINT, status=1).stderr)
        self.assertEqual(self.objects(out), [])

    def test_a_file_of_change_events_is_read_on(self):
        script = """CREATE STREAM s (id INT)
            WITH (path = 'in.jsonl', format = 'debezium-json', changes = 'append', follow = true);"""
        out = self.topic()
        script += self.sink(out) + "INSERT INTO out SELECT id FROM s"
        for id in range(2):
            with (self.folder / "in.jsonl").open("a") as events:
                print(json.dumps({"op": "c", "after": {"id": id}}), file=events)
            self.run_until(script, out, id + 1)
        self.assertEqual(self.ids(out), [0, 1])
