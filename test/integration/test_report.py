"""`report`: a week for a manager, a branch for its pull request, and the comment that holds it."""

import html
import json
import re
import shutil
import subprocess

import pytest
import yaml

from support.agent import agent, saved
from support.nights import Nights, date_of
from support.paths import BIN, ROOT
from support.runs import key, result
from support.server import Server, clean_environment

A, B, C = (key(c=c) for c in (8, 16, 32))
JOBS = yaml.safe_load((ROOT / "deploy/github-actions/convwatch.yml").read_text())["jobs"]


def model(a=1, b=2, c=4):
    return [result(A, a, layer="conv1", count=2), result(B, b, layer="conv2"), result(C, c, layer="conv3")]


@pytest.fixture
def gpus(server, target):
    """Two targets with six quiet nights."""
    both = [Nights(server, f"{target}.{name}") for name in ("a", "b")]
    for nights in both:
        nights.steady(6, model())
    return both


@pytest.fixture
def report(server, target):
    def shown(*flags, expect=0):
        return agent("report", "--server", server.url, "--target", f"{target}*", *flags, expect=expect).stdout

    return shown


def push(nights, results, commit="c0ffee1", minutes=0, **fields):
    build = {"label": commit, "commit": commit, "date": date_of(6, minutes), "base": fields.pop("base", None)}
    return nights.send(6, results, build=build, branch="pr-7", **fields)


def rows(markdown):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines() if line.startswith("| ")]


def sections(text):
    return {block.split("\n")[0]: block for block in text.split("\n\n")}


def test_a_branch_has_one_text_with_baselines_ratios_and_speedups(gpus, report):
    push(gpus[0], model(c=2))
    push(gpus[1], model(a=9))
    text = report("--branch", "pr-7")
    assert text.startswith("### convwatch: fail\n\nBranch pr-7 at c0ffee1, on 2 targets: 1 fail, 1 pass.")
    table = rows(text)
    assert table[1] == [gpus[1].target, "fail", "night-5", "3 of 3", "1 of 1"]
    assert table[2] == [gpus[0].target, "pass", "night-5", "3 of 3", "1 of 1"]
    assert ["test", "8.00 ms", "24.0 ms", "3.00x", "fail"] in table
    assert ["conv1 wgrad", "slowdown", "1.00 ms", "9.00 ms", "9.00x", "110"] in table
    assert ["conv3 wgrad", "speedup", "4.00 ms", "2.00 ms", "0.50x", "110"] in table
    report("--branch", "pr-7", "--check", expect=1)


def test_it_passes_once_every_target_has_checked_the_newest_commit(gpus, report):
    for nights in gpus:
        push(nights, model(), commit="1111111")
    assert report("--branch", "pr-7", "--check").startswith("### convwatch: pass\n")
    push(gpus[0], model(), commit="2222222", minutes=30)
    assert "measured only in another build, 1111111" in report("--branch", "pr-7", "--check", expect=3)
    assert "at 1111111abc," in report("--branch", "pr-7", "--commit", "1111111abc", "--check")
    assert "2 not checked" in report("--branch", "pr-7", "--commit", "3333333", "--check", expect=3)
    push(gpus[1], model(), commit="2222222", minutes=31)
    report("--branch", "pr-7", "--check")


def test_shards_and_reruns_make_one_suite(gpus, report):
    push(gpus[0], model())
    push(gpus[0], model()[:1], minutes=1, partial=True)
    for index, part in enumerate((model()[:2], model()[2:])):
        push(gpus[1], part, minutes=index, partial=True, shard={"index": index, "count": 2})
    assert [row[1:4] for row in rows(report("--branch", "pr-7", "--check"))[1:3]] == [["pass", "night-5", "3 of 3"]] * 2


def test_nightlies_on_another_branch_are_the_week_and_the_baseline(nights, report):
    nights.send(0, model(), branch="develop")
    nights.patch(f"targets?target={nights.target}", {"tracked_branches": ["develop"]})
    for night in range(1, 6):
        nights.send(night, model(), branch="develop")
    push(nights, model(), base="night-5")
    assert rows(report("--branch", "pr-7", "--check"))[1][2] == "night-5 of develop"
    nights.send(7, model(a=9), branch="develop")
    assert "1 target measured. Incidents: 1 new" in report("--since", "2026-09-07")


