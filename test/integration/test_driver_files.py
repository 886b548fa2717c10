"""MIOpenDriver's logs and test_perf.py's CSVs as engineers have them. Their numbers are invented."""

import json
import textwrap

import pytest

from support.agent import agent
from support.paths import ROOT

SAMPLES = ROOT / "test" / "fuzz" / "seeds"
CRASH = "Memory access fault by GPU node-2 (Agent handle: 0x1000) on address 0x7f00. Reason: Page not present."
PASSES = {"fwd": ("Forward", "Forward Convolution"), "dgrad": ("Backward Data", "Backward Convolution Data")}
PASSES["wgrad"] = ("Backward Weights", "Backward Convolution Weights")


def command(c=64, flags="-F 1"):
    return f"MIOpenDriver convfp16 -n 8 -c {c} -H 56 -W 56 -k 64 -y 3 -x 3 -p 1 -q 1 {flags} -t 1"


def timing(ms, solver=84, direction="fwd"):
    name = PASSES[direction][0]
    return [
        f"MIOpen {name} Conv. Algorithm: 3, Solution: {solver}/Some{solver}",
        f"GPU Kernel Time {name} Conv. Elapsed: {ms:f} ms (average)",
    ]


def verdict(direction="fwd"):
    return f"{PASSES[direction][1]} Verifies OK on GPU reference (0.0003 < 0.0082)"


def run(c, ms, solver=84, *more):
    return [command(c), "PRNG seed: 12345678", *more, *timing(ms, solver), verdict()]


def machine(day, rocm="7.0.1", model="1 x AMD Instinct MI300X"):
    return f"Timestamp: {day} 02:00:00 UTC; Host Name: n1; ROCm: {rocm}; GPU Model: {model}; AMDGPU Driver: 6.12"


def load(source, *flags):
    """The results as (channels, status, solver, times), the run, and the warnings."""
    text = (SAMPLES / source).read_text() if isinstance(source, str) else "\n".join(source) + "\n"
    done = agent("import", "-", "--target", "t", *flags, input=text)
    document = json.loads(done.stdout)
    results = [
        (int(r["problem"].split("-")[5][1:]), r["status"], r.get("solver", {}).get("id"), r.get("time_ms", []))
        for r in document["results"]
    ]
    return results, document, "\n".join(line for line in done.stderr.splitlines() if "standard input:" in line)


def statuses(source):
    return [status for _, status, _, _ in load(source)[0]]


def test_a_crash_after_the_time_is_a_crash():
    _, document, _ = load("driver_log/crash-after-time.log")
    (result,) = document["results"]
    assert (result["status"], result["detail"][:19]) == ("crashed", "Memory access fault")


@pytest.mark.parametrize(
    "ending, status",
    [
        ("Bus error (core dumped)", "crashed"),
        ("zsh: segmentation fault  ./bin/MIOpenDriver", "crashed"),
        (":0:rocdevice.cpp:2875: 1 us: Callback: Queue aborting with error : HSA_STATUS_ERROR_EXCEPTION", "crashed"),
        ("HW Exception by GPU node-1 (Agent handle: 0x1) reason :GPU Hang", "crashed"),
        ("MIOpenDriver: conv_driver.hpp:9: int f(): Assertion `a' failed.", "crashed"),
        ("##[error]Process completed with exit code 139.", "crashed"),
        ("make: *** [Makefile:3: perf] Error 134", "crashed"),
        ("Killed", "crashed"),
        ("terminate called after throwing an instance of 'std::bad_alloc'", "out_of_memory"),
        ("slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01 DUE TO TIME LIMIT ***", "timeout"),
        ("MIOpen Error: handlehip.cpp:1: unspecified launch failure", "error"),
        ("RunForwardGPU() FAILED, rc = 0x7", "error"),
        ("Command terminated by signal 11", "crashed"),
        ("timeout: the monitored command dumped core", "crashed"),
        ("==123==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60", "crashed"),
        ("##[error]The job running on runner n1 has exceeded the maximum execution time of 360 minutes.", "timeout"),
        ("##[error]The operation was canceled.", "error"),
        ("slurmstepd: error: *** JOB 12 ON n1 CANCELLED AT 2026-03-02T02:00:00 DUE TO NODE FAILURE ***", "error"),
        ("srun: error: n1: task 0: Exited with exit code 1", "error"),
        ("hipErrorLaunchFailure: unspecified launch failure", "error"),
        ("Process completed with exit code 0.", "ok"),
    ],
)
def test_every_ending_before_the_verdict_counts(ending, status):
    assert statuses([command(), *timing(1), ending, *run(32, 2)]) == [status, "ok"]


