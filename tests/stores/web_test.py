import base64
import contextlib
import json
import socket
import ssl
import subprocess
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from harness import HOSTILE_KEYS, StoreTest
from servers import PATIENCE_S, free_port

QUERY = "SELECT n, name FROM e LEFT LOOKUP JOIN p ON k = id"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        service = self.server
        key = unquote(self.path.removeprefix("/people/"))
        service.requests.append((key, self.path, self.headers))
        status, body = service.answer(key, service.counts()[key])
        content = (body if isinstance(body, str) else json.dumps(body, indent=1)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Location", "/people/elsewhere")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Service(ThreadingHTTPServer):
    """`answer` gets a key and the number of its request, from 1, and gives a status and a body."""

    request_queue_size = 128

    def __init__(self, port=0, tls=None):
        super().__init__(("127.0.0.1", port), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer = lambda key, _: (404, "") if key.startswith("no") else (200, {"name": key.upper()})
        self.requests = []
        self.connections = []
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def counts(self):
        return Counter(key for key, _, _ in list(self.requests))

    def process_request(self, request, address):
        self.connections.append(request)
        super().process_request(request, address)

    def handle_error(self, *_):
        """A client that has timed out is gone."""

    def stop(self):
        self.shutdown()
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()


class WebTest(StoreTest):
    def setUp(self):
        super().setUp()
        self.start_service()

    def start_service(self, **options):
        self.service = Service(**options)
        self.addCleanup(self.service.stop)

    def table(self, more="", url=None):
        url = url or f"http://127.0.0.1:{self.service.server_port}/people/{{id}}"
        return f"CREATE TABLE p (id STRING, name STRING) WITH (connector = 'http', url = '{url}'{more});"

    def script(self, keys, options="retries = 0"):
        return f"{self.stored('STRING', keys)} {self.table()} {QUERY} WITH ({options})"

    def one_by_one(self, keys, options):
        """Each row is sent when the last has its result. Returns how often each key was asked for."""
        self.service.requests.clear()
        run = self.live(f"{self.piped('STRING')} {self.table()} {QUERY} WITH ({options})")
        for key in keys:
            run.send({"n": 0, "k": key})
            self.assertEqual(run.receive(), (0, None if key == "no" else key.upper()))
        run.finish()
        return self.service.counts()

    def test_each_distinct_key_is_asked_for_once_over_one_connection(self):
        rows = self.results(self.script(["a", "no", "a", None, "b", "no"], "concurrency = 1"))
        self.assertEqual(rows, list(enumerate(["A", None, "A", None, "B", None])))
        self.assertEqual(
            (self.service.counts(), len(self.service.connections)), ({"a": 1, "no": 1, "b": 1}, 1)
        )

    def test_questions_are_open_at_once_and_results_keep_their_order(self):
        def last_first(key, _):
            if key != "7":
                answered[int(key) + 1].wait(PATIENCE_S)
            answered[int(key)].set()
            return 200, {"name": key}

        answered = [threading.Event() for _ in range(8)]
        self.service.answer = last_first
        self.assertEqual(
            self.results(self.script("01234567", "concurrency = 8, retries = 0")), list(enumerate("01234567"))
        )

    def test_the_cache(self):
        keys = ["a", "no", "a", "no", "b", "a"]
        self.assertEqual(self.one_by_one(keys, "retries = 0"), {"a": 3, "no": 2, "b": 1})
        self.assertEqual(self.one_by_one(keys, "cache_ttl = 1h"), {"a": 1, "no": 1, "b": 1})
        self.assertEqual(self.one_by_one(keys, "cache_ttl = 1ns"), {"a": 3, "no": 2, "b": 1})
        self.assertEqual(
            self.one_by_one(keys, "cache_size = 9, cache_misses = false"), {"a": 1, "no": 2, "b": 1}
        )
        self.assertEqual(self.one_by_one("abacab", "cache_size = 2"), {"a": 1, "b": 2, "c": 1})

    def test_a_failure_is_not_cached(self):
        self.service.answer = lambda _, count: (500, "") if count == 1 else (200, {"name": "A"})
        script = f"{self.piped('STRING')} {self.table()} {QUERY} WITH (cache_ttl = 1h, retries = 0)"
        run = self.live(script, "--dead-letter", "dead.jsonl")
        run.send({"n": 0, "k": "a"}, {"n": 1, "k": None})
        self.assertEqual(run.receive(), (1, None))
        run.send({"n": 2, "k": "a"})
        self.assertEqual(run.receive(), (2, "A"))
        run.finish()
        self.assertEqual([letter["row"]["n"] for letter in self.dead_letters()], [0])

    def test_what_each_answer_means(self):
        answers = {
            "two": (200, [{"name": "x"}, {"name": "y"}]),
            "none": (200, []),
            "null": (200, "null"),
            "empty": (204, ""),
            "busy": (503, ""),
            "denied": (401, ""),
            "moved": (302, ""),
            "html": (200, "<p>"),
            "number": (200, [1]),
            "huge": (200, {"name": "x" * 17_000_000}),
        }
        self.service.answer = lambda key, count: (429, "") if key == "two" and count < 3 else answers[key]
        rows = self.results(self.script(answers, "retries = 2, backoff = 1ms"), "--dead-letter", "dead.jsonl")
        self.assertEqual(rows, [(0, "x"), (0, "y"), (1, None), (2, None), (3, None)])
        self.assertEqual(self.service.counts(), dict.fromkeys(answers, 1) | {"two": 3, "busy": 3})
        causes = ["503", "401", "redirect", "not valid JSON", "neither an object", "longer than"]
        for letter, cause in zip(self.dead_letters(), causes, strict=True):
            self.assertIn(cause, letter["message"])

    def test_a_time_out_and_a_failure_end_other_waits(self):
        released = threading.Event()
        self.addCleanup(released.set)
        self.service.answer = lambda key, _: (key == "bad" or released.wait()) and (400, "")
        self.assertIn("timed out", self.error(self.script(["a"], "timeout = 200ms, retries = 0"), status=1))
        script = self.stored("STRING", ["a"]) + self.table()
        script += f"CREATE SINK s WITH (path = 's.csv'); INSERT INTO s {QUERY} WITH (timeout = 1h);"
        script += "SELECT name FROM e LOOKUP JOIN p ON id = 'b' || k || 'd'"
        self.assertIn("400", self.error(script, "--threads", "4", status=1))

    def test_retry_on_a_miss(self):
        self.service.answer = lambda key, count: (200, {"name": key}) if count >= int(key) else (404, "")
        rows = self.results(self.script("3141", "retry_on_miss = 2, backoff = 1ms, cache_ttl = 1h"))
        self.assertEqual(rows, [(0, "3"), (1, "1"), (2, None), (3, "1")])
        self.assertEqual(self.service.counts(), {"3": 3, "1": 1, "4": 3})

    def test_grace_is_for_live_rows_and_ends(self):
        self.assertEqual(self.results(self.script(["no"], "grace = 1h")), [(0, None)])
        self.assertEqual(self.one_by_one(["no", "a"], "grace = 100ms, backoff = 10ms")["a"], 1)

    def test_hostile_keys_stay_within_their_part_of_the_path(self):
        keys = [*HOSTILE_KEYS, "zero\0byte"]
        rows = self.results(self.script([*keys, "..", ".", ""]))
        self.assertEqual([name for _, name in rows], [*(key.upper() for key in keys), None, None, None])
        self.assertEqual(len(self.service.requests), len(keys))
        for _, path, _ in self.service.requests:
            self.assertRegex(path, r"^/people/[\w%.~-]+$")

    def test_headers_and_credentials_are_sent_and_never_shown(self):
        self.service.answer = lambda *_: (403, "hunter2")
        table = self.table(", headers = ['X-Key: ${KEY}', 'X-Other: 1'], user = 'me', password = '${KEY}'")
        arguments = ("-c", self.stored("STRING", ["a"]) + table + QUERY, "--set", "KEY=hunter2")
        self.assertNotIn(
            "hunter2",
            self.tenon("run", *arguments, status=1).stderr + self.tenon("explain", *arguments).stdout,
        )
        [(_, _, headers)] = self.service.requests
        self.assertEqual((headers["X-Key"], headers["X-Other"]), ("hunter2", "1"))
        self.assertEqual(headers["Authorization"], "Basic " + base64.b64encode(b"me:hunter2").decode())

    def test_a_certificate_must_be_trusted(self):
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        request += " -keyout key.pem -out ca.pem -subj /CN=test"
        command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "ca.pem", self.folder / "key.pem")
        self.start_service(tls=tls)
        left, url = (
            self.stored("STRING", ["a"]),
            f"https://127.0.0.1:{self.service.server_port}/people/{{id}}",
        )
        self.assertIn("certificate", self.error(left + self.table(url=url) + QUERY, status=1))
        self.assertEqual(self.results(left + self.table(", ca_file = 'ca.pem'", url) + QUERY), [(0, "A")])

    def test_a_restart_loses_no_row(self):
        run = self.live(f"{self.piped('STRING')} {self.table()} {QUERY} WITH (retries = 0)")
        run.send({"n": 0, "k": "a"})
        self.assertEqual(run.receive(), (0, "A"))
        self.service.stop()
        run.send({"n": 1, "k": "b"})
        run.expect("out of reach")
        self.start_service(port=self.service.server_port)
        self.assertEqual(run.receive(), (1, "B"))
        self.assertIn("is back", run.finish())

    def test_mistakes(self):
        left = self.stored("STRING", ["a"])
        own = f"http://127.0.0.1:{self.service.server_port}"
        for url, cause in (
            ("http://127.0.0.1:{id}/", "not in its host"),
            ("file:///{id}", "http://"),
            (f"{own}/people", "where the key goes"),
            (f"{own}/{{id", "brace"),
        ):
            self.assertIn(cause, self.error(left + self.table(url=url) + QUERY))
        script = left + self.table(", headers = ['X: ${X}']") + QUERY
        self.assertIn("one line", self.error(script, "--set", "X=1\r\nY: 2"))
        script = (
            left + self.table(url=f"http://127.0.0.1:{free_port()}/{{id}}") + QUERY + " WITH (backoff = 1ms)"
        )
        self.assertIn("connect", self.error(script, status=1))
