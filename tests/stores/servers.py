"""PostgreSQL and Redis, each on a free port of the loopback address and in a temporary folder."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

PATIENCE_S = 60
PASSWORD = "s3cr@t/w0rd"


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def installed(name: str) -> str:
    """Debian keeps PostgreSQL's programs off the PATH."""
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), *os.get_exec_path()]
    path = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if path is None:
        raise AssertionError(f"{name} is not installed: see scripts/packages.txt")
    return path


class Server:
    def __init__(self) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="tenon-server-"))
        self.process: subprocess.Popen[bytes] | None = None
        self.account: dict[str, Any] = {}

    def set_up(self) -> None:
        pass

    def command(self) -> list[str]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    def __enter__(self) -> Self:
        try:
            self.set_up()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        if self.process is not None:
            return
        log = self.folder / "log"
        with log.open("ab") as output:
            process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=output, stderr=output, **self.account
            )
        self.process = process
        wait_until(lambda: process.poll() is not None or self.is_ready(), "the server to start")
        if process.poll() is not None:
            raise AssertionError(f"the server did not start:\n{log.read_text()}")

    def stop(self) -> None:
        """Both servers then end their connections at once, and keep their data."""
        if self.process is not None:
            self.process.send_signal(signal.SIGINT)
            self.process.wait(PATIENCE_S)
            self.process = None


class Postgres(Server):
    @property
    def url(self) -> str:
        return f"postgresql://tenon:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/postgres"

    def set_up(self) -> None:
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            user = pwd.getpwnam("nobody")
            self.account = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        choices = (
            "--username=tenon --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-sync"
        )
        command = [installed("initdb"), *choices.split(), "data"]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self.account)

    def command(self) -> list[str]:
        # The odd zone and date style are there to be overridden by each session.
        settings = "listen_addresses=127.0.0.1 unix_socket_directories= fsync=off"
        settings += " timezone=Asia/Kathmandu datestyle=German"
        return [
            installed("postgres"),
            "-D",
            "data",
            "-p",
            str(self.port),
            *(f"--{s}" for s in settings.split()),
        ]

    def is_ready(self) -> bool:
        return (
            subprocess.run([installed("pg_isready"), "--quiet", "--dbname", self.url], check=False).returncode
            == 0
        )

    def client(self) -> list[str]:
        return [installed("psql"), "-X", "-q", "-At", "-P", "null=NULL", "-v", "ON_ERROR_STOP=1", self.url]

    def sql(self, text: str) -> list[str]:
        """Each row, with a bar between its values."""
        done = subprocess.run(
            self.client(), input=text, capture_output=True, text=True, check=False, timeout=PATIENCE_S
        )
        if done.returncode != 0:
            raise AssertionError(done.stderr)
        return done.stdout.splitlines()


class Redis(Server):
    @property
    def url(self) -> str:
        return f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}"

    def command(self) -> list[str]:
        settings = f"--bind 127.0.0.1 --port {self.port} --requirepass {PASSWORD} --save 3600 1"
        return [installed("redis-server"), *settings.split()]

    def is_ready(self) -> bool:
        return self.call("PING") == "PONG"

    def call(self, *words: str) -> str:
        command = [installed("redis-cli"), "-h", "127.0.0.1", "-p", str(self.port), *words]
        environment = {"REDISCLI_AUTH": PASSWORD}
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, check=False
        ).stdout.strip()