def test_a_verdict_that_never_came_is_never_a_silent_ok():
    *timed, last = run(64, 1)
    message = "Speicherzugriffsfehler (Speicherabzug geschrieben)"
    (result,) = load([*timed, message])[1]["results"]
    assert result["status"] == "error" and result["detail"].endswith(message)
    assert statuses([*timed, message, last]) == ["ok"]
    for lines in (timed, [*timed, "", "Regards"], [command(), *timing(1), "Regards"]):
        results, _, warnings = load(lines)
        assert results == [(64, "ok", "84", [1])] and "timed but not verified" in warnings
    assert load([command(flags="-F 1 -V 0"), *timing(1)])[2] == ""
    assert "the verdict is cut short" in load([*timed, last.partition(" (")[0]])[2]


def test_prose_is_no_crash():
    block = ["```text", *run(64, 1), "```"]
    for lines in (
        [*block, "Memory access fault with 1x1:"],
        [*run(64, 1), "This one is fine: no segmentation fault."],
        [*block[:-2], "```", "We saw no segfault."],
    ):
        results, _, warnings = load(lines)
        assert results == [(64, "ok", "84", [1])] and "for prose" in warnings
    assert statuses([*block, "and then", "```", CRASH, "```"]) == ["crashed"]
    assert statuses([*block[:-2], "```", CRASH]) == ["crashed"]
    assert statuses([*block, *run(32, 1), CRASH]) == ["ok", "crashed"]


@pytest.mark.parametrize("quote", ["", "> ", ">> ", "> > "])
def test_a_log_that_mail_wrapped_at_any_width(quote):
    lines = run(64, 0.4, 84, machine("2026-01-05"))
    lines[0] = command(flags="-u 2 -v 2 -m conv -I NHWC -O NHWC -f NHWC -S -1 -F 1")
    lines[-1] = lines[-1].replace("0.0003 < 0.0082", "0.071 < 0.082")
    expected = load(lines)[1]
    assert expected["results"][0]["status"] == "wrong"
    for width in range(46, 82):
        wrapped = [quote + part for line in lines for part in textwrap.wrap(line, width, break_on_hyphens=False)]
        _, document, warnings = load(wrapped)
        assert (document["results"], warnings) == (expected["results"], ""), wrapped
        assert document["environment"]["rocm_version"] == "7.0.1"


def test_a_crash_is_blamed_on_the_step_that_was_due():
    start = [command(flags="-F 0"), *timing(1), verdict(), *timing(2, direction="dgrad")]
    assert statuses([*start, CRASH]) == ["ok", "ok", "crashed"]
    assert "timed but not verified" in load([*start, CRASH])[2]
    start += timing(3, direction="wgrad")
    assert statuses([*start, verdict("dgrad"), CRASH]) == ["ok", "ok", "crashed"]
    assert statuses([*start, verdict("dgrad"), verdict("wgrad"), "double free"]) == ["ok", "ok", "crashed"]
    assert statuses([command(flags="-F 5 -V 0"), *timing(1), CRASH]) == ["ok", "crashed"]
    assert statuses([command(flags="-F 1 -V 0"), *timing(1), CRASH]) == ["crashed"]
    assert statuses([command(), CRASH, *timing(1)]) == ["crashed"]  # standard error overtook the buffered output
    assert statuses([*run(64, 1), command(), CRASH]) == ["crashed"]
    assert statuses([*run(64, 1), command(), *timing(1, 107), CRASH]) == ["crashed"]
    assert statuses([command(), *timing(1), "Forward Convolution FAILED: 0.5 > 0.08", CRASH]) == ["wrong"]


def test_another_programs_end_is_not_the_drivers():
    assert statuses([*run(64, 1), "$ python train.py", "Segmentation fault (core dumped)"]) == ["ok"]
    assert statuses([*run(64, 1), "Aborted by a timer", "Terminated"]) == ["ok"]
    assert statuses([f"$ {command()} || echo Aborted", *run(64, 1)]) == ["ok"]


