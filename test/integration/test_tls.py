"""HTTPS on the server."""

import ssl

import pytest

from support.certificates import self_signed
from support.fleet import nightly
from support.server import Server, server_command
from support.sockets import assert_problem, connect, exchange, head


@pytest.fixture(scope="module")
def secure(postgres, tmp_path_factory):
    certificate, key = self_signed(tmp_path_factory.mktemp("tls"))
    flags = ["--tls-cert", certificate, "--tls-key", key, "--client-timeout", 3]
    trust = ssl.create_default_context(cafile=certificate)
    with Server(*flags, auth=True, tls=trust, database=postgres.new_database()) as server:
        server.certificate = certificate
        server.token = server.create_token("submit")
        yield server


def test_a_large_run_goes_in_and_comes_out_over_https(secure):
    answer = secure.submit(nightly("t", 0, results=3000))
    assert answer["url"] == f"https://127.0.0.1:{secure.port}/runs/{answer['run']}"
    assert len(secure.get(f"runs/{answer['run']}")["results"]) == 3000


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize("version", ["TLSv1_1", "TLSv1_2", "TLSv1_3"])
def test_tls_from_1_2_on_is_spoken(secure, version):
    client = ssl.create_default_context(cafile=secure.certificate)
    client.set_ciphers("ALL:@SECLEVEL=0")
    client.minimum_version = client.maximum_version = ssl.TLSVersion[version]
    with connect(secure) as connection:
        if version == "TLSv1_1":
            with pytest.raises(ssl.SSLError, match="ALERT_PROTOCOL_VERSION"):
                client.wrap_socket(connection, server_hostname="127.0.0.1")
            return
        with client.wrap_socket(connection, server_hostname="127.0.0.1", suppress_ragged_eofs=False) as tls:
            tls.sendall(head("GET", "/healthz") + head("GET", "/healthz", "Connection: close"))
            assert tls.makefile("rb").read().count(b"HTTP/1.1 200 OK") == 2


def test_plain_http_is_told_to_use_https_and_served_nothing(secure):
    assert_problem(exchange(secure, head("GET", "/api/v1/runs")), 400, "use https://")


def test_a_handshake_that_stalls_is_dropped_and_holds_nobody_up(secure):
    with connect(secure) as silent, connect(secure) as stalled:
        stalled.sendall(b"\x16\x03\x01")
        assert secure.status_of("/readyz") == 200
        for connection in (silent, stalled):
            assert len(connection.makefile("rb").read()) < 10  # an alert at most


def test_unusable_files_are_named(tmp_path):
    (certificate, key), (_, other_key) = self_signed(tmp_path), self_signed(tmp_path, "other")
    for flags, cause in [
        (["--tls-cert", certificate], "--tls-cert requires --tls-key"),
        (["--tls-cert", key, "--tls-key", key], f"--tls-cert: cannot read a PEM certificate from {key}"),
        (["--tls-cert", certificate, "--tls-key", other_key], str(other_key)),
        (["--tls-cert", certificate, "--tls-key", tmp_path / "absent"], "does not exist"),
    ]:
        done = server_command("--data-dir", tmp_path / "data", "--listen", "127.0.0.1:0", *flags, expect=2)
        assert cause in done.stderr
