"""Tokens, roles, target limits, private reads, and what --no-auth still refuses."""

import hashlib
import re
import subprocess
from urllib.parse import urlencode

import pytest

from support.fleet import nightly
from support.paths import ROOT
from support.postgres import PASSWORD, postgres_program
from support.runs import key
from support.server import Server, server_command, wait_for
from support.sockets import assert_problem, begin_upload, read_reply

MINE, THEIRS = "team_a.gpu", "teamXa.hidden"  # as an SQL pattern, "team_a.*" would match both
ROLES = ("read", "submit", "triage", "admin")
OPEN_TO_ALL = {"/healthz", "/readyz", "/api/v1/whoami", "/api/v1/openapi.json"}


def requests_about(site, target):
    """For every route: the role that it needs, and a valid request that concerns `target`."""
    run, earlier = site.runs[target][-1], site.runs[target][0]
    incident = site.incidents[target]
    suite = urlencode({"target": target, "suite": "test"})
    series = urlencode({"target": target, "problem": key(c=1)})
    override = site.request("POST", "/api/v1/thresholds", {"target": target, "sigmas": 5}, token=site.admin)
    token = site.request("POST", "/api/v1/tokens", {"name": target, "roles": ["read"]}, token=site.admin)
    doomed, logged = (site.request("POST", "/api/v1/runs", nightly(f"{target}.doomed", 0, results=1), token=site.admin)
                      for _ in range(2))
    site.request("DELETE", f"/api/v1/runs/{logged.json['run']}", token=site.admin)
    return {
        "POST runs": ("submit", "runs", nightly(target, 3, results=3)),
        "GET runs": ("read", "runs", None),
        "GET runs/{id}": ("read", f"runs/{run}", None),
        "PATCH runs/{id}": ("triage", f"runs/{run}", {"excluded": False}),
        "GET history": ("read", f"history?{series}", None),
        "GET compare": ("read", f"compare?base={earlier}&head={run}", None),
        "GET builds": ("read", f"builds?target={target}", None),
        "GET problems": ("read", f"problems?problem={key(c=1)}", None),
        "GET search": ("read", "search?q=conv", None),
        "GET targets": ("read", "targets", None),
        "PATCH targets": ("admin", f"targets?target={target}", {"tracked_branches": ["develop"]}),
        "GET overview": ("read", "overview", None),
        "GET night": ("read", "night", None),
        "GET heatmap": ("read", f"heatmap?{suite}", None),
        "PATCH suites": ("triage", f"suites?{suite}", {"retired": False}),
        "GET findings": ("read", "findings", None),
        "GET incidents": ("read", "incidents", None),
        "GET incidents/{id}": ("read", f"incidents/{incident}", None),
        "PATCH incidents/{id}": ("triage", f"incidents/{incident}", {"note": "seen"}),
        "GET thresholds": ("read", "thresholds", None),
        "POST thresholds": ("admin", "thresholds", {"target": target, "sigmas": 5}),
        "DELETE thresholds/{id}": ("admin", f"thresholds/{override.json['id']}", None),
        "DELETE runs/{id}": ("admin", f"runs/{doomed.json['run']}", None),
        "DELETE targets": ("admin", f"targets?target={target}.doomed", None),
        "GET deletions": ("admin", "deletions", None),
        "GET tokens": ("admin", "tokens", None),
        "POST tokens": ("admin", "tokens", {"name": "new", "roles": ["read"]}),
        "DELETE tokens/{id}": ("admin", f"tokens/{token.json['id']}", None),
    }


def ask(site, route, request, token=None, headers=None):
    _, path, body = request
    return site.request(route.split()[0], f"/api/v1/{path}", body, headers, token)


@pytest.fixture(scope="module")
def private(postgres):
    """A server with private reads, on which two teams have the same regression."""
    with Server("--private-reads", "--log-level=debug", auth=True, database=postgres.new_database()) as site:
        site.admin = site.token = site.create_token("admin")
        site.runs, site.incidents = {}, {}
        for target in (MINE, THEIRS):
            site.runs[target] = [site.submit(nightly(target, night, results=3))["run"] for night in range(3)]
            site.incidents[target] = site.get("incidents", target=target)["incidents"][0]["id"]
        site.token = None
        yield site


def another_on(site, *flags, **options):
    other = Server(*flags, database=site.database_url, **options)
    other.admin, other.runs, other.incidents = site.admin, site.runs, site.incidents
    return other


@pytest.fixture(scope="module")
def public(private):
    with another_on(private, auth=True) as site:
        yield site


@pytest.fixture(scope="module")
def tokenless(private):
    with another_on(private) as site:
        yield site