def test_a_shells_message_that_quotes_the_command_is_no_command():
    assert load("driver_log/shell-crash.log")[0] == [(64, "crashed", None, []), (128, "ok", "88", [0.05])]
    for message in (
        f"[1]    4242 segmentation fault (core dumped)  ./bin/{command()}",
        f"run.sh: line 4: 4242 Killed                  {command()} > log 2>&1",
        "run.sh: line 4: 4242 Aborted                 (core dumped) $BIN/MIOpenDriver convfp16 $args",
        "run.sh: line 4: 4242 Aborted                 (core dumped) MIOpenDriver convfp16 -n $n -t 1",
        f"subprocess.CalledProcessError: Command './{command()}' died with <Signals.SIGSEGV: 11>.",
    ):
        assert statuses([command(), *timing(1), message, *run(32, 2)]) == ["crashed", "ok"], message
    unechoed = f"run.sh: line 5: 7 Segmentation fault      {command(32)}"
    assert [result[:2] for result in load([*run(64, 1), unechoed])[0]] == [(64, "ok"), (32, "crashed")]


@pytest.mark.parametrize(
    "before, between",
    [
        ([f"$ env MIOPEN_DEBUG_FIND_ONLY_SOLVER=85 {command()}"], []),
        (["$ export MIOPEN_DEBUG_FIND_ONLY_SOLVER=85"], ["$ unset MIOPEN_DEBUG_FIND_ONLY_SOLVER"]),
        (["$ export MIOPEN_DEBUG_FIND_ONLY_SOLVER=85"], ["$ export MIOPEN_DEBUG_FIND_ONLY_SOLVER="]),
        (["+ MIOPEN_DEBUG_FIND_ONLY_SOLVER=85", f"+ ./{command()}"], [f"+ ./{command()}"]),
        (["$ MIOPEN_DEBUG_CONV_WINOGRAD=0 ./run.sh"], ["$ ./run.sh"]),
        (["$ MIOPEN_DEBUG_FIND_ONLY_SOLVER=85 MIOpenDriver convfp16 $ARGS"], ["$ MIOpenDriver convfp16 $ARGS"]),
        (['PS C:\\> $env:MIOPEN_DEBUG_FIND_ONLY_SOLVER = "85"'], ["PS C:\\> $env:MIOPEN_DEBUG_FIND_ONLY_SOLVER = ''"]),
    ],
)
def test_a_solver_that_the_environment_chose_is_a_candidate(before, between):
    for source in ("driver_log/env-forced.log", [*before, *run(64, 31.2, 85), *between, *run(64, 0.41)]):
        results, document, warnings = load(source)
        assert (results, warnings) == ([(64, "ok", "84", [0.41])], "")
        (candidate,) = document["results"][0]["candidates"]
        assert (candidate["solver"]["id"], candidate["time_ms"]) == ("85", [31.2])


@pytest.mark.parametrize(
    "label", ["{}: ", "[{}] ", "[1,{}]<stdout>:", "[rank{}]: ", "node{} | ", "[INFO] GPU {} ", "job{}.log:", "w{}\t"]
)
def test_ranks_keep_their_own_results(label):
    pairs = zip(run(64, 0.412), run(128, 0.051, 88))
    lines = [label.format(rank) + line for pair in pairs for rank, line in zip((1, 11), pair)]
    for source in ("driver_log/ranks-out.log", lines):
        results, _, warnings = load(source)
        assert (results, warnings) == ([(64, "ok", "84", [0.412]), (128, "ok", "88", [0.051])], "")


def test_a_launchers_message_is_of_its_rank():
    lines = [f"{rank}: {line}" for pair in zip(run(64, 1)[:-1], run(128, 2)[:-1]) for rank, line in enumerate(pair)]
    assert statuses([*lines, "srun: error: n1: task 0: Segmentation fault", f"1: {verdict()}"]) == ["crashed", "ok"]
    assert statuses([*lines, f"0: {verdict()}", CRASH]) == ["ok", "crashed"]
    tagged = [f"[1,{line[0]}]<stdout>:{line[3:]}" for line in lines]
    assert statuses([*tagged, f"[1,0]<stderr>:{CRASH}", f"[1,1]<stdout>:{verdict()}"]) == ["crashed", "ok"]


