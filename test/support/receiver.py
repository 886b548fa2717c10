"""A webhook receiver on a loopback port."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.server import free_port


@dataclass
class Attempt:
    time: float
    path: str
    content_type: str
    message: dict
    status: int


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, headers = receiver.script.pop(0) if receiver.script else (200, {})
        receiver.attempts.append(
            Attempt(time.monotonic(), self.path, self.headers["Content-Type"], message, status)
        )
        receiver.may_answer.wait()
        self.send_response(status)
        for name, value in {"Content-Length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver:
    """Answers with the (status, headers) of `script` in turn, and then with 200."""

    SECRET_PATH = "/hooks/T0-very-secret"

    def __init__(self, *script, tls=None):
        self.script = list(script)
        self.tls = tls
        self.port = free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}{self.SECRET_PATH}"
        self.attempts = []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def __enter__(self):
        self.http = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.http.receiver = self
        if self.tls:
            self.http.socket = self.tls.wrap_socket(self.http.socket, server_side=True)
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.may_answer.set()
        self.http.shutdown()
        self.http.server_close()

    @property
    def messages(self):
        """Those that it accepted."""
        return [attempt.message for attempt in self.attempts if attempt.status == 200]

    @property
    def events(self):
        return [(message["event"], message["incident"]) for message in self.messages]
