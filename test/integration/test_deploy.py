"""Runs the commands in deploy/ against the real programs, so that their flags cannot drift.

Only what depends on the site is replaced: addresses, folders, and the suite, which becomes one small problem.
"""

import itertools
import os
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from support.miopen import MiopenBuild
from support.paths import BIN, ROOT
from support.runs import key
from support.server import Server

DEPLOY = ROOT / "deploy"
FILTERS = itertools.count(1)


def documents(name):
    return list(yaml.safe_load_all((DEPLOY / name).read_text()))


def unit_command(name, **overrides):
    """ExecStart as systemd expands it: ${NAME} is one word, and $NAME is split."""
    settings = re.findall(r"^(\w+)=(.*)$", (DEPLOY / "systemd" / name).read_text(), re.M)
    words = [word for setting, value in settings if setting == "Environment" for word in shlex.split(value)]
    variables = dict(word.split("=", 1) for word in words)
    assert overrides.keys() <= variables.keys()
    variables |= overrides
    command = []
    for word in dict(settings)["ExecStart"].split():
        if word.startswith("${"):
            command.append(variables[word[2:-1]])
        else:
            command += variables[word[1:]].split() if word.startswith("$") else [word]
    return command


def serving(arguments, **variables):
    """A server started with these arguments, but on a free port."""
    at = arguments.index("--listen")
    server = Server(auth=True, env=variables)
    server.storage = [
        word.replace("/var/lib/convwatch", str(server.folder)) for word in arguments[:at] + arguments[at + 2:]
    ]
    return server


@pytest.fixture(scope="module")
def service():
    """The server as its systemd unit starts it, with a token made as the manual says."""
    program, *arguments = unit_command("convwatch-server.service")
    assert program == "convwatch-server"
    with serving(arguments) as server:
        command = [BIN / program, *server.storage, "token", "create", "nightly", "--role", "submit"]
        server.token = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
        yield server


@pytest.fixture
def problem():
    """The examples share a target, so each gets a problem of its own, and none is judged against another."""
    return key(n=1, c=2, size=4, k=next(FILTERS))


@pytest.fixture
def nightly(service, tmp_path):
    """Runs a command on a machine whose MIOpen is the double, and returns the run that the server got."""
    miopen = MiopenBuild(tmp_path)
    miopen.folder = miopen.folder.rename(tmp_path / "install")
    machine = miopen.environment() | {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": str(miopen.folder / "lib"),
        "HOME": str(tmp_path),
    }

    def run(command, **variables):
        before = {run["id"] for run in service.get("runs")["runs"]}
        done = subprocess.run(command, env=machine | variables, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        (new,) = (run["id"] for run in service.get("runs")["runs"] if run["id"] not in before)
        stored = service.get(f"runs/{new}")
        assert [result["status"] for result in stored["results"]] == ["ok"]
        return stored

    return run


def test_the_systemd_nightly(service, nightly, problem):
    command = unit_command("convwatch-nightly.service", SERVER=service.url, SUITE=problem, FLAGS="--build 7")
    assert nightly(command, CONVWATCH_TOKEN=service.token)["build"]["label"] == "7"


def test_systemd_accepts_the_units(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    for unit in (DEPLOY / "systemd").glob("convwatch-*"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("\nExecStart=", f"\nExecStart={BIN}/"))
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    assert done.returncode == 0 and "convwatch" not in done.stderr, done.stderr


def test_the_slurm_job(service, nightly, problem, tmp_path):
    token = tmp_path / ".config" / "convwatch" / "token"
    token.parent.mkdir(parents=True)
    token.write_text(service.token + "\n")
    run = nightly([DEPLOY / "slurm" / "nightly.sbatch", service.url, problem, "--build", "night 7"])
    assert run["build"]["label"] == "night 7"


@pytest.mark.parametrize("branch", ["main", "pr-12"])
def test_the_github_workflow(service, nightly, problem, tmp_path, branch):
    (workflow,) = documents("github-actions/convwatch.yml")
    (step,) = (step for step in workflow["jobs"]["benchmark"]["steps"] if step.get("name") == "Benchmark")
    given = dict(CONVWATCH_SERVER=service.url, CONVWATCH_TOKEN=service.token, BRANCH=branch, SUITE=problem)
    assert given.keys() == step["env"].keys()
    github = {
        "GITHUB_SHA": "545bfd3",
        "GITHUB_SERVER_URL": "https://git.example",
        "GITHUB_REPOSITORY": "team/library",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
    }
    run = nightly(["bash", "-eu", "-c", step["run"]], **given, **github)
    assert (run["branch"], run["build"]["commit"]) == (branch, "545bfd3")
    assert (tmp_path / "summary.md").read_text() and (tmp_path / "run.json").exists()


@pytest.mark.parametrize("name", ["nightly-amd.yaml", "nightly-nvidia.yaml"])
def test_the_kubernetes_nightlies(service, nightly, problem, tmp_path, name):
    job, _claim = documents(f"kubernetes/{name}")
    (container,) = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    address = documents("kubernetes/server.yaml")[1]["metadata"]["name"]
    site = {"resnet50": problem, f"http://{address}": service.url, "cudnn": "miopen"}
    variables = {"CONVWATCH_TOKEN": service.token, "CONVWATCH_SPOOL": str(tmp_path / "spool")}
    assert variables.keys() == {variable["name"] for variable in container["env"]}
    nightly(["convwatch-agent", *(site.get(word, word) for word in container["args"])], **variables)
    assert (tmp_path / "spool").is_dir()


def test_the_kubernetes_server(service):
    (container,) = documents("kubernetes/server.yaml")[0]["spec"]["template"]["spec"]["containers"]
    (variable,) = container["env"]
    with serving(container["args"], **{variable["name"]: service.database_url}) as replica:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            reply = replica.request("GET", container[probe]["httpGet"]["path"])
            # Any unknown path gives the dashboard.
            assert reply.status == 200 and "html" not in reply.headers["Content-Type"]


def test_the_compose_server(service):
    definition = documents("container/compose.yaml")[0]["services"]["server"]
    assert "CONVWATCH_DATABASE" in definition["environment"]
    with serving(definition["command"], CONVWATCH_DATABASE=service.database_url) as server:
        _, *check = definition["healthcheck"]["test"]
        check = [word.replace("http://127.0.0.1:8080", server.url) for word in check]
        assert "<html" not in subprocess.run(check, capture_output=True, text=True, check=True).stdout
    stages = re.findall(r"^FROM .* AS (\w+)$", (ROOT / definition["build"]["dockerfile"]).read_text(), re.M)
    assert definition["build"]["target"] in stages