def test_a_label_may_come_before_a_time():
    pairs = zip(run(64, 1), run(128, 2))
    lines = [f"{rank}: [02:00:0{i}] {line}" for i, pair in enumerate(pairs) for rank, line in enumerate(pair)]
    assert load(lines)[0] == [(64, "ok", "84", [1]), (128, "ok", "84", [2])]


def test_a_rank_that_dies_in_silence_is_not_hidden_by_another():
    lines = [f"{rank}: {line}" for rank in (0, 1) for line in run(16, 1)]
    assert "no outcome" in load([*lines, f"0: {command()}", *(f"1: {line}" for line in run(64, 1))])[2]


def test_a_log_with_only_a_steered_run_says_so():
    assert "may not be MIOpen's own pick" in load(["$ export MIOPEN_DEBUG_CONV_WINOGRAD=0", *run(64, 1)])[2]


def test_line_numbers_are_no_ranks():
    lines = [f"{number}:{line}" for number, line in enumerate([*run(64, 1), *run(128, 2)], 1)]
    assert load(lines)[0] == [(64, "ok", "84", [1]), (128, "ok", "84", [2])]


def test_output_that_interleaves_with_no_labels_is_not_guessed_at():
    first, second = run(64, 1), run(128, 2)
    results, _, warnings = load([*run(16, 3), first[0], second[0], *first[2:], *second[2:], *run(32, 4)])
    assert results == [(16, "ok", "84", [3]), (32, "ok", "84", [4])]
    assert ":6: skipped a command whose output is interleaved" in warnings
    results, _, warnings = load([line for pair in zip(run(64, 1), run(64, 1.25)) for line in pair])
    assert (sorted(results[0][3]), warnings) == ([1, 1.25], "")


def test_two_builds_are_never_averaged(tmp_path):
    results, document, warnings = load("driver_log/two-builds.log")
    assert (results, document["environment"]["rocm_version"]) == ([(64, "ok", "84", [57.9])], "7.2.0")
    assert "from ROCm 7.0.1" in warnings and "to ROCm 7.2.0" in warnings and "left out 1 other" in warnings
    agent("import", SAMPLES / "driver_log/two-builds.log", "--out", tmp_path)
    runs = [json.loads(path.read_text()) for path in sorted(tmp_path.iterdir())]
    assert [(one["build"]["date"][:10], one["results"][0]["time_ms"]) for one in runs] == [
        ("2026-01-05", [0.41]),
        ("2026-02-09", [57.9]),
    ]


def test_two_cards_are_never_averaged():
    lines = [*run(64, 1, 84, machine("2026-01-05")), *run(64, 1.5, 84, machine("2026-01-06", model="8 x MI355X"))]
    results, _, warnings = load(lines)
    assert results[0][3] == [1.5] and "MI300X" in warnings and "MI355X" in warnings


@pytest.mark.parametrize(
    "log, one, other",
    [
        (lambda x: [f"$ {x}/bin/{command()}", *run(64, 1)], "/opt/rocm-6.2.0", "/opt/rocm-6.4.1"),
        (lambda x: [f"$ LD_LIBRARY_PATH={x} {command()}", *run(64, 1)], "/old/lib", "/new/lib"),
        (lambda x: [f"$ export LD_LIBRARY_PATH={x}", f"$ {command()}", *run(64, 1)], "/old/lib", "/new/lib"),
        (lambda x: [f"$ module load {x}", "$ ./run.sh", *run(64, 1)], "rocm/6.2", "rocm/6.4"),
        (lambda x: [f"$ docker run {x} {command()}", *run(64, 1)], "rocm:6.2", "rocm:6.4"),
        (lambda x: [f"$ cat {x}", *run(64, 1)], "old.log", "new.log"),
        (lambda x: run(64, 1, 84, f"MIOpen(HIP): Info [f] Raw device name: {x}:xnack-"), "gfx90a", "gfx942"),
        (lambda x: run(64, 1, 84, f"MIOpen(HIP): Info [f] HIP version 6, MIOpen version {x}"), "3.2.0", "3.3.0"),
        (lambda x: run(64, 1, 84, machine(x)), "2026-01-05", "2026-03-05"),
        (lambda x: [f"{x}:{line}" for line in run(64, 1)], "mi250.log", "mi300.log"),
    ],
)
def test_repeats_of_different_origins_name_both(log, one, other):
    warnings = load([*log(one), *log(other)])[2]
    assert "yet become one result" in warnings and one in warnings and other in warnings
    assert "one result" not in load([*log(one), *log(one)])[2]
    assert "one result" not in load([*log(one), *(line.replace("-c 64", "-c 32") for line in log(other))])[2]