def test_these_tests_know_every_route(private):
    sources = "".join(path.read_text() for path in (ROOT / "server/api").rglob("*_routes.cpp"))
    added = re.findall(r'\.add\(\s*Method::(\w+),\s*"([^"]+)"', sources)
    routes = {
        f"{method.upper().replace('DEL', 'DELETE')} {path.removeprefix('/api/v1/')}"
        for method, path in added
        if path not in OPEN_TO_ALL
    }
    assert routes == {*requests_about(private, MINE), "GET /metrics"}


@pytest.mark.parametrize("role", ROLES)
def test_a_role_opens_its_routes_and_no_others(private, role):
    token = private.create_token(role)
    for route, request in requests_about(private, MINE).items():
        reply = ask(private, route, request, token)
        if request[0] in ("read", role) or role == "admin":
            assert reply.status in (200, 201, 204), (route, reply.text)
        else:
            assert_problem(reply, 403, f"the token lacks the role {request[0]}")


def test_without_a_token_writes_are_refused_and_reads_too_if_they_are_private(private, public):
    for route, request in requests_about(private, MINE).items():
        reply = ask(private, route, request)
        assert_problem(reply, 401, f"needs a bearer token with the role {request[0]}")
        assert reply.headers["WWW-Authenticate"] == "Bearer"
        assert ask(public, route, request).status == (200 if request[0] == "read" else 401), route
    assert (private.status_of("/metrics"), public.status_of("/metrics")) == (401, 200)
    assert {private.status_of(path) for path in [*OPEN_TO_ALL, "/"]} == {200}


def test_a_limited_token_works_on_its_targets_and_learns_nothing_of_others(private):
    token = private.create_token("admin", "team_a.*", "unused")
    mine, theirs = requests_about(private, MINE), requests_about(private, THEIRS)
    secrets = [THEIRS, *private.runs[THEIRS]]
    for route, request in mine.items():
        reply = ask(private, route, request, token)
        if "tokens" in route:
            assert_problem(reply, 403, "not limited to targets")
            continue
        assert reply.status in (200, 201, 204), (route, reply.text)
        assert not any(secret in reply.text for secret in secrets), route
        if route == "GET problems":  # a key belongs to no target
            continue
        if request == theirs[route]:
            assert MINE in reply.text, route
            assert THEIRS in ask(private, route, request, private.admin).text, route
        else:
            assert_problem(ask(private, route, theirs[route], token), 403, "target: ")
    assert private.request("GET", "/metrics", token=token).status == 403


def test_no_filter_or_pattern_leads_a_limited_token_to_other_targets(private):
    token = private.create_token("admin", "team_a.*")
    mine, theirs = private.runs[MINE][-1], private.runs[THEIRS][-1]
    branch = private.request("POST", "/api/v1/runs", nightly(THEIRS, 0, slow=True) | {"branch": "pr"},
                             token=private.admin)
    for path in [
        f"compare?base={theirs}&head={mine}",
        f"compare?base={mine}&head={theirs}",
        f"compare?target={THEIRS}",
        f"compare?base_target={THEIRS}&head_target={MINE}",
        f"history?target={THEIRS}&problem={key(c=1)}&format=csv",
        f"findings?run={theirs}",
        f"findings?run={branch.json['run']}",
        f"findings?incident={private.incidents[THEIRS]}",
        *(f"{route}?target={THEIRS}" for route in ("runs", "findings", "incidents", "overview", "search")),
    ]:
        assert private.request("GET", f"/api/v1/{path}", token=private.admin).status == 200, path
        reply = private.request("GET", f"/api/v1/{path}", token=token)
        assert reply.status == 403 or not any(reply.json.values()), (path, reply.text)
    for pattern in ("*", "team?a.*", "team_a.*"):
        assert private.request("POST", "/api/v1/thresholds", {"target": pattern, "sigmas": 9},
                               token=token).status == 403


def test_with_public_reads_a_limit_applies_to_writes_only(public):
    token = public.create_token("submit", MINE)
    assert public.request("GET", f"/api/v1/runs/{public.runs[THEIRS][0]}", token=token).status == 200
    assert public.request("POST", "/api/v1/runs", nightly(THEIRS, 9), token=token).status == 403


def test_a_revoked_token_stops_at_once_on_every_server(private, public):
    token = private.create_token("submit,triage", "a*", name="short lived")
    assert public.request("GET", "/api/v1/whoami", token=token).json == {
        "name": "short lived",
        "roles": ["read", "submit", "triage"],
        "targets": ["a*"],
        "auth": True,
        "private_reads": False,
    }
    row = r"^(\d+) +short lived +submit,triage +\S+ +{} +a\*$"
    number = re.search(row.format("active"), private.command("token", "list").stdout, re.M)[1]
    private.command("token", "revoke", number)
    for site in (private, public):
        assert_problem(site.request("GET", "/api/v1/runs", token=token), 401, "unknown or revoked")
    assert re.search(row.format("revoked"), private.command("token", "list").stdout, re.M)
    assert "there is no token 99999" in private.command("token", "revoke", 99999, expect=2).stderr

    made = private.request("POST", "/api/v1/tokens", {"name": "api", "roles": ["read"]}, token=private.admin)
    assert private.request("GET", "/api/v1/runs", token=made.json["token"]).status == 200
    assert private.request("DELETE", f"/api/v1/tokens/{made.json['id']}", token=private.admin).status == 204
    assert private.request("GET", "/api/v1/runs", token=made.json["token"]).status == 401


