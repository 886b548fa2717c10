"""A folder of old results becomes a history."""

import json
import os

from support.agent import agent
from support.paths import ROOT

SAMPLES = ROOT / "test" / "fuzz" / "seeds"


def write_night(path, ms=0.412):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text((SAMPLES / "test_perf" / "two-layers.csv").read_text().replace("0.412", str(ms)))
    return path


def history(*arguments):
    done = agent("import", *arguments, "--target", "t")
    return [(run["build"]["date"], run["suite"]) for run in map(json.loads, done.stdout.splitlines())], done.stderr


def test_runs_come_in_the_order_of_their_dates(tmp_path):
    for name in ("a-2026-03-09.csv", "20260302_0230/b.txt", "2026/03/04/c.csv", "d/2026.03.01.csv", ".git/x.csv"):
        write_night(tmp_path / name)
    (tmp_path / "z-2030-01-01.json").write_text((SAMPLES / "google_benchmark" / "date.json").read_text())
    (tmp_path / "2026-03-05_1623e1f").mkdir()
    (tmp_path / "2026-03-05_1623e1f" / "e.log").write_text((SAMPLES / "driver_log" / "ranks-out.log").read_text())
    (tmp_path / "_latest.csv").symlink_to("a-2026-03-09.csv")
    (tmp_path / "README").write_text("Old nightlies")
    runs, said = history(tmp_path)
    assert runs == [
        ("2019-10-06T04:01:32Z", "bench"),
        ("2026-03-01T00:00:00Z", "d"),
        ("2026-03-02T02:30:00Z", "b"),
        ("2026-03-04T00:00:00Z", "c"),
        ("2026-03-05T00:00:00Z", "e"),
        ("2026-03-09T00:00:00Z", "a"),
    ]
    assert "README: is not MIOpenDriver output" in said and "Imported 6 runs, and skipped 1 file." in said


def test_a_file_with_no_date_is_dated_by_its_last_change(tmp_path):
    files = [write_night(tmp_path / name / "net.csv") for name in ("new", "old")]
    for path, time in zip(files, (1_800_000_000, 1_700_000_000)):
        os.utime(path, (time, time))
    runs, said = history(*files)
    assert [date for date, _ in runs] == ["2023-11-14T22:13:20Z", "2027-01-15T08:00:00Z"]
    assert "net.csv and 1 more: no date in the file or its path" in said
    os.utime(files[0], (1_700_000_000, 1_700_000_000))
    assert "last changed at the same time" in agent("import", *files, expect=2).stderr


def test_a_named_build_holds_each_suite_once(tmp_path):
    for name in ("alexnet.txt", "resnet.txt"):
        write_night(tmp_path / name)
    date = "2026-03-02T00:00:00Z"
    assert history(tmp_path, "--build-date", date)[0] == [(date, "alexnet"), (date, "resnet")]
    write_night(tmp_path / "older" / "resnet.txt")
    assert "name one build" in agent("import", tmp_path, "--commit", "abc", expect=2).stderr


def test_nothing_is_written_if_a_named_file_is_bad(tmp_path):
    good = write_night(tmp_path / "2026-03-02.csv")
    assert "absent.csv: No such file" in agent("import", good, "absent.csv", "--out", tmp_path / "out", expect=2).stderr
    assert not (tmp_path / "out").exists()
    (tmp_path / "empty").mkdir()
    assert "holds no file" in agent("import", tmp_path / "empty", expect=2).stderr


def test_a_backfill_finds_the_night_of_a_slowdown_and_may_be_repeated(server, target, tmp_path):
    for day in range(1, 21):
        write_night(tmp_path / f"2026-03-{day:02}" / "Resnet50.txt", 0.41 + day % 3 / 1000 if day < 15 else 2)
    for _ in range(2):
        agent("import", tmp_path, "--target", target, "--server", server.url, "--fail-on", "never")
        assert len(server.get("runs", target=target)["runs"]) == 20
    (finding,) = server.get("findings", target=target)["findings"]
    (incident,) = server.get("incidents", target=target)["incidents"]
    assert "-c64-" in finding["problem"] and incident["first_bad"] == "2026-03-15T00:00:00Z"
