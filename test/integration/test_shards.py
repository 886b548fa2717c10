"""A complete set of shards is a complete run, in every view and for every rule; an incomplete one never is."""

import json
import os
import random

import pytest
import yaml

from support import slurm
from support.agent import agent
from support.miopen import MiopenBuild
from support.nights import Nights
from support.paging import every_page
from support.paths import BIN, ROOT
from support.postgres import sql
from support.receiver import Receiver
from support.runs import key, result
from support.server import Server, wait_for

LAYERS = range(1, 13)


def layers(factor=1, without=(), slow=()):
    return [
        result(key(c=c), c * factor * (9 if c in slow else 1), "102" if c in slow else "110", count=2, layer=f"l{c}")
        for c in LAYERS
        if c not in without
    ]


def shard(nights, night, results, index, count=3, **fields):
    own = [each for each in results if int(each["layer"][1:]) % count == index % count]
    part = {"index": index, "count": count}
    return nights.document(night, own, minutes=10 * index, card=f"node-{index}", partial=True, shard=part, **fields)


def send(nights, night, results, indexes=(2, 0, 1), **fields):
    return [nights.server.submit(shard(nights, night, results, index, **fields)) for index in indexes]


def newest(nights):
    return nights.listed("builds")[0]


def story(nights):
    return sorted((f["problem"], f["kind"], f["first_bad"], f["state"]) for f in nights.listed("findings"))


def test_every_view_shows_the_shards_as_one_build(nights):
    server, target = nights.server, nights.target
    send(nights, 0, layers())
    send(nights, 1, layers(slow=[5]), indexes=(1, 2, 3))
    steps = [pytest.approx(156), pytest.approx(236)]

    builds = nights.listed("builds")
    assert [(b["label"], b["complete"], b["verdict"]) for b in builds] == [
        ("night-1", True, "fail"),
        ("night-0", True, "pass"),
    ]
    (head,) = server.get("night", target=target)["suites"]
    assert (head["step_ms"], head["change"], head["complete"]) == (steps[1], pytest.approx(80 / 156), True)
    (overview,) = server.get("overview", target=target)["suites"]
    assert [night["total_ms"] for night in overview["trend"]] == steps
    last = overview["last_run"]
    assert (last["total_ms"], last["statuses"], last["verdict"], last["standing"]) == (steps[1], {"ok": 12}, "fail", 1)
    rows = every_page(server, "heatmap", "rows", target=target, suite="test", limit=5)
    assert sorted(row["time_ms"] for row in rows) == sorted([c, 45 if c == 5 else c] for c in LAYERS)
    points = server.get("history", target=target, problem="step:test")["points"]
    assert [point["time_ms"] for point in points] == steps
    for query in ({"target": target}, {"target": target, "base": "night-0", "head": "night-1"}, {"head": head["run"]}):
        compared = server.get("compare", **query)
        assert [compared["base_ms"], compared["head_ms"], len(compared["layers"])] == [*steps, 12], query
    assert nights.incident()["suites"] == [{"suite": "test", "cost_ms": pytest.approx(80)}]


def test_a_build_is_complete_only_while_it_has_every_shard(nights):
    send(nights, 0, layers())
    send(nights, 1, layers(), indexes=(0, 0, 2))
    nights.server.submit(shard(nights, 1, layers(), 1, count=4))
    nights.send(1, layers(), minutes=50, partial=True)
    (suite,) = newest(nights)["suites"]
    assert (newest(nights)["complete"], suite["complete"], suite["missing_shards"]) == (False, False, ["1/3"])
    assert len(nights.server.get("heatmap", target=nights.target, suite="test")["runs"]) == 1

    (last,) = send(nights, 1, layers(), indexes=[1])
    assert newest(nights)["complete"] and "missing_shards" not in newest(nights)["suites"][0]
    assert len(nights.server.get("heatmap", target=nights.target, suite="test")["runs"]) == 2
    nights.exclude(last)
    assert not newest(nights)["complete"] and story(nights) == []


