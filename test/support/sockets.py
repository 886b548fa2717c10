"""HTTP by hand, for requests that a client library will not send."""

import http.client
import socket

from support.server import Reply


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=120)


def head(method, path, *headers):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: 127.0.0.1", *headers, "", ""]).encode()


def begin_upload(server, length, *headers):
    """A connection on which the head of a POST of a run has been sent."""
    connection = connect(server)
    connection.sendall(head("POST", "/api/v1/runs", f"Content-Length: {length}", *headers))
    return connection


def begin_accepted_upload(server, length):
    """The same, once the server has asked for the body."""
    connection = begin_upload(server, length, "Expect: 100-continue")
    expected = b"HTTP/1.1 100 Continue\r\n\r\n"
    assert connection.makefile("rb").read(len(expected)) == expected
    return connection


def read_reply(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return Reply(reply.status, reply.headers, reply.read())


def exchange(server, data):
    with connect(server) as connection:
        connection.sendall(data)
        return read_reply(connection)


def assert_problem(reply, status, words):
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/problem+json"), reply.text
    assert words in reply.json["detail"]
