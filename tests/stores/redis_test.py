import json
import signal

from harness import HOSTILE_KEYS, StoreTest
from servers import PASSWORD, Redis

QUERY = "SELECT n, id, name FROM e LEFT LOOKUP JOIN p ON k = id"


class RedisTest(StoreTest):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Redis())

    def setUp(self):
        super().setUp()
        self.server.start()
        self.server.call("FLUSHALL")
        self.server.call("SET", "p:1", '{\n "name": "Ann", "tags": ["a"]}')
        self.server.call("HSET", "p:2", "Name", "Bo", "tags", '["b", "c"]', "other", "x")

    def table(self, options="key = 'p:{id}'", key_type="BIGINT", url=None):
        return f"""CREATE TABLE p (id {key_type}, name STRING, tags ARRAY<STRING>)
            WITH (connector = 'redis', url = '{url or self.server.url}', {options});"""

    def test_strings_and_hashes(self):
        query = "SELECT id, name, tags FROM e LEFT LOOKUP JOIN p ON k = id"
        self.server.call("SET", "p:3", '[{"name": "Cy"}, {"name": "Di"}]')
        rows = self.results(self.stored("BIGINT", [1, 9, 3]) + self.table() + query)
        self.assertEqual(rows, [(1, "Ann", ["a"]), (None, None, None), (3, "Cy", None), (3, "Di", None)])
        rows = self.results(
            self.stored("BIGINT", [9, 2]) + self.table("key = 'p:{id}', format = 'hash'") + query
        )
        self.assertEqual(rows, [(None, None, None), (2, "Bo", ["b", "c"])])

    def test_a_value_of_the_wrong_kind_fails_its_row_alone(self):
        self.server.call("SET", "p:3", "not JSON")
        rows = self.results(
            self.stored("BIGINT", [2, 1, 3]) + self.table() + QUERY, "--dead-letter", "dead.jsonl"
        )
        self.assertEqual(rows, [(1, 1, "Ann")])
        letters = self.dead_letters()
        self.assertEqual(
            [(d["reason"], d["place"]) for d in letters], [("lookup_failed", f"e.jsonl:{n}") for n in (1, 3)]
        )
        self.assertIn("format = 'hash'", letters[0]["message"])

    def test_hostile_keys_in_a_composite_key_of_another_database(self):
        for key in HOSTILE_KEYS:
            self.server.call("-n", "3", "SET", f"{{{key}}}:x", json.dumps({"tags": [key]}))
        table = self.table("key = '{{{id}}}:{name}'", "STRING", f"{self.server.url}/3")
        script = self.stored("STRING", HOSTILE_KEYS) + table
        rows = self.results(
            script + "SELECT tags[1] FROM e LOOKUP JOIN p ON name = left('x' || k, 1) AND k = id"
        )
        self.assertEqual(rows, [(key,) for key in HOSTILE_KEYS])
        self.assertIn('"name"', self.error(script + QUERY))

    def test_many_keys_keep_their_order(self):
        self.server.call(
            "EVAL", "for i = 0, 2999 do redis.call('SET', 'p:' .. i, '{\"name\": ' .. i .. '}') end", "0"
        )
        keys = [n * 7919 % 4000 for n in range(30_000)]
        expected = [(n, key, str(key)) if key < 3000 else (n, None, None) for n, key in enumerate(keys)]
        self.assertTrue(
            self.results(self.stored("BIGINT", keys) + self.table() + QUERY, "--threads", "4") == expected
        )

    def test_a_restart_loses_no_row(self):
        run = self.live(self.piped("BIGINT") + self.table() + QUERY + " WITH (retries = 0)")
        run.send({"n": 0, "k": 1})
        self.assertEqual(run.receive(), (0, 1, "Ann"))
        self.server.stop()
        run.send({"n": 1, "k": 1}, {"n": 2, "k": 9})
        run.expect("out of reach")
        self.server.start()
        self.assertEqual([run.receive(), run.receive()], [(1, 1, "Ann"), (2, None, None)])
        self.assertNotIn("s3cr", run.finish())

    def test_a_silent_server_times_out(self):
        run = self.live(self.piped("BIGINT") + self.table() + QUERY + " WITH (timeout = 1s, retries = 0)")
        run.send({"n": 0, "k": 1})
        self.assertEqual(run.receive(), (0, 1, "Ann"))
        self.server.process.send_signal(signal.SIGSTOP)
        self.addCleanup(self.server.process.send_signal, signal.SIGCONT)
        run.send({"n": 1, "k": 1})
        self.assertIn("timed out", run.finish(status=1))

    def test_mistakes(self):
        left = self.stored("BIGINT", [1])
        plain = f"redis://127.0.0.1:{self.server.port}"
        self.assertIn("asks for a password", self.error(left + self.table(url=plain) + QUERY))
        script = left + self.table("key = 'p:{id}', password = '${PASSWORD}'", url=plain) + QUERY
        self.assertEqual(self.results(script, "--set", f"PASSWORD={PASSWORD}"), [(0, 1, "Ann")])
        self.assertIn("does not accept", self.error(script, "--set", "PASSWORD=hunter2"))
        self.assertIn("{who}", self.error(left + self.table("key = 'p:{who}'") + QUERY))
        self.assertIn("LOOKUP JOIN", self.error(self.table() + "SELECT * FROM p"))