@pytest.mark.parametrize("branch", ["main", "pr-1"])
def test_a_layer_is_missing_once_the_set_is_complete(nights, branch):
    send(nights, 0, layers())
    answers = send(nights, 1, layers(without=[5]), branch=branch)
    assert [answer["verdict"] for answer in answers] == ["pass", "pass", "fail"]
    assert [(f["problem"], f["kind"]) for f in answers[-1]["findings"]] == [(key(c=5), "missing")]
    if branch == "main":
        nights.exclude(answers[0])
        assert story(nights) == []


def test_a_layer_that_left_the_list_costs_the_suite_nothing(nights):
    send(nights, 0, layers())
    send(nights, 1, layers(slow=[4, 5]))
    send(nights, 2, layers(slow=[4], without=[5]))
    assert [(i["kind"], i["cost_ms"]) for i in nights.listed("incidents")] == [
        ("slowdown", pytest.approx(64)),
        ("missing", 0),
    ]


def test_a_broad_slowdown_shows_in_a_sharded_suite(nights):
    for night in range(13):
        send(nights, night, layers(factor=(1.03 if night >= 10 else 1) + night % 3 / 2000))
    assert story(nights) == [("step:test", "broad_slowdown", "night-10", "open")]


@pytest.mark.parametrize("seed", range(3))
def test_the_order_in_which_shards_arrive_does_not_matter(server, target, seed):
    rng = random.Random(seed)
    lists = [layers(without=rng.sample(LAYERS, 2), slow=[7] * (night > 2)) for night in range(6)]
    plan = [(night, index) for night in range(6) for index in range(3) if rng.random() < 0.85]
    stories = []
    for name, order in [("a", plan), ("b", rng.sample(plan, len(plan)))]:
        nights = Nights(server, target + name)
        for night, index in order:
            send(nights, night, lists[night], indexes=[index])
        nights.wait_for_reanalysis()
        stories.append(story(nights))
    assert stories[0] == stories[1] != []


@pytest.mark.parametrize("field", [{"index": 4, "count": 3}, {"index": "0", "count": 1}, "0/1", {"count": 0}])
def test_a_malformed_shard_is_a_plain_partial_run(nights, field):
    nights.send(0, layers(), partial=True, shard=field)
    (suite,) = newest(nights)["suites"]
    assert not suite["complete"] and "missing_shards" not in suite


def test_a_shard_that_never_arrives_is_one_message_for_all_its_suites(database):
    flags = ["--check-interval", 1, "--shard-timeout", 600, "--message-wait", 2]
    with Receiver() as receiver, Server("--webhook", receiver.url, *flags, database=database) as server:
        nights = Nights(server, "gpu")
        for suite in "abc":
            send(nights, 0, layers(), indexes=(0, 2), suite=suite)
        assert nights.listed("incidents") == []
        sql(database, "UPDATE runs SET received = received - interval '11 minutes'")
        (message,) = wait_for(lambda: receiver.messages)
        assert "Shard 1/3 of a in build night-0 did not arrive" in message["summary"]
        assert message["summary"].endswith("The same for 2 more suites (b and c).")
        assert all(suite["late"] for suite in server.get("night")["suites"])

        def is_warned(answer):
            return any("did not arrive" in warning for warning in answer["warnings"])

        for suite in "abc":
            assert is_warned(*send(nights, 0, layers(), indexes=[0], suite=suite, id=f"again-{suite}"))
            assert not is_warned(*send(nights, 0, layers(), indexes=[1], suite=suite))
        wait_for(lambda: len(receiver.messages) == 2)
        assert [len(each["incidents"]) for each in receiver.messages] == [3, 3]
        assert [incident["state"] for incident in nights.listed("incidents")] == ["fixed"] * 3


def test_a_sharded_nightly_that_stops_is_late(database):
    with Server("--check-interval", 1, database=database) as server:
        nights = Nights(server, "gpu")
        for night in range(4):
            send(nights, night, layers())
        sql(database, "UPDATE runs SET received = now() - interval '2 days' - ((SELECT max(build_date) FROM runs)"
            " - build_date)")
        (incident,) = wait_for(lambda: nights.listed("incidents"))
        assert incident["summary"].startswith("The nightly run of test")


