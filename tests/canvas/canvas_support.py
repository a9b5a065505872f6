"""Builds flows, and talks to `tenon serve` as its page does."""

import http.client
import json
import subprocess
import time
from urllib.parse import parse_qs, quote, urlsplit

from support import PATIENCE_S, TENON, ProgramTest


def node(kind, name, *inputs, **settings):
    return {
        "id": name,
        "kind": kind,
        "name": name,
        "x": 0,
        "y": 0,
        "inputs": list(inputs),
        "settings": settings,
    }


def flow(*nodes):
    return {"format": "tenon-flow", "version": 1, "nodes": list(nodes)}


def edit(side, path, **change):
    return {"side": side, "path": path.split("."), **change}


def at(minute):
    return f"2026-01-01 00:{minute:02}:00"


class FlowTest(ProgramTest):
    def source(self, name, *rows, **settings):
        """A row's `ts` is given in minutes."""
        timed = [{**row, "ts": at(row["ts"])} if "ts" in row else row for row in rows]
        self.write(f"{name}.jsonl", *map(json.dumps, timed))
        return node("source", name, options={"path": f"{name}.jsonl"}, **settings)

    def run_flow(self, *nodes):
        self.write("a.flow.json", json.dumps(flow(*nodes)))
        return self.rows("run", "a.flow.json")

    def values(self, *nodes):
        return [tuple(row.values()) for row in self.run_flow(*nodes)]


class ServerTest(FlowTest):
    def setUp(self):
        super().setUp()
        self.start()

    def start(self):
        command = [TENON, "serve", "--port", "0", "--workspace", self.folder]
        self.server = self.enterContext(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        )
        self.addCleanup(self.server.kill)
        address = urlsplit(self.server.stdout.readline())
        self.host, self.token = address.netloc, parse_qs(address.query)["token"][0]

    def send(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.host, timeout=PATIENCE_S)
        self.addCleanup(connection.close)
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, quote(path, safe="/?=&%"), data, headers)
        response = connection.getresponse()
        response.data = response.read()
        connection.close()
        return response

    def call(self, method, path, body=None, status=200):
        response = self.send(method, "/api/" + path, body)
        self.assertEqual(response.status, status, response.data)
        return json.loads(response.data)

    def check(self, *nodes):
        """The last node's."""
        return self.call("POST", "check", {"flow": flow(*nodes)})["nodes"][nodes[-1]["id"]]

    def problems(self, *nodes):
        return {problem["setting"]: problem["message"] for problem in self.check(*nodes)["problems"]}

    def begin(self, *nodes, **more):
        return "runs/" + self.call("POST", "runs", {"name": "a", "flow": flow(*nodes), **more})["id"]

    def until(self, run, holds=lambda status: status["state"] != "running"):
        deadline = time.monotonic() + PATIENCE_S
        while not holds(status := self.call("GET", run)):
            self.assertLess(time.monotonic(), deadline, status)
            time.sleep(0.01)
        return status
