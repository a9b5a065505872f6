"""A topic as the source of a flow."""

from canvas_support import ServerTest, flow, node
from kafka_support import KafkaTest


class CanvasTest(KafkaTest):
    def test_only_a_real_run_moves_the_groups_offsets(self):
        canvas = ServerTest()
        canvas.setUp()
        self.addCleanup(canvas.doCleanups)
        topic = self.topic({"id": 1}, {"id": 2})
        options = {"connector": "kafka", "brokers": self.broker.address(), "topic": topic}
        source = node("source", "s", options={**options, "group": topic, "start": "group", "bounded": "true"})
        lonely = node("keyed_join", "j", "s", "s", condition="s.id = s_2.id + 1", keep=["left_only"])
        sample = canvas.call("POST", "sample", {"flow": flow(source), "node": "s"})
        self.assertEqual(sample["rows"], [["1"], ["2"]])
        canvas.until(canvas.begin(source, save={"node": "s", "path": "downloads/s.csv"}))
        self.assertEqual((canvas.folder / "downloads/s.csv").read_text(), "id\n1\n2\n")

        run = canvas.begin(source, lonely)
        self.assertEqual(canvas.until(run)["nodes"]["s"]["rows"], 2)
        self.assertEqual(self.clients.call("committed", group=topic), {f"{topic}/0": 2})
        row = canvas.call("GET", run + "/unmatched?node=j")["rows"][0]
        self.assertIn("later offset", canvas.call("POST", run + "/why", {"row": row["id"]}, 422)["error"])