GAPS = {
    "no run of this branch": lambda nights: None,
    "no baseline": lambda nights: push(nights, [result(key(n=2), 27)], suite="new"),
    "1 result without a baseline": lambda nights: push(nights, model() + [result(key(n=2), 27)]),
    "its base is unknown": lambda nights: push(nights, model(), base="misspelt"),
    "only part of the suite": lambda nights: push(nights, model()[:1], partial=True, shard={"index": 0, "count": 2}),
    "no correct result": lambda nights: push(nights, [{"problem": key(n=2), "status": "unsupported"}], suite="new"),
    "test: measured only in another build": lambda nights: (
        push(nights, model(), commit="1111111", minutes=-30),
        push(nights, model(), suite="other"),
    ),
}


@pytest.mark.parametrize("gap", GAPS)
def test_a_gap_on_one_target_is_never_green(gpus, report, gap):
    push(gpus[0], model())
    GAPS[gap](gpus[1])
    text = report("--branch", "pr-7", "--check", expect=3)
    assert text.startswith("### convwatch: not checked\n")
    assert rows(text)[1][:2] == [gpus[1].target, "not checked"] and rows(text)[1][-1].startswith(gap)


def test_an_excluded_run_and_a_misspelt_target_check_nothing(gpus, report):
    answers = [push(nights, model()) for nights in gpus]
    assert "no run of this branch" in report("--branch", "pr-7", "--target", "misspelt", "--check", expect=3)
    gpus[0].exclude(answers[0])
    report("--branch", "pr-7", "--check", expect=3)


def test_a_long_text_is_cut_to_fit_a_comment(server, target, report):
    for i in range(8):
        broken = [{"problem": key(c=c), "status": "crashed", "layer": "_" * 400} for c in range(1, 31)]
        push(Nights(server, f"{target}.{i}"), broken)
    text = report("--branch", "pr-7")
    assert len(text) < 65_536 and text.count("more findings.") == 8


HOSTILE = "@octocat @org/team #123 GH-4 a/b#5 <img src=x> [x](http://e.example) www.e.example a@e.example `|` &#64;me"


def test_users_text_mentions_nobody_and_links_nowhere(server, target, report, tmp_path):
    if not shutil.which("cmark-gfm"):
        pytest.skip("needs cmark-gfm, the Markdown of GitHub")
    nights = Nights(server, f"{target} {HOSTILE}")
    for night, ms in enumerate([1] * 6 + [9]):
        nights.send(night, [result(A, ms, HOSTILE, layer=HOSTILE)], suite=HOSTILE, label=f"{night} {HOSTILE}")
    wrong = nights.document(7, [result(A, 1, HOSTILE, layer=HOSTILE, status="wrong")], suite=HOSTILE, branch=HOSTILE)
    path = saved(tmp_path, wrong)
    agent("submit", path, "--server", server.url, "--markdown", tmp_path / "run.md", expect=1)
    for text in (
        (tmp_path / "run.md").read_text(),
        report("--branch", HOSTILE),
        report("--since", "2026-09-01", "--format", "markdown"),
        agent("compare", path, path, "--format", "markdown").stdout,
    ):
        page = subprocess.run(
            ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink"], input=text, capture_output=True, text=True
        ).stdout
        assert all(link.startswith(server.url) for link in re.findall(r'href="([^"]*)"', page)) and "<img" not in page
        seen = html.unescape(re.sub(r"<pre>.*?</pre>|<[^>]*>", "", page, flags=re.DOTALL))
        assert not re.search(r"@\w|#\d|GH-\d", seen)
        assert HOSTILE in seen.replace("\u200b", "")


