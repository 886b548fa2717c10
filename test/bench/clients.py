"""Clients that add next to nothing to what they time: HTTP on one socket, and libpq without decoding."""

import ctypes
import re
import socket
from ctypes import POINTER, c_char_p, c_int, c_void_p
from typing import Any

COMMAND_OK, TUPLES_OK, COPY_OUT, COPY_IN = 1, 2, 3, 4
BINARY = 1


class Http:
    def __init__(self, port: int) -> None:
        self.port = port
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def __enter__(self) -> "Http":
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def get(self, path: str) -> bytearray:
        return self._exchange(f"GET /api/v1/{path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n\r\n".encode(), 200)

    def post(self, document: bytes) -> bytearray:
        head = (
            f"POST /api/v1/runs HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(document)}\r\n\r\n"
        )
        return self._exchange(head.encode() + document, 201)

    def _exchange(self, request: bytes, status: int) -> bytearray:
        self.socket.sendall(request)
        data = bytearray()
        while (end := data.find(b"\r\n\r\n")) < 0:
            data += self._receive()
        length = re.search(rb"(?i)content-length: (\d+)", data[:end])
        while length and len(data) < end + 4 + int(length[1]):
            data += self._receive()
        if int(data[9:12]) != status:
            raise RuntimeError(data[:1000].decode(errors="replace"))
        return data[end + 4:]

    def _receive(self) -> bytes:
        if not (chunk := self.socket.recv(1 << 16)):
            raise ConnectionError("the server closed the connection")
        return chunk


def load_libpq() -> ctypes.CDLL:
    library = ctypes.CDLL("libpq.so.5")
    signatures: dict[str, list[Any]] = {
        "PQconnectdb": [c_void_p, c_char_p],
        "PQfinish": [None, c_void_p],
        "PQerrorMessage": [c_char_p, c_void_p],
        "PQexec": [c_void_p, c_void_p, c_char_p],
        "PQexecPrepared": [c_void_p, c_void_p, c_char_p, c_int, POINTER(c_char_p), c_void_p, c_void_p, c_int],
        "PQgetResult": [c_void_p, c_void_p],
        "PQresultStatus": [c_int, c_void_p],
        "PQntuples": [c_int, c_void_p],
        "PQgetvalue": [c_char_p, c_void_p, c_int, c_int],
        "PQclear": [None, c_void_p],
        "PQfreemem": [None, c_void_p],
        "PQputCopyData": [c_int, c_void_p, c_char_p, c_int],
        "PQputCopyEnd": [c_int, c_void_p, c_char_p],
        "PQgetCopyData": [c_int, c_void_p, POINTER(c_void_p), c_int],
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


class Database:
    def __init__(self, address: str) -> None:
        self.pq = load_libpq()
        self.connection = self.pq.PQconnectdb(address.encode())
        self.execute("SET jit = off; SET synchronous_commit = on")

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.pq.PQfinish(self.connection)

    def execute(self, sql: str) -> None:
        self._finish(self.pq.PQexec(self.connection, sql.encode()), COMMAND_OK)

    def number(self, sql: str) -> int:
        result = self.pq.PQexec(self.connection, sql.encode())
        value = self.pq.PQgetvalue(result, 0, 0)
        self._finish(result, TUPLES_OK)
        return int(value)

    def count_prepared(self, name: bytes, parameter: bytes) -> int:
        """Runs a prepared statement, receives its rows in binary and says how many there were."""
        values = (c_char_p * 1)(parameter)
        result = self.pq.PQexecPrepared(self.connection, name, 1, values, None, None, BINARY)
        rows = self.pq.PQntuples(result)
        self._finish(result, TUPLES_OK)
        return rows

    def copy_out(self, select: str) -> bytes:
        self._finish(self.pq.PQexec(self.connection, f"COPY ({select}) TO STDOUT BINARY".encode()), COPY_OUT)
        rows, row = [], c_void_p()
        while (size := self.pq.PQgetCopyData(self.connection, ctypes.byref(row), 0)) > 0:
            rows.append(ctypes.string_at(row, size))
            self.pq.PQfreemem(row)
        self._end_copy()
        return b"".join(rows)

    def copy_in(self, table: str, rows: bytes) -> None:
        self._finish(self.pq.PQexec(self.connection, f"COPY {table} FROM STDIN BINARY".encode()), COPY_IN)
        self.pq.PQputCopyData(self.connection, rows, len(rows))
        self.pq.PQputCopyEnd(self.connection, None)
        self._end_copy()

    def _end_copy(self) -> None:
        while result := self.pq.PQgetResult(self.connection):
            self._finish(result, COMMAND_OK)

    def _finish(self, result: int, expected: int) -> None:
        status = self.pq.PQresultStatus(result)
        self.pq.PQclear(result)
        if status != expected:
            raise RuntimeError(self.pq.PQerrorMessage(self.connection).decode())
