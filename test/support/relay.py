"""An HTTP relay in front of a test's server, which spoils the requests that it is told to."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Relay:
    """Each POST takes the next of `faults`: a status to answer with, "drop_request" or "drop_answer"."""

    def __init__(self, server):
        self.faults = []
        self.statuses = []  # the server's answers to the POSTs that reached it
        relay = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                reply = server.request("GET", self.path)
                self.answer(reply.status, reply.body)

            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                fault = relay.faults.pop(0) if relay.faults else None
                if isinstance(fault, int):
                    self.answer(fault, b"<html>from the proxy</html>")
                elif fault != "drop_request":
                    reply = server.request("POST", self.path, body)
                    relay.statuses.append(reply.status)
                    if fault != "drop_answer":
                        self.answer(reply.status, reply.body)

            def answer(self, status, body):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.listener.server_port}"

    def __enter__(self):
        threading.Thread(target=self.listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown()
        self.listener.server_close()
