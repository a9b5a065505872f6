"""The export's text against what has passed on Flink, and what is refused or kept secret."""

import os
import subprocess
import unittest
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
COLUMNS = "k BIGINT, v DOUBLE, s STRING, ts TIMESTAMP(3)"
WATERMARK = "WATERMARK FOR ts AS ts - 1s"
KAFKA = "connector = 'kafka', brokers = '${BROKERS}', topic = 't'"
STREAMS = f"""
CREATE STREAM a ({COLUMNS}, {WATERMARK}) WITH ({KAFKA});
CREATE STREAM b ({COLUMNS}, {WATERMARK}) WITH ({KAFKA});
CREATE STREAM changing ({COLUMNS}, PRIMARY KEY (k)) WITH ({KAFKA});
CREATE TABLE stored ({COLUMNS}) WITH (connector = 'postgres', url = '${{DATABASE}}', table = 't');
CREATE SINK out WITH (path = 'out.csv');
"""
ASOF = "SELECT a.k FROM a ASOF JOIN b ON a.k = b.k AND a.ts "


def export(*arguments, **variables):
    return subprocess.run(
        [os.environ["TENON"], "export", *arguments],
        cwd=CASES,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )


def reading(options):
    return f"CREATE STREAM x ({COLUMNS}) WITH ({options}); SELECT * FROM x"


class ExportTest(unittest.TestCase):
    maxDiff = None

    def exported(self, *arguments, **variables):
        done = export("--flink", *arguments, **variables)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_each_case_is_as_it_passed_on_flink(self):
        cases = [path for path in CASES.glob("*.*") if not path.name.endswith(".flink.sql")]
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(case.name):
                passed = (CASES / f"{case.name.partition('.')[0]}.flink.sql").read_text()
                self.assertEqual(self.exported(case.name), passed, "Run scripts/check-flink.")

    def test_what_flink_would_do_otherwise_is_refused_by_name(self):
        for script, reason in {
            "SELECT a.k FROM a ONE TO ONE JOIN b USING (k)": 'keyed join of "a" and "b".* ONE TO ONE',
            "SELECT a.k FROM a JOIN b USING (k) WITH (max_capacity = 5)": "max_capacity",
            ASOF + "<= b.ts": "looks ahead",
            ASOF + ">= b.ts WITH (direction = 'nearest')": "nearest",
            ASOF + ">= b.ts WITH (keep_versions = 2)": "keep_versions",
            ASOF + ">= b.ts WITH (on_late = 'fail')": "on_late",
            ASOF + ">= b.ts WITH (grace = 1s)": "grace",
            ASOF + "> b.ts": "needs >=",
            ASOF + "+ 1s >= b.ts": "WATERMARK",
            "SELECT a.k FROM a ALL JOIN b USING (k)": "later ones",
            "SELECT a.k FROM a JOIN (SELECT * FROM changing WHERE v > 0) c USING (k)": "filters a stream",
            "SELECT a.k FROM a SEMI LOOKUP JOIN stored USING (k)": "SEMI",
            "SELECT count(b.*) FROM a FULL AGGREGATE JOIN b ON a.k = b.k WITHIN 1h WITH (slice = 1m)": "slice",
            "SELECT list(v) FROM tumble(a, ts, 1m) GROUP BY window_start": "list in a GROUP BY",
            "SELECT count(*) FROM hop(a, ts, 2m, 3m) GROUP BY window_start": "multiple",
            "SELECT count(*) FROM tumble(a, ts, 10us) GROUP BY window_start": "milliseconds",
            "INSERT INTO out SELECT a.k FROM a LEFT JOIN b USING (k)": 'sink "out".* take rows back',
            "SELECT k FROM a LIMIT 5": "LIMIT",
            "SELECT strip_accents(s) FROM a": "no equal of strip_accents",
            "SELECT CAST(v AS STRING) FROM a": "cast from DOUBLE to STRING",
            "SELECT ts - ts FROM a": "INTERVAL",
            "SELECT _headers FROM a": "_headers",
            'SELECT k AS "two\nlines" FROM a': "control character",
            reading("connector = 'sqlite', path = 'x.db', table = 'x'"): "sqlite",
            reading("connector = 'redis', url = '${REDIS}', key = '{k}'"): "redis",
            reading("path = '-'"): "pipe",
            reading("path = 'x.csv', time_zone = 'Europe/Berlin'"): "time_zone",
            reading(f"{KAFKA}, changes = 'append'"): "changes = 'append'",
        }.items():
            with self.subTest(script):
                done = export("--flink", "-c", STREAMS + script)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn("can't be exported to Flink.", done.stderr)
                self.assertRegex(done.stderr.partition("\n")[0], reason)

    def test_the_target_must_be_named(self):
        done = export("-c", "SELECT 1")
        self.assertEqual(done.returncode, 2)
        self.assertIn("--flink", done.stderr)

    def test_a_variable_serves_inference_and_stays_a_placeholder(self):
        query = "SELECT id FROM '${FOLDER}/${NAME}.csv' o"
        text = self.exported("-c", query, "--set", "FOLDER=data", NAME="orders")
        self.assertIn("'path' = '${FOLDER}/${NAME}.csv'", text)
        self.assertIn("CAST(`id` AS BIGINT)", text)
        self.assertNotIn("orders", text)

    def test_an_error_shows_no_variables_value(self):
        done = export("--flink", "-c", "SELECT * FROM '${FOLDER}/x.csv'", FOLDER="hunter2")
        self.assertEqual(done.returncode, 2)
        self.assertNotIn("hunter2", done.stderr)

    def test_a_typed_secret_becomes_a_placeholder(self):
        postgres = "connector = 'postgres', table = 't', url = 'postgresql://"
        avro = f"{KAFKA}, format = 'avro', registry = 'https://"
        login = "'properties.sasl.mechanism' = 'PLAIN', 'properties.sasl.username' = 'me'"
        for options, wanted in {
            postgres + "me:hunter2@${HOST}/shop'": "'password' = '${X_PASSWORD}'",
            postgres + "${HOST}/shop?password=hunter2'": "shop?password=${X_PASSWORD}'",
            postgres + "${HOST}/shop', user = 'me', password = 'hunter2${REST}'": "'${X_PASSWORD}'",
            avro + "${HOST}', registry_token = 'hunter2'": "token' = '${X_REGISTRY_TOKEN}'",
            avro + "me:hunter2@${HOST}'": "https://me:${X_PASSWORD}@",
            f"{KAFKA}, {login}, 'properties.sasl.password' = 'hunter2'": 'password="${X_SASL_PASSWORD}";',
            f"{KAFKA}, 'properties.sasl.jaas.config' = 'M password=\"hunter2\";'": "'${X_SASL_JAAS_CONFIG}'",
        }.items():
            with self.subTest(options):
                text = self.exported("-c", reading(options))
                self.assertIn(wanted, text)
                self.assertNotIn("hunter2", text)

    def test_a_name_can_not_end_a_comment(self):
        text = self.exported("-c", reading(f"{KAFKA}, 'properties.x\nDROP TABLE t' = '1'"))
        (line,) = (line for line in text.splitlines() if "drop table" in line.lower())
        self.assertTrue(line.startswith("-- "))