def test_the_week_has_what_broke_what_was_fixed_and_what_stands(server, target, report):
    nights, idle = Nights(server, f"{target}.a"), Nights(server, f"{target}.idle")
    idle.steady(2, model())
    history = [model()] * 6 + [model(a=9)] + [model(a=9, b=20)] * 4 + [model(a=9)] * 2 + [model(a=9, c=40)] * 2
    for night, results in enumerate(history):
        nights.send(night, results)
    nights.send(2, model(), suite="forgotten")

    text = report("--since", "2026-09-10")
    assert "1 target measured. Incidents: 1 new, 1 fixed, 2 still standing." in text
    assert f"Not measured in this time: {idle.target}." in text
    told = sections(text)
    assert f"{nights.target} (since 2026-09-14, open): conv3 wgrad" in told["What broke, and is not fixed"]
    assert re.search(r"\(2026-09-08 to 2026-09-1\d\): conv2 wgrad", told["What was fixed"])
    assert "conv1 wgrad" in told["What still stands from before"]
    assert re.search(r"test +42.0 ms +60.0 ms +\+42.9%\nforgotten +not run since 2026-09-03", text)
    assert "What was fixed" not in report("--since", "2026-09-15")


def test_one_cause_on_two_targets_takes_one_line(gpus, report):
    for nights in gpus:
        nights.send(6, [result(A, 9, "102", layer="conv1")] + model()[1:])
    (line,) = (line for line in report("--since", "2026-09-07").splitlines() if "conv1" in line)
    assert line.startswith(f"  {gpus[0].target} (") and line.endswith(f" Likewise on {gpus[1].target}.")


def test_the_costliest_twin_leads(gpus, report):
    for nights, ms in zip(gpus, (3, 9)):
        nights.send(6, model(a=ms))
    (line,) = (line for line in report("--since", "2026-09-07").splitlines() if "conv1" in line)
    assert line.startswith(f"  {gpus[1].target} (") and "9.0x slower" in line


def test_a_leading_twin_that_saw_the_event_late_names_its_first_build(gpus, report):
    gpus[0].send(6, model(a=3))
    gpus[1].send(8, model(a=9))
    (line,) = (line for line in report("--since", "2026-09-07").splitlines() if "conv1" in line)
    assert line.endswith(f"It was first seen on {gpus[0].target}, in build night-6 of 2026-09-07.")


@pytest.mark.parametrize("private", [False, True])
def test_a_report_says_when_its_token_hides_targets(database, private):
    with Server(*["--private-reads"] * private, database=database, auth=True) as server:
        server.token = server.create_token("submit", "mi*")
        Nights(server, "mi300").steady(2, model())
        for flags in (["--since", "2026-09-01"], ["--branch", "pr-1"]):
            shown = agent("report", *flags, "--server", server.url, env={"CONVWATCH_TOKEN": server.token}).stdout
            assert ("the token may read only mi" in shown) == private


def test_the_twin_that_had_cost_most_leads_once_they_are_fixed(gpus, report):
    for nights, ms in zip(gpus, (3, 9)):
        nights.send(6, model(a=ms))
        nights.send(7, model())
    small, large = (nights.incident() for nights in gpus)
    assert large["cost_ms"] == 0 and large["former_cost_ms"] == pytest.approx(4 * small["former_cost_ms"], rel=0.01)
    (line,) = (line for line in report("--since", "2026-09-07").splitlines() if "conv1" in line)
    assert line.startswith(f"  {gpus[1].target} (")


def test_an_accepted_slowdown_that_ends_is_fixed(nights, report):
    nights.steady(6, model())
    nights.send(6, model(a=9))
    nights.rule("accepted")
    nights.send(7, model())
    text = report("--since", "2026-09-07")
    assert "1 new, 1 fixed" in text and "What broke" not in text


def test_the_week_names_a_release_a_part_of_a_night_and_a_target_without_history(server, target, gpus, report):
    first, second = gpus
    first.patch(f"targets?target={first.target}", {"tracked_branches": ["release/*"]})
    first.send(6, model(a=9), branch="release/7")
    second.send(6, model()[:1], partial=True, shard={"index": 0, "count": 2})
    Nights(server, f"{target}.c").send(6, model(), branch="develop")
    text = report("--since", "2026-09-05")
    assert f"{first.target} (release/7, since 2026-09-07, open): conv1" in text
    assert "only part of it ran in night-6" in text
    assert f"Without a run on main or a tracked branch: {target}.c." in text


