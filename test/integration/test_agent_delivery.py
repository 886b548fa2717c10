"""No run is lost between the agent and the server."""

import json
import resource

import pytest

from support.agent import agent, saved
from support.relay import Relay
from support.runs import key, result, run


@pytest.fixture
def relay(server):
    with Relay(server) as running:
        yield running


@pytest.fixture
def night(target, tmp_path):
    return lambda number, ms=1.0: saved(tmp_path, run(target, number, [result(key(), ms)]))


def stored(server, target):
    return sorted(each["build"]["label"] for each in server.get("runs", target=target)["runs"])


def spooled(spool):
    return sorted(path for path in spool.rglob("*") if path.is_file())


def test_submitting_twice_stores_once(server, target, night, spool):
    path = night(0)
    answers = [agent("submit", path, "--server", server.url).stdout for _ in range(2)]
    assert answers[0] == answers[1] and "Verdict: pass" in answers[0]
    assert (stored(server, target), spooled(spool)) == (["night-0"], [])


@pytest.mark.parametrize("fault", [503, 429, "drop_request"])
def test_a_passing_fault_is_retried(server, target, relay, night, spool, fault):
    relay.faults = [fault]
    assert "trying again" in agent("submit", night(0), "--server", relay.url).stderr
    assert (stored(server, target), spooled(spool)) == (["night-0"], [])


def test_a_connection_cut_after_the_commit_keeps_the_verdict(server, target, relay, night):
    agent("submit", night(0), "--server", relay.url)
    relay.faults = ["drop_answer"]
    assert "Verdict: fail" in agent("submit", night(1, ms=8), "--server", relay.url, expect=1).stdout
    assert relay.statuses == [201, 201, 200]
    assert stored(server, target) == ["night-0", "night-1"]


@pytest.mark.parametrize("fault", [503, "drop_request", 401, 413, 200])
def test_an_undelivered_run_waits_and_goes_with_the_next(server, target, relay, night, spool, fault):
    first = night(0)
    relay.faults = [fault]
    done = agent("submit", first, "--server", relay.url, "--retries", 0, expect=3)
    (waiting,) = spooled(spool)
    assert str(waiting) in done.stderr
    assert waiting.read_bytes() == first.read_bytes()

    assert "earlier run" in agent("submit", night(1), "--server", relay.url).stderr
    assert (stored(server, target), spooled(spool)) == (["night-0", "night-1"], [])


def test_a_regression_in_a_spooled_night_fails_the_gate_that_delivers_it(relay, night):
    agent("submit", night(0), "--server", relay.url)
    relay.faults = [503]
    agent("submit", night(1, ms=8), "--server", relay.url, "--retries", 0, expect=3)
    assert "Verdict: fail" in agent("submit", night(2, ms=8), "--server", relay.url, expect=1).stdout


@pytest.mark.parametrize("spooled_as, sent_as", [("", "-2"), ("-2", ""), ("", "")])
def test_a_spooled_regression_fails_the_gate_across_a_rename(server, target, relay, tmp_path, spooled_as, sent_as):
    def night(number, suffix, ms):
        return saved(tmp_path, run(target + suffix, number, [result(key(), ms)]))

    agent("submit", night(0, "", 1), "--server", relay.url)
    relay.faults = [503]
    agent("submit", night(1, spooled_as, 8), "--server", relay.url, "--retries", 0, expect=3)
    assert server.request("PATCH", f"/api/v1/targets?target={target}", {"name": target + "-2"}).status == 200
    agent("submit", night(2, sent_as, 8), "--server", relay.url, expect=1)


def test_another_targets_spooled_regression_is_told_in_the_report(target, relay, night, tmp_path):
    agent("submit", night(0), "--server", relay.url)
    relay.faults = [503]
    agent("submit", night(1, ms=8), "--server", relay.url, "--retries", 0, expect=3)
    other = saved(tmp_path, run(target + "-other", 1, [result(key(), 1)]))
    report = agent("submit", other, "--server", relay.url, "--markdown", "-").stdout
    assert report.startswith("WARNING: a spooled run of") and f"on {target}, " in report


def test_submit_without_files_sends_that_servers_spool_only(server, target, relay, night, spool):
    relay.faults = [503]
    agent("submit", night(0), "--server", relay.url, "--retries", 0, expect=3)
    elsewhere = agent("submit", "--server", server.url)
    assert "Delivered 0 spooled runs" in elsewhere.stdout and str(spooled(spool)[0].parent) in elsewhere.stderr
    here = agent("submit", "--server", relay.url)
    assert "Delivered 1 spooled run" in here.stdout and "another address" not in here.stderr
    assert stored(server, target) == ["night-0"]


def test_a_refused_run_is_kept_and_blocks_nothing(server, target, tmp_path, night, spool):
    first = json.loads(night(0).read_text())
    server.submit(first)
    clash = saved(tmp_path, first | {"suite": "other"})
    assert "409" in agent("submit", clash, "--server", server.url, expect=3).stderr
    assert agent("submit", night(1), "--server", server.url).stderr == ""
    assert [path.suffix for path in spooled(spool)] == [".refused"]


def test_one_invalid_file_stops_all_before_any_is_sent(server, target, tmp_path, night):
    invalid = saved(tmp_path, run(target, 1, [result(key(), -1)]))
    done = agent("submit", night(0), invalid, "--server", server.url, expect=2)
    assert f"{invalid}: results[0].time_ms[0]" in done.stderr
    assert stored(server, target) == []


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def test_with_a_full_disk_the_run_is_sent_directly(server, target, night, spool):
    done = agent("submit", night(0), "--server", server.url, preexec_fn=fill_the_disk)
    assert "could not be spooled" in done.stderr
    assert (stored(server, target), spooled(spool)) == (["night-0"], [])


def test_with_a_full_disk_and_no_server_the_run_is_printed(relay, night):
    path = night(0)
    relay.faults = [503]
    done = agent("submit", path, "--server", relay.url, "--retries", 0, preexec_fn=fill_the_disk, expect=3)
    assert path.read_text() in done.stdout


def test_a_large_run_arrives_whole(server, target, tmp_path):
    document = run(target, 0, [result(key(n=n), n) for n in range(1, 7001)])
    path = saved(tmp_path, document)
    assert path.stat().st_size > 2**20  # so it travels compressed
    agent("submit", path, "--server", server.url)
    (point,) = server.get("history", target=target, problem=key(n=7000))["points"]
    assert point["time_ms"] == pytest.approx(7000)