def small_suites(folder, **members):
    folder.mkdir(exist_ok=True)
    for name, channels in members.items():
        (folder / f"{name}.txt").write_text("".join(key(n=1, c=c, size=4, k=2) + "\n" for c in channels))
    return folder


def test_the_agent_splits_the_problems_alike_whatever_the_lists(tmp_path):
    def split(folder, indexes):
        outputs = (agent("run", folder, "--shard", f"{i}/3", "--out", "-", "--sample-budget", 0) for i in indexes)
        runs = [json.loads(line) for done in outputs for line in done.stdout.splitlines()]
        assert len({run["build"]["label"] for run in runs}) == 1 and len(runs) == 6
        return {(each["problem"], run["shard"]["index"]) for run in runs for each in run["results"]}

    before = split(small_suites(tmp_path / "old", a=range(1, 9), b=range(5, 13)), (0, 1, 2))
    after = split(small_suites(tmp_path / "new", a=[3], c=range(14, 0, -1)), (1, 2, 3))
    assert len(before) == 12 and len(after) == 14 and before < after


@pytest.mark.parametrize("text", ["3", "4/3", "-1/3", "0/0", "a/b", "1/2/3", "/", "1/10001"])
def test_a_bad_shard_is_refused(text):
    assert "--shard: " in agent("run", "smoke", f"--shard={text}", expect=2).stderr


def test_the_slurm_array_under_a_real_slurm(database, tmp_path):
    if not slurm.is_installed():
        pytest.skip("Slurm is not installed")
    suites = small_suites(tmp_path / "models", a=range(1, 9), b=[3])
    with Server("--check-interval", 1, "--shard-timeout", 1, auth=True, database=database) as server, \
            slurm.Slurm() as cluster:
        token = tmp_path / ".config" / "convwatch" / "token"
        token.parent.mkdir(parents=True)
        token.write_text(server.create_token("submit") + "\n")

        def submit(array, **variables):
            script = [ROOT / "deploy/slurm/sharded.sbatch", server.url, suites, "--target", "pool"]
            variables |= {"HOME": str(tmp_path), "PATH": f"{BIN}:{slurm.PATH}"}
            done = cluster.run("sbatch", "--partition=pool", f"--array={array}", *script, **variables)
            assert done.returncode == 0, done.stderr
            wait_for(lambda: cluster.run("squeue", "--noheader").stdout == "")
            builds = server.get("builds", target="pool")["builds"]
            assert len(builds) == 1, cluster.output()
            return builds[0]

        def states():
            return [incident["state"] for incident in server.get("incidents")["incidents"]]

        build = submit("0,2", SHARDS="3")
        assert [suite["missing_shards"] for suite in build["suites"]] == [["1/3"]] * 2, cluster.output()
        wait_for(lambda: states().count("open") == 2)
        assert submit("1", SHARDS="3")["complete"]
        wait_for(lambda: set(states()) == {"fixed"})
        submit("1-2")
        assert "(shard 0/2)" in cluster.output() and "(shard 1/2)" in cluster.output()


def test_the_indexed_kubernetes_job(server, target, tmp_path):
    job = yaml.safe_load((ROOT / "deploy/kubernetes/nightly-sharded.yaml").read_text())["spec"]["jobTemplate"]["spec"]
    (container,) = job["template"]["spec"]["containers"]
    assert {"SHARD", "JOB"} <= {variable["name"] for variable in container["env"]}
    miopen = MiopenBuild(tmp_path)
    machine = miopen.environment() | {"LD_LIBRARY_PATH": str(miopen.folder / "lib"), "PATH": os.environ["PATH"]}
    site = {"resnet50": key(n=1, c=2, size=4, k=2), "256": "1", "http://convwatch": server.url, "$(JOB)": "job-7"}
    for index in range(job["completions"]):
        words = [site.get(word, word).replace("$(SHARD)", str(index)) for word in container["args"]]
        agent(*words, "--target", target, env=machine)
    (build,) = server.get("builds", target=target)["builds"]
    assert (build["label"], build["complete"]) == ("job-7", True) and build["suites"][0]["step_ms"] > 0
