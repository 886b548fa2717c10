"""A real convwatch-server, by default with a private PostgreSQL, and a small HTTP client for it."""

import http.client
import json
import os
import random
import re
import shutil
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from support.paths import BIN


def free_port():
    """Below the ports that Linux gives to clients, one of which could take it while its server is down."""
    while True:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", random.SystemRandom().randrange(10_000, 32_000)))
            except OSError:
                continue
            return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.03)
    return value


def clean_environment(**added):
    """Without what would lead a server under test to the developer's own database, webhooks or proxy."""
    theirs = re.compile(r"PG.*|CONVWATCH_(DATABASE|.*WEBHOOK)|.*_proxy", re.IGNORECASE)
    return {name: value for name, value in os.environ.items() if not theirs.fullmatch(name)} | added


def server_command(*arguments, expect=0, env=None, **options):
    """Runs convwatch-server to its end, whose exit code must be `expect`."""
    done = subprocess.run(
        [BIN / "convwatch-server", *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        env=clean_environment(**env or {}),
        **options,
    )
    assert done.returncode == expect, f"exit code {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()


class Server:
    """`tls` is the client's ssl.SSLContext, for flags that turn TLS on. `options` go to Popen."""

    def __init__(self, *flags, auth=False, database=None, data_dir=None, env=None, tls=None, **options):
        # A message otherwise waits ten seconds for the rest of its night.
        flags = flags if "--message-wait" in flags else (*flags, "--message-wait", 0)
        self.folder = Path(tempfile.mkdtemp(prefix="convwatch-"))
        self.folder.chmod(0o755)
        self.data_dir = data_dir or self.folder / "data"
        self.log = self.folder / "server.log"
        self.port = free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.program = BIN / "convwatch-server"
        self.storage = ["--database", database] if database else ["--data-dir", str(self.data_dir)]
        self.flags = [*map(str, flags), *([] if auth else ["--no-auth"])]
        self.options = {"env": clean_environment(**env or {}), **options}
        self.tls = tls
        self.token = None
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def database_url(self):
        if self.storage[0] == "--database":
            return self.storage[1]
        return f"host={self.data_dir}/postgres port=5432 user=convwatch dbname=postgres"

    def launch(self):
        """Starts the process without waiting for it."""
        command = [self.program, *self.storage, "--listen", f"127.0.0.1:{self.port}", *self.flags]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, stdin=subprocess.DEVNULL, **self.options
            )

    def start(self):
        self.launch()
        self.wait_until_ready()

    def wait_until_ready(self):
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            if self.status_of("/readyz") == 200:
                return
            time.sleep(0.05)
        self.process.terminate()
        raise RuntimeError(f"the server did not start:\n{self.log.read_text()}")

    def stop(self):
        if self.process:
            self.process.terminate()
            assert self.process.wait(timeout=120) == os.EX_OK, self.log.read_text()[-4000:]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def command(self, *arguments, **options):
        """Runs a subcommand on this server's storage."""
        return server_command(*self.storage, *arguments, **options)

    def create_token(self, role, *targets, name="tester"):
        limits = [f"--target={target}" for target in targets]
        return self.command("token", "create", name, "--role", role, *limits).stdout.strip()

    def events(self, message=None):
        """The log's whole lines so far, or those with this message."""
        events = [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
        return [event for event in events if message in (None, event["message"])]

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=300, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def request(self, method, path, body=None, headers=None, token=None):
        token = token or self.token
        sent = {"Authorization": f"Bearer {token}"} if token else {}
        if body is not None:
            sent["Content-Type"] = "application/json"
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
        connection = self.connect()
        try:
            connection.request(method, path, body, sent | (headers or {}))
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def status_of(self, path):
        """None while nothing answers."""
        try:
            return self.request("GET", path).status
        except OSError:
            return None

    def get(self, route, **query):
        """The JSON of GET /api/v1/ROUTE, which must succeed."""
        reply = self.request("GET", f"/api/v1/{route}?{urlencode(query)}".rstrip("?"))
        assert reply.status == 200, reply.text
        return reply.json

    def submit(self, run):
        """The answer to a new run, which must be accepted."""
        reply = self.request("POST", "/api/v1/runs", run)
        assert reply.status == 201, reply.text
        return reply.json

    def metrics(self):
        """The samples of /metrics, by their names with labels."""
        lines = self.request("GET", "/metrics").text.splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}