def test_a_step_that_lost_a_layer_is_not_called_faster(nights, report):
    nights.steady(3, model())
    nights.send(3, model(a=1.015)[:2] + [{"problem": C, "status": "crashed"}])
    text = report("--since", "2026-09-04")
    assert re.search(r"test +8.00 ms +4.03 ms +\+0.[78]% +without 1 failed layer; the change is", text)


@pytest.mark.parametrize(
    "flags, named",
    [([], "--branch"), (["--since", "last week"], "--since"), (["--since", "2026-09-01", "--branch", "b"], "--since"),
     (["--since", "2026-09-01", "--target", "none"], "--target"), (["--since", "2026-09-01", "--check"], "--check")],
)
def test_bad_usage_names_the_flag(server, flags, named):
    assert named in agent("report", "--server", server.url, *flags, expect=2).stderr


# What actions/github-script hands its script, over a list in place of GitHub.
GITHUB = """
const comments = JSON.parse(process.argv[2]);
const issues = {
  listComments: async () => comments,
  createComment: async ({ body }) => comments.push({ id: 9, user: { login: "github-actions[bot]" }, body }),
  updateComment: async ({ comment_id, body }) => (comments.find(({ id }) => id === comment_id).body = body),
};
const script = new (async () => {}).constructor("github", "context", "require", process.argv[1]);
script({ rest: { issues }, paginate: (list) => list() }, { repo: {}, issue: { number: 7 } }, require)
  .then(() => console.log(JSON.stringify(comments)));
"""


def test_the_workflow_keeps_one_comment(server, target, gpus, tmp_path):
    write, post = JOBS["comment"]["steps"]

    def job(url, comments):
        given = dict(CONVWATCH_SERVER=url, CONVWATCH_TOKEN="", BRANCH="pr-7", TARGETS=f"{target}.*")
        assert given.keys() == write["env"].keys()
        env = clean_environment(GITHUB_SHA="c0ffee1", RUNNER_TEMP=str(tmp_path), **given)
        env["PATH"] = f"{BIN}:{env['PATH']}"
        subprocess.run(["bash", "-eu", "-c", write["run"]], env=env, check=True)
        node = ["node", "-e", GITHUB, post["with"]["script"], json.dumps(comments)]
        return json.loads(subprocess.check_output(node, env=env))

    quote = {"id": 1, "user": {"login": "someone"}, "body": "<!-- convwatch -->\nquoted"}
    comments = [quote]
    for nights, verdict in zip(gpus, ("not checked", "pass")):
        push(nights, model())
        comments = job(server.url, comments)
        assert len(comments) == 2 and comments[0] == quote and f"convwatch: {verdict}\n" in comments[1]["body"]
    _, own = job(f"{server.url}/no-such-service", comments)
    assert "convwatch: not checked" in own["body"]


def test_the_workflow_judges_a_pull_request_against_the_night_before_its_base(server, nights, tmp_path):
    problem = key(n=1, c=8, size=8, k=8)
    nights.steady(6, [result(problem, 1000)], suite="tiny")
    (step,) = (step for step in JOBS["benchmark"]["steps"] if step.get("name") == "Benchmark")
    own = f"--backend onednn --target {nights.target} --suite-name tiny --fail-on never"
    history = "git init -q\n" + "git -c user.name=t -c user.email=t commit -qm change --allow-empty\n" * 2
    github = dict(SHA="c0ffee1", BASE_REF="main", SERVER_URL="https://git.example", REPOSITORY="r", STEP_SUMMARY="s.md")
    env = clean_environment(CONVWATCH_SERVER=server.url, BRANCH="pr-7", SUITE=problem)
    env["GIT_COMMITTER_DATE"] = date_of(3, minutes=60)
    env |= {f"GITHUB_{name}": value for name, value in github.items()} | {"PATH": f"{BIN}:{env['PATH']}"}
    script = history + "\n" + step["run"].replace("--backend miopen --library install --batch 256", own)
    subprocess.run(["bash", "-eu", "-c", script], env=env, cwd=tmp_path, check=True)
    assert nights.listed("runs", branch="pr-7")[0]["baseline"]["build"] == "night-3"
