"""Pipes and followed files, and what an operator sees of a run that goes on."""

import json
import os
import queue
import re
import signal
import subprocess
import threading
import time
import urllib.error
import urllib.request

from support import PATIENCE_S, TENON, ProgramTest

UNPAID = """
CREATE STREAM o (id INT, ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH (path = 'o', format = 'jsonl' {more});
CREATE STREAM p (id INT, ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH (path = 'p', format = 'jsonl' {more});
SELECT o.id, p.id AS paid FROM o LEFT JOIN p ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + 1s
"""


def event(number, second):
    return json.dumps({"id": number, "ts": f"2025-01-01 00:00:{second:02}"}) + "\n"


class Lines:
    def __init__(self, stream):
        self.lines = queue.Queue()
        threading.Thread(target=self.pass_on, args=[stream], daemon=True).start()

    def pass_on(self, stream):
        with stream:
            for line in stream:
                self.lines.put(line.rstrip("\n"))
        self.lines.put(None)

    def next(self):
        return self.lines.get(timeout=PATIENCE_S)

    def take(self, count):
        return [self.next() for _ in range(count)]

    def find(self, pattern):
        return next(found for line in iter(self.next, None) if (found := re.search(pattern, line)))

    def rest(self):
        return list(iter(self.next, None))


class LiveTest(ProgramTest):
    def start(self, script, *arguments, **options):
        self.process = subprocess.Popen(
            [TENON, "run", "-c", script, *arguments],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)
        self.out, self.err = Lines(self.process.stdout), Lines(self.process.stderr)

    def stop(self):
        """The results that were still to come."""
        self.process.send_signal(signal.SIGTERM)
        self.assertEqual(self.process.wait(PATIENCE_S), 0)
        return self.out.rest()

    def pipe(self, name):
        os.mkfifo(self.folder / name)
        return self.enterContext((self.folder / name).open("r+b", buffering=0))

    def append(self, name, text):
        with (self.folder / name).open("a") as file:
            file.write(text)

    def get(self, url):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(url, timeout=PATIENCE_S) as answer:
            return answer.read().decode()

    def eventually(self, url, text):
        deadline = time.monotonic() + PATIENCE_S
        while text not in (page := self.get(url)):
            self.assertLess(time.monotonic(), deadline, page)
            time.sleep(0.05)
        return page