def test_ranks_and_a_traced_loop_are_plain_repeats():
    assert load([f"[rank{rank}]: {line}" for rank in (0, 1) for line in run(64, 1)])[2] == ""
    assert load([line for i in (1, 2) for line in (f"+ ./{command()}", f"+ tee {i}.log", *run(64, 1))])[2] == ""


def test_repeats_that_differ_severalfold_get_a_warning():
    assert "differ severalfold" in load([*run(64, 0.41), *run(64, 1.3)])[2]
    assert "differ severalfold" in load([*run(64, 0.41), *run(64, 30, 85)])[2]
    assert load([*run(64, 0.41), *run(64, 0.5)])[2] == ""


@pytest.mark.parametrize("model", ["1 x ", "8 x", "", "1 x Unknown", "0 x N/A"])
def test_a_log_without_a_gpu_model_asks_for_the_target(model):
    done = agent("import", "-", input="\n".join(run(64, 1, 84, machine("2026-01-05", model=model))))
    assert json.loads(done.stdout)["target"] == "miopen-driver"
    assert "set it with --target" in done.stderr


def test_a_log_pasted_into_markdown():
    assert load("driver_log/bold.md")[0] == [(64, "ok", "52", [5.118])]
    for form in ("**{}**", "`{}`", "<b>{}</b>", "> {}", "- {}", "* `{}`", "    {}", "{}  "):
        assert load([form.format(line) for line in run(64, 0.41)])[0] == [(64, "ok", "84", [0.41])], form
    lines = [f"```{command()}```", *(line.replace("0.410000", "**0.410000**") for line in timing(0.41))]
    assert load(lines)[0] == [(64, "ok", "84", [0.41])]


TEST_PERF = (SAMPLES / "test_perf/two-layers.csv").read_text().splitlines()
TWO_LAYERS = [(64, "ok", "84", [0.412]), (128, "ok", "88", [0.051])]


@pytest.mark.parametrize(
    "lines",
    [
        TEST_PERF,
        [line + "\r\r" for line in TEST_PERF],
        [line.replace(",", ";").replace("0.", "0,") for line in ["sep=,", *TEST_PERF, ",,,,,"]],
        [line.replace(",", "\t") for line in TEST_PERF],
        [",".join(f'"{cell}"' for cell in reversed(line.split(","))) for line in TEST_PERF],
        [f"{index},{line}".replace(",84,", ",84.0,") for index, line in zip(("", 0, 1), TEST_PERF)],
    ],
)
def test_a_csv_of_test_perf(lines):
    results, _, warnings = load(lines)
    assert (results, warnings) == (TWO_LAYERS, "")


def test_a_key_that_contradicts_its_command_is_a_warning():
    results, _, warnings = load([line.replace("NCHW", "NHWC-NHWC-NHWC") for line in TEST_PERF])
    assert results == TWO_LAYERS and "fdb_key is conv-fwd-fp16-nhwc-n8-c64" in warnings


def test_what_test_perf_writes_when_things_go_wrong():
    rows = [
        f"{command(1)},,,,,",
        f"/bin/sh: line 1: 7 Segmentation fault      (core dumped) {command(2)},0.5,,84,ConvBinWinogradRxSf2x3g1,",
        f"{command(3, '-F 0')},0.25,1,84,ConvBinWinograd,",
        f"{command(4)},0,5,1,84,Name,key",
        f"{command(5)},0.4",
        "MIOpenDriver bnorm -n 1,1,1,,,",
    ]
    results, document, warnings = load([TEST_PERF[0], *rows])
    assert results == [(1, "error", None, []), (2, "crashed", "84", []), (3, "ok", "84", [0.25])]
    assert document["results"][2]["problem"].startswith("conv-wgrad")
    assert document["results"][2]["solver"]["name"] == "ConvBinWinogradRxSf2x3g1"
    for cause in (":4: the command runs several", ":5: skipped a row, as its cells", "line 6", ":7: skipped a row"):
        assert cause in warnings
