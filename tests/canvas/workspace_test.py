"""Stored flows and files, and who and what the server lets through."""

import http.client
import json
import os
import tempfile
from pathlib import Path
from unittest import mock

from canvas_support import ServerTest, flow, node


class StoredFlows(ServerTest):
    def save(self, name, document, revision, status=200):
        return self.call("PUT", f"flows/{name}", {"flow": document, "revision": revision}, status)

    def test_a_save_from_an_older_revision_is_refused(self):
        first, second = flow(node("filter", "one")), flow(node("filter", "two"))
        revision = self.save("my flow", first, None)["revision"]
        self.save("my flow", second, None, 409)
        newer = self.save("my flow", second, revision)["revision"]
        self.save("my flow", first, revision, 409)
        self.call("DELETE", "flows/my flow", {"revision": revision}, 409)
        self.assertEqual(json.loads((self.folder / "my flow.flow.json").read_text()), second)
        self.start()
        self.assertEqual(self.call("GET", "flows/my flow"), {"flow": second, "revision": newer, "run": None})

    def test_a_rename_replaces_nothing(self):
        revision = self.save("a", flow(), None)["revision"]
        self.save("b", flow(), None)
        self.call("POST", "flows/a/rename", {"name": "b", "revision": revision}, 409)
        self.call("POST", "flows/a/rename", {"name": "c", "revision": revision})
        self.save("a", flow(), revision, 409)
        self.call("DELETE", "flows/b")
        self.assertEqual([own["name"] for own in self.call("GET", "flows")["flows"]], ["c"])

    def test_what_is_no_flow_is_neither_stored_nor_opened(self):
        self.save("a", {**flow(), "version": 2}, None, 400)
        self.call("GET", "flows/a", status=404)
        self.write("b.flow.json", "{")
        self.assertIn("line", self.call("GET", "flows/b", status=422)["error"])

    def test_the_examples_are_sound_and_keep_a_users_changes(self):
        examples = self.call("POST", "examples")
        self.assertEqual(len(examples["flows"]), 4)
        for example in examples["flows"]:
            self.assertIn("CREATE SINK", self.call("POST", "check", {"flow": example["flow"]})["sql"])
        self.write(examples["files"][0], "mine")
        self.call("POST", "examples")
        self.assertEqual((self.folder / examples["files"][0]).read_text(), "mine\n")


class Uploads(ServerTest):
    def test_a_file_appears_whole_with_its_last_piece(self):
        piece = bytes(range(256)) * (4 << 12)
        self.call("PUT", "files?path=up/a.bin&offset=0", piece)
        self.assertEqual(self.call("GET", "files")["files"], [])
        self.call("PUT", f"files?path=up/a.bin&offset={len(piece)}&last=1", b"end")
        self.assertEqual(self.call("GET", "files")["files"], [{"path": "up/a.bin", "bytes": len(piece) + 3}])
        self.call("PUT", "files?path=up/a.bin&offset=0&last=1", b"new", 409)
        self.call("PUT", "files?path=up/a.bin&offset=7&last=1&replace=1", b"new", 400)
        response = self.send("GET", f"/api/download?path=up/a.bin&token={self.token}", Authorization="")
        self.assertEqual(response.data, piece + b"end")
        self.assertTrue(response.headers["Content-Disposition"].startswith("attachment"))


