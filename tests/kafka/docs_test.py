"""The manual's examples that need Kafka. They are here to share the broker; tests/docs has the others."""

import csv
import shutil

from kafka_support import KafkaTest, Message
from local_kafka import PASSWORD
from manual import DOCS, RESULT_FORMATS, comparable, examples


def rows_of(name):
    with (DOCS / f"data/{name}.csv").open() as file:
        return list(csv.DictReader(file))


class DocsTest(KafkaTest):
    def test_examples(self):
        for topic in ("orders", "shop.customers", "named"):
            self.clients.call("create", topic=topic, partitions=1)
        self.produce("orders", *rows_of("orders"))
        changes = [Message({"op": "r", "after": row}, key={"id": row["id"]}) for row in rows_of("customers")]
        self.produce("shop.customers", *changes)
        shutil.copy(self.broker.folder / "ca.pem", self.folder)
        variables = [
            *("--set", f"BROKERS={self.broker.address()}"),
            *("--set", f"SECURE_BROKERS={self.broker.address('SASL_SSL')}"),
            *("--set", f"KAFKA_PASSWORD={PASSWORD}"),
        ]
        for example in examples("kafka"):
            with self.subTest(str(example)):
                shown = example.result
                if shown.output:
                    found = self.written_by_endless_run(example, variables)
                else:
                    shown_as = RESULT_FORMATS[shown.fence[0]]
                    found = self.tenon("run", "-c", example.text, "--format", shown_as, *variables).stdout
                self.assertEqual(comparable(example, found), comparable(example, shown.text), f"\n{found}")

    def written_by_endless_run(self, example, variables):
        topic = example.result.output
        running = self.start(example.text, *variables)
        running.wait_until(lambda: len(self.consume(topic)) >= len(example.result.text.splitlines()))
        running.stop()
        return "\n".join(message["value"].decode() for message in self.consume(topic))
