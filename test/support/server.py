"""A real convwatch-server with a private PostgreSQL, and a small HTTP client for it."""

import http.client
import json
import os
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
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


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
    def __init__(self, *flags, auth=False, database=None):
        self.folder = Path(tempfile.mkdtemp(prefix="convwatch-"))
        self.folder.chmod(0o755)
        self.data_dir = self.folder / "data"
        self.log = self.folder / "server.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.storage = ["--database", database] if database else ["--data-dir", str(self.data_dir)]
        self.flags = [*flags, *([] if auth else ["--no-auth"])]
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

    def start(self):
        command = [BIN / "convwatch-server", *self.storage, "--listen", f"127.0.0.1:{self.port}", *self.flags]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.request("GET", "/readyz").status == 200:
                    return
            except OSError:
                pass
            time.sleep(0.05)
        self.process.terminate()
        raise RuntimeError(f"the server did not start:\n{self.log.read_text()}")

    def stop(self):
        self.process.terminate()
        assert self.process.wait(timeout=120) == os.EX_OK, self.log.read_text()[-4000:]

    def request(self, method, path, body=None, headers=None):
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if body is not None:
            sent["Content-Type"] = "application/json"
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        try:
            connection.request(method, path, body, sent | (headers or {}))
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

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