class Pipes(LiveTest):
    def test_results_come_as_they_arise_and_sigterm_releases_nothing(self):
        o, p = self.pipe("o"), self.pipe("p")
        self.start(UNPAID.format(more=""), "--report", "report.json", "--log-unmatched", "unmatched.jsonl")
        o.write((event(1, 0) + event(2, 0) + event(3, 30)).encode())
        p.write(event(1, 1).encode())
        self.assertEqual(self.out.take(2), ["id,paid", "1,1"])
        p.write(event(3, 30).encode())
        self.assertCountEqual(self.out.take(2), ["2,", "3,3"])
        o.write((event(4, 30) + event(3, 30)).encode())
        self.assertEqual(self.out.next(), "3,3")
        self.assertEqual(self.stop(), [])
        self.assertIn("with 1 still held", self.err.rest()[-1])
        left = json.loads((self.folder / "report.json").read_text())["joins"][0]["left"]
        self.assertEqual([left[count] for count in ("rows", "matched", "unmatched", "held")], [5, 3, 1, 1])
        logged = json.loads((self.folder / "unmatched.jsonl").read_text())
        self.assertEqual((logged["place"], logged["reason"], logged["row"]["id"]), ("o:2", "no_partner", 2))
        self.assertEqual(logged["watermarks"], {"o": "2025-01-01 00:00:30", "p": "2025-01-01 00:00:30"})

    def test_idle_pipes_time_a_row_out_by_the_clock(self):
        o, _ = self.pipe("o"), self.pipe("p")
        self.start(UNPAID.format(more=", idle_timeout = 100ms"))
        o.write(event(1, 0).encode())
        self.assertEqual(self.out.take(2), ["id,paid", "1,"])

    def test_a_file_poured_through_a_pipe_gives_the_answer_that_the_file_gives(self):
        self.write("q.csv", "k,t,v", *(f"{i % 50},{i},{i}" for i in range(200_000)))
        self.write("t.csv", "k,t", *(f"{i % 50},{i * 100}" for i in range(2_000)))
        rows = "SELECT t.t, v FROM 't.csv' t ASOF JOIN '{}' q ON t.k = q.k AND t.t >= q.t"
        with subprocess.Popen(["cat", "q.csv"], cwd=self.folder, stdout=subprocess.PIPE) as cat:
            piped = self.tenon("run", "-c", rows.format("-"), stdin=cat.stdout)
        self.assertEqual(piped.stdout, self.tenon("run", "-c", rows.format("q.csv")).stdout)

    def test_a_reader_that_stops_reading_stops_the_input(self):
        process = subprocess.Popen(
            [TENON, "run", "-c", "SELECT * FROM '-'"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        process.stdin.write(b"a,b\n")
        os.set_blocking(process.stdin.fileno(), False)
        taken, refusals, rows = 0, 0, b"1234,567\n" * 455
        while refusals < 100:
            written = process.stdin.write(rows)
            taken, refusals = taken + (written or 0), 0 if written else refusals + 1
            time.sleep(0 if written else 0.01)
            self.assertLess(taken, 200 << 20)


class FollowedFiles(LiveTest):
    def test_a_half_written_line_waits_for_its_end(self):
        (self.folder / "a.csv").write_text("n,day\n1,2025-01-01\n2,2025-0")
        self.start("SELECT n, day + 1 AS next FROM 'a.csv'", "--follow")
        self.assertEqual(self.out.take(2), ["n,next", "1,2025-01-02"])
        self.append("a.csv", "2-01\n3")
        self.assertEqual(self.out.next(), "2,2025-02-02")
        self.assertEqual(self.stop(), [])

    def test_a_rotated_file_is_read_to_its_end_and_the_new_one_from_its_header(self):
        self.write("a.csv", "n,word", "1,x")
        self.start("SELECT n, word FROM 'a.csv'", "--follow")
        self.assertEqual(self.out.take(2), ["n,word", "1,x"])
        with (self.folder / "a.csv").open("a") as old:
            (self.folder / "a.csv").rename(self.folder / "a.csv.1")
            old.write("2,y\n")
        self.write("a.csv", "word,n", "z,3")
        self.assertEqual(self.out.take(2), ["2,y", "3,z"])

    def test_a_file_that_is_cut_back_is_read_again(self):
        self.write("a.csv", "n", "1")
        self.start("SELECT n FROM 'a.csv'", "--follow")
        self.assertEqual(self.out.take(2), ["n", "1"])
        self.write("a.csv", "n", "22", "33")
        self.assertEqual(self.out.take(2), ["22", "33"])
        self.err.find("has been cut back")

    def test_a_glob_finds_new_files_but_not_renamed_ones_or_the_output(self):
        self.start(
            "CREATE STREAM s (n INT) WITH (path = '*.csv', follow = true);"
            "CREATE SINK copy WITH (path = 'copy.csv'); INSERT INTO copy SELECT n FROM s;"
            "SELECT n, filename FROM s"
        )
        self.err.find("no file matches .* Waiting")
        self.write("a.csv", "n", "1")
        self.assertEqual(self.out.take(2), ["n,filename", "1,a.csv"])
        (self.folder / "a.csv").rename(self.folder / "b.csv")
        self.write("c.csv", "n", "2")
        self.assertEqual(self.out.next(), "2,c.csv")
        self.append("b.csv", "3\n")
        self.assertEqual(self.out.next(), "3,a.csv")
        self.assertEqual(self.stop(), [])
        self.assertEqual((self.folder / "copy.csv").read_text(), "n\n1\n2\n3\n")

    def test_a_file_that_a_glob_names_twice_is_read_once(self):
        self.write("app-1.csv", "n", "1")
        (self.folder / "current.csv").symlink_to("app-1.csv")
        self.start("SELECT n, filename FROM '*.csv'", "--follow")
        self.assertEqual(self.out.take(2), ["n,filename", "1,app-1.csv"])
        self.append("current.csv", "2\n")
        self.assertEqual(self.out.next(), "2,app-1.csv")
        self.assertEqual(self.stop(), [])

    def test_reference_rows_are_loaded_first_and_then_followed(self):
        self.write("names.csv", "k,name", *(f"{k},first" for k in range(100_000)))
        self.write("events.csv", "k", "99999")
        self.start(
            "SELECT e.k, name FROM 'events.csv' e LEFT LATEST JOIN 'names.csv' n ON e.k = n.k "
            "WITH (grace = 1h)",
            "--follow",
        )
        self.assertEqual(self.out.take(2), ["k,name", "99999,first"])
        self.append("events.csv", "-1\n")
        self.append("names.csv", "-1,new\n")
        self.assertEqual(self.out.next(), "-1,new")

    def test_why_replays_what_is_there(self):
        self.write("a.csv", "k", "1", "2")
        self.write("b.csv", "k", "1")
        script = (
            "CREATE STREAM a WITH (path = 'a.csv', follow = true); SELECT * FROM a JOIN 'b.csv' b USING (k)"
        )
        self.assertEqual(self.rows("why", "-c", script, "--row", "a.k = 2")[0]["reason"], "no_such_key")


class Operators(LiveTest):
    def test_metrics_show_the_ledger_and_what_holds_time_back(self):
        o, p = self.pipe("o"), self.pipe("p")
        self.start(UNPAID.format(more=""), "--metrics", "0")
        o.write((event(1, 0) + event(2, 5)).encode())
        p.write(event(1, 1).encode())
        url = self.err.find(r"(http://127.0.0.1:\d+)/metrics")[1]
        for line in (
            'tenon_join_matched_total{join="1",kind="interval",side="o"} 1\n',
            'tenon_join_held{join="1",kind="interval",side="o"} 1\n',
            'tenon_input_watermark_seconds{input="o"} 1735689605\n',
            'tenon_partition_holds_time_back{input="p",partition="p"} 1\n',
            'tenon_partition_holds_time_back{input="o",partition="o"} 0\n',
            'tenon_output_rows_total{output="SELECT"} 1\n',
        ):
            page = self.eventually(url + "/metrics", line)
        self.assertRegex(page, r'tenon_state_bytes\{step="the interval join of o and p"\} [1-9]')
        for line in page.splitlines():
            self.assertRegex(line, r'^(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="[^"]*",?)+\})? [\d.e+-]+)$')
        health = json.loads(self.get(url + "/health"))
        self.assertEqual((health["status"], health["holding_time_back"][0]["partition"]), ("ok", "p"))
        with self.assertRaisesRegex(urllib.error.HTTPError, "404") as missing:
            self.get(url + "/other")
        missing.exception.close()
        taken = self.tenon("run", "-c", "SELECT 1", "--metrics", url.removeprefix("http://"), status=2)
        self.assertIn("address already in use", taken.stderr)

    def test_every_message_can_be_a_line_of_json(self):
        self.write("o", event(1, 9), event(2, 0))
        self.write("p", event(1, 9))
        done = self.tenon("run", "-c", UNPAID.format(more=""), "--log-format", "json")
        warning, ledger = map(json.loads, done.stderr.splitlines())
        self.assertEqual(warning["level"], "warning")
        self.assertIn("late", warning["message"])
        self.assertRegex(warning["time"], r"^\d{4}-\d\d-\d\dT[\d:.]+Z$")
        self.assertEqual(ledger["ledger"]["joins"][0]["left"]["late"], 1)
        failed = self.tenon("run", "-c", "SELECT nothing", "--log-format", "json", status=2)
        self.assertEqual(json.loads(failed.stderr)["level"], "error")

    def test_an_error_in_a_script_does_not_show_the_secrets_on_its_line(self):
        for options in (
            "password = 'hunter22'",
            "'properties.sasl.jaas.config' = 'Plain required password=\"hunter22\";'",
            "url = 'postgres://me:hunter22@127.0.0.1/db'",
            "url = 'host=127.0.0.1 password=hunter22'",
            "headers = ['Authorization: Bearer hunter22']",
            "url = 'http://127.0.0.1/?api_key=hunter22'",
            "password = 'hunter22",
        ):
            for rest in (")", " oops"):
                script = f"CREATE TABLE t WITH (connector = 'none', {options}{rest}; SELECT * FROM t"
                message = self.tenon("run", "-c", script, status=2).stderr
                self.assertIn("connector = 'none'", message)
                self.assertNotIn("hunter", message)