@pytest.mark.parametrize(
    "body, cause",
    [
        ({"name": "a", "roles": ["root"]}, "roles: 'root' is not one of read, submit, triage, admin"),
        ({"name": "a", "roles": []}, "roles: give at least one"),
        ({"name": "a", "roles": ["read"], "target": ["x"]}, "'target' is not a field"),
        ({"name": "a", "roles": ["read"], "targets": [""]}, "targets: must be one line"),
        ({"name": "a\nb", "roles": ["read"]}, "name: must be one line"),
        ({"name": "anonymous", "roles": ["read"]}, "stands for requests without a token"),
        ([], "body: expected a JSON object"),
    ],
)
def test_a_mistaken_token_is_not_made(private, body, cause):
    assert_problem(private.request("POST", "/api/v1/tokens", body, token=private.admin), 400, cause)


def test_only_a_digest_is_stored_and_the_digest_is_no_token(private):
    command = [postgres_program("pg_dump"), private.database_url]
    dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    digest = hashlib.sha256(private.admin.encode()).hexdigest()
    assert digest in dump and private.admin[4:] not in dump
    assert digest not in private.request("GET", "/api/v1/tokens", token=private.admin).text
    for wrong in (f"Bearer {digest}", f"Bearer {private.admin[:-1]}", f"Basic {private.admin}", "Bearer"):
        assert private.request("GET", "/api/v1/runs", headers={"Authorization": wrong}).status == 401
    assert private.request("GET", "/api/v1/runs", headers={"Authorization": f"bearer {private.admin}"}).status == 200


@pytest.mark.parametrize("expect", [[], ["Expect: 100-continue"]])
def test_the_token_is_checked_before_any_of_the_body_is_asked_for(private, expect):
    reader = private.create_token("read")
    for headers, status in [([], 401), (["Authorization: Bearer x"], 401), ([f"Authorization: Bearer {reader}"], 403)]:
        with begin_upload(private, 100_000_000, *headers, *expect) as connection:
            assert connection.recv(12) == f"HTTP/1.1 {status}".encode()


def test_a_refused_client_that_keeps_sending_still_reads_why(private):
    with begin_upload(private, 20_000_000) as connection:
        connection.sendall(b" " * 20_000_000)
        assert_problem(read_reply(connection), 401, "needs a bearer token")


def test_no_token_or_password_reaches_the_log(private):
    made = private.request("POST", "/api/v1/tokens", {"name": "leaky", "roles": ["admin"]}, token=private.admin)
    token = made.json["token"]
    private.request("GET", f"/api/v1/runs?token={token}", token=token)
    private.request("GET", f"/api/v1/runs/{token}", token=token)
    private.request("GET", "/api/v1/runs", token=token + "0")
    private.request("GET", "/api/v1/runs", headers={"Authorization": token})
    assert private.request("POST", "/api/v1/runs", nightly(token, 0, results=1), token=token).status == 201
    wait_for(lambda: [event for event in private.events("run stored") if event["target"] == "cwt_hidden"])
    log = private.log.read_text()
    assert '"caller":"leaky"' in log
    assert token[4:16] not in log and private.admin[4:16] not in log and PASSWORD not in log


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example", "Content-Type": "text/plain"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_without_tokens_another_page_cannot_write(tokenless, headers):
    for route, request in requests_about(tokenless, MINE).items():
        reply = ask(tokenless, route, request, headers=headers)
        assert reply.status == (200 if route.startswith("GET") else 403), route
        assert "Access-Control-Allow-Origin" not in reply.headers
    assert tokenless.request("OPTIONS", "/api/v1/runs", headers=headers).status == 405


def test_without_tokens_the_dashboard_writes_and_a_rebound_name_gets_nothing(tokenless):
    for host in (f"127.0.0.1:{tokenless.port}", "localhost:9000", "[::1]:9000"):
        own = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        assert tokenless.request("POST", "/api/v1/runs", nightly("own", 0, results=1), own).status == 201
    for host in ("rebound.example", "localhost.example", "127.0.0.1.example"):
        for route, request in requests_about(tokenless, MINE).items():
            reply = ask(tokenless, route, request, headers={"Host": host, "Origin": f"http://{host}"})
            assert_problem(reply, 403, "Host: ")


def test_no_auth_is_refused_beyond_loopback(tmp_path):
    done = server_command("--data-dir", tmp_path / "data", "--no-auth", "--listen", "0.0.0.0:0", expect=2)
    assert "--no-auth works only on a loopback address" in done.stderr
    assert not (tmp_path / "data").exists()