class Guards(ServerTest):
    def test_the_token_is_needed(self):
        for method, path in [
            ("GET", "/"),
            ("GET", "/api/flows"),
            ("GET", "/api/flows?token=0"),
            ("POST", f"/api/examples?token={self.token}"),
        ]:
            self.assertEqual(self.send(method, path, Authorization="Bearer ").status, 401)

    def test_other_sites_are_refused(self):
        for headers in [
            {"Host": "example.com"},
            {"Host": "localhost.example.com:80"},
            {"Origin": "http://example.com"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ]:
            self.assertEqual(self.send("GET", "/api/flows", **headers).status, 403, headers)
        self.assertEqual(
            self.send("GET", "/api/flows", Host="localhost:9", Origin="http://localhost:9").status, 200
        )

    def test_a_long_request_is_refused_before_its_body(self):
        connection = http.client.HTTPConnection(self.host)
        self.addCleanup(connection.close)
        connection.request("PUT", "/api/flows/a", headers={"Content-Length": str(5 << 20)})
        self.assertEqual(connection.getresponse().status, 413)

    def test_a_wrong_request_gets_an_answer(self):
        for body in [b"", b"[", b"[]", b"1", b'{"flow": 1}', b'{"flow": "\xff"}', b"[" * 100_000]:
            for route in ("check", "sample", "timeline", "runs"):
                self.call("POST", route, body, 400)
        for path in ("", "nothing", "runs", "runs/1", "flows/a/b"):
            self.call("GET", path, status=404)

    def test_nothing_outside_the_workspace_is_reached(self):
        outside = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (outside / "secret.csv").write_text("a\n1\n")
        (self.folder / "link").symlink_to(outside)
        (self.folder / "file.csv").symlink_to(outside / "secret.csv")
        (self.folder / "dangling.csv").symlink_to(outside / "new.csv")
        inside = self.source("s", {"a": 1})
        for path in [
            f"{outside}/secret.csv",
            f"../{outside.name}/secret.csv",
            "link/secret.csv",
            "link/new.csv",
            "file.csv",
            "dangling.csv",
            "~/a.csv",
            "-",
        ]:
            with self.subTest(path):
                self.call("GET", f"download?path={path}", status=400)
                self.call("PUT", f"files?path={path}&offset=0&last=1&replace=1", b"x", 400)
                for nodes in [
                    [node("source", "t", options={"path": path})],
                    [node("source", "t", options={"path": ["s.jsonl", path]})],
                    [node("source", "t", options={"connector": "sqlite", "path": path, "table": "t"})],
                    [
                        node(
                            "source",
                            "t",
                            options={"connector": "jdbc", "url": f"jdbc:sqlite:{path}", "table": "t"},
                        )
                    ],
                    [node("sql", "t", query=f"SELECT * FROM '{path}'")],
                    [inside, node("destination", "t", "s", options={"path": path})],
                ]:
                    self.assertIn("outside the workspace", str(self.problems(*nodes)))
        self.assertIn("outside", self.problems(node("source", "t", options={"path": "f*.csv"}))["options"])
        self.call("PUT", "flows/..%2Fa", {"flow": flow()}, 400)
        self.assertEqual(
            [(path.name, path.read_text()) for path in outside.iterdir()], [("secret.csv", "a\n1\n")]
        )

    def test_an_export_reads_no_header_outside_the_workspace(self):
        outside = Path(self.enterContext(tempfile.TemporaryDirectory())) / "secret.csv"
        outside.write_text("a,hidden\n1,2\n")
        (self.folder / "file.csv").symlink_to(outside)
        for path in [str(outside), "file.csv"]:
            source = node("source", "t", options={"path": path}, columns=[{"name": "a", "type": "INT"}])
            answer = self.call("POST", "flink", {"flow": flow(source)}, 422)
            self.assertIn("outside the workspace", str(answer))

    def test_a_followed_glob_passes_over_a_link_that_leads_out(self):
        outside = Path(self.enterContext(tempfile.TemporaryDirectory())) / "secret.csv"
        outside.write_text("a\n2\n")
        self.write("f1.csv", "a", 1)
        run = self.begin(node("source", "s", options={"path": "f*.csv", "follow": "true"}))
        self.until(run, lambda status: status["nodes"] and status["nodes"]["s"]["rows"] == 1)
        (self.folder / "f2.csv").symlink_to(outside)
        self.write("f3.csv", "a", 3)
        self.until(run, lambda _: ["3"] in self.call("GET", run + "/rows?node=s")["rows"])
        self.assertEqual(self.call("GET", run + "/rows?node=s")["rows"], [["1"], ["3"]])

    def test_an_address_with_a_bad_escape_is_refused(self):
        for path in "flows/a%2", "download?path=100%.csv":
            self.assertIn("%25", self.call("GET", path, None, 400)["error"])

    def test_a_destination_replaces_no_flow(self):
        nodes = self.source("s", {"a": 1}), node("destination", "d", "s", options={"path": "a.flow.json"})
        self.assertIn("name of a flow", self.problems(*nodes)["options"])

    def test_a_flow_sees_only_the_variables_that_are_meant_for_it(self):
        self.source("s", {"a": 1})
        with mock.patch.dict(os.environ, TENON_FILE="s.jsonl", OTHER="s.jsonl"):
            self.start()
        self.assertEqual(self.problems(node("source", "s", options={"path": "${TENON_FILE}"})), {})
        self.assertIn("OTHER", self.problems(node("source", "s", options={"path": "${OTHER}"}))["options"])

    def test_no_option_reaches_outside_either(self):
        kafka = {"connector": "kafka", "brokers": self.host, "topic": "t"}
        url = f"postgresql://{self.host}/db?"
        for options, message in [
            ({**kafka, "properties.plugin.library.paths": "a.so"}, "can't be set"),
            ({**kafka, "properties.sasl.kerberos.kinit.cmd": "true"}, "can't be set"),
            ({**kafka, "properties.ssl.ca.location": "../ca.pem"}, "outside"),
            ({**kafka, "properties.ssl.truststore.location": "../ca.pem"}, "outside"),
            ({**kafka, "properties.sasl.oauthbearer.assertion.file": "../a"}, "outside"),
            ({**kafka, "registry": f"http://{self.host}", "registry_ca": "../ca.pem"}, "outside"),
            ({**kafka, "key.properties.plugin.library.paths": "a.so"}, "has no option"),
            ({"connector": "postgres", "table": "t", "url": url + "passfile=../p"}, "can't set"),
            ({"connector": "postgres", "table": "t", "url": url + "pass%66ile=../p"}, "can't set"),
        ]:
            self.assertIn(message, self.problems(node("source", "t", options=options))["options"])
        os.mkfifo(self.folder / "pipe.csv")
        self.assertIn(
            "no ordinary file", self.problems(node("source", "t", options={"path": "pipe.csv"}))["options"]
        )
