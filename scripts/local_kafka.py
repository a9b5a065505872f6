"""One Apache Kafka broker on loopback, and its Java clients, from the jars that fetch-kafka gets."""

import contextlib
import ctypes
import json
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CLASS_PATH = f"{ROOT}/build/kafka/jars/*:{ROOT}/build/kafka/classes"
# These start in a third of the time, and are slower from then on.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"]
PATIENCE_S = 120
USER, PASSWORD = "tenon", "local-secret-7"


def fetch() -> None:
    subprocess.run([ROOT / "scripts/fetch-kafka"], check=True)


def java(main: str, *arguments: str, flags: list[str] = QUICK_START, log: str = "off") -> list[str]:
    level = f"-Dorg.slf4j.simpleLogger.defaultLogLevel={log}"
    return ["java", *flags, level, "-cp", CLASS_PATH, main, *arguments]


def die_with_parent() -> None:
    """For a child process: it is not left behind, however this one ends."""
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


class Broker:
    """With `secure`, it also has listeners for TLS and SASL, whose certificate is `folder/ca.pem`."""

    def __init__(self, folder: Path, secure: bool = False, flags: list[str] = QUICK_START) -> None:
        self.folder = folder
        self.flags = flags
        names = ["CONTROLLER", "PLAINTEXT", *(["SSL", "SASL_PLAINTEXT", "SASL_SSL"] if secure else [])]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.settings = folder / "server.properties"
        settings = self.plain_settings() | (self.secure_settings() if secure else {})
        self.settings.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        storage = ["format", "--cluster-id", "TenonLocalKafkaCluster", "--config", str(self.settings)]
        storage += ["--add-scram", f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"]
        subprocess.run(java("kafka.tools.StorageTool", *storage), check=True, stdout=subprocess.DEVNULL)
        self.start()

    def address(self, listener: str = "PLAINTEXT") -> str:
        return f"127.0.0.1:{self.ports[listener]}"

    def plain_settings(self) -> dict[str, object]:
        listeners = [f"{name}://{self.address(name)}" for name in self.ports]
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{self.address('CONTROLLER')}",
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(listeners),
            "advertised.listeners": ",".join(listeners[1:]),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self.ports
            ),
            "log.dirs": self.folder / "data",
            "log.retention.ms": -1,
            "log.cleaner.enable": "false",
            "log.index.size.max.bytes": 1 << 20,
            "num.network.threads": 1,
            "num.io.threads": 2,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            # After a crash, the broker waits for its own last session to end.
            "broker.heartbeat.interval.ms": 250,
            "broker.session.timeout.ms": 4000,
        }

    def secure_settings(self) -> dict[str, object]:
        key, certificate, both = (self.folder / name for name in ("key.pem", "ca.pem", "store.pem"))
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=127.0.0.1"
        names = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
        files = ["-keyout", str(key), "-out", str(certificate)]
        subprocess.run(["openssl", *request.split(), *names, *files], check=True, capture_output=True)
        both.write_text(key.read_text() + certificate.read_text())
        settings: dict[str, object] = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": both,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": certificate,
            "ssl.client.auth": "requested",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        }
        modules = "org.apache.kafka.common.security"
        for listener in ("listener.name.sasl_plaintext", "listener.name.sasl_ssl"):
            settings[f"{listener}.plain.sasl.jaas.config"] = (
                f'{modules}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
            )
            settings[f"{listener}.scram-sha-512.sasl.jaas.config"] = (
                f"{modules}.scram.ScramLoginModule required;"
            )
        return settings

    def start(self) -> None:
        log = self.folder / "broker.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                java("kafka.Kafka", str(self.settings), flags=self.flags, log="info"),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=die_with_parent,
            )
        deadline = time.monotonic() + PATIENCE_S
        while "Kafka Server started" not in log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Kafka did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.1)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Clients:
    """Calls the methods of tests/kafka/java/Clients.java, in a JVM that stays up between calls."""

    def __init__(self, broker: Broker) -> None:
        self.process = subprocess.Popen(
            java("Clients", broker.address()),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=die_with_parent,
        )

    def call(self, method: str, **arguments: object) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"method": method, **arguments}), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
