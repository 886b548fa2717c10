"""Recurrent layers in layer files, MIOpenDriver commands and logs. The logs' numbers are invented."""

import json
import random
import re

import pytest

from support.agent import agent
from support.solvers import faulty

TINY = "rnn-{}-fp32-lstm-n6-t10-i4-h4-l2-d2-b1-listed10_9_7_5_3_1"
PLAIN = "rnn-{}-fp16-gru-n64-t75-i80-h1024-l1-d1-b0"
DIRECTIONS = ["fwd", "dgrad", "wgrad"]
TINY_FLAGS = "-n 6,5,5,4,4,3,3,2,2,1 -W 4 -H 4 -l 2 -b 1 -m lstm -p 0 -r 1 -q 0 -k 10"
PLAIN_FLAGS = "-n 64 -W 80 -H 1024 -l 1 -b 0 -m gru -p 0 -r 0 -q 0 -k 75"
HEADER = "name cell features hidden layers bidirectional lengths\n"


def load(text, *flags):
    """The counts by key, and the warnings."""
    done = agent("list", "-", *flags, input=text)
    return {key: int(count) for count, key in re.findall(r"(\d+) +[\d.]+ +(\w+-\S+)$", done.stdout, re.M)}, done.stderr


def forward(text, *flags):
    counts, said = load(text, "--direction", "fwd", *flags)
    return list(counts), said


def imported(text):
    done = agent("import", "-", "--target", "t", "--build", "b", input=text)
    return {result["problem"]: result for result in json.loads(done.stdout)["results"]}, done.stderr


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a lstm 4 4 2 yes (10,9,7,5,3,1)",
        HEADER + "a LSTM 4.0 4 2 TRUE [1, 3, 10, 9, 7, 5]",
        'Name,Mode,Input size,Hidden size,num_layers,Bidirectional,Lengths,Batch\na,LSTM,4,4,2,True,"10,9,7,5,3,1",6',
        "| cell | input | hidden | layers | bidirectional | lengths |\n|-|-|-|-|-|-|\n|lstm|4|4|2|1|10 9 7 5 3 1|",
        "batch = 64\ncell = lstm\nfeatures = 4\nhidden = 4\nlayers = 2\nbidirectional = yes\n"
        "name lengths\na (10,9,7,5,3,1)",
        TINY.format("fwd"),
        "name problem\na " + TINY.format("fwd"),
        f"MIOpenDriver rnn {TINY_FLAGS}",
        "rnn -n 6, 5, 5, 4, 4, 3, 3, 2, 2, 1, --seq_len 10 -W 4 -H 4 -l 2 -b 1 -m lstm -r 1",
        "./bin/MIOpenDriver rnn_seq -n 6 -W 4 -H 4 -l 2 -b 1 -m lstm -r 1 -k 12 -K 10,9,7,5,3,1 -a 1",
        "> MIOpenDriver rnn -n\n> 6,5,5,4,4,3,3,2,2,1 -W 4 -H 4 -l 2 -b 1 -m\n> lstm -r 1 -k 10",
        "for H in 4; do\n $DRIVER rnn -n 6,5,5,4,4,3,3,2,2,1 -W $H -H $H -l 2 -b 1 -m lstm -r 1 -k 10\ndone",
    ],
)
def test_every_way_to_write_one_layer(text):
    assert forward(text + "\n") == ([TINY.format("fwd")], "")


def test_the_drivers_defaults_and_short_lists():
    assert forward("MIOpenDriver rnn -t 1")[0] == ["rnn-fwd-fp32-tanh-n4-t1-i32-h32-l1-d1-b0"]
    assert forward("MIOpenDriver rnn_seqfp16 -t 1")[0] == ["rnn-fwd-fp16-tanh-n4-t10-i32-h32-l1-d1-b0"]
    for command in ("rnn -n 3,2 -k 5", "rnn_seq -n 3 -k 5 -K 5,5,1", "rnn -n 3,2,2,2,2,0 -k 9"):
        assert forward(command)[0] == ["rnn-fwd-fp32-tanh-n3-t5-i32-h32-l1-d1-b0-listed5x2_1"], command


def test_one_table_holds_both_kinds_and_a_convolutions_bias_column_is_still_its_own():
    keys, said = forward("name,c,input,k,filter,cell,features,hidden,steps\na,3,8,4,3,,,,\nb,,,,,gru,4,5,6\n")
    convolution = "conv-fwd-fp32-nchw-n32-c3-i8x8-k4-f3x3-p0x0-s1x1-d1x1-g1"
    assert keys == [convolution, "rnn-fwd-fp32-gru-n32-t6-i4-h5-l1-d1-b1"]
    assert said == ""
    assert "ignored the unknown column 'bias'" in load("c input k filter bias\n3 8 4 3 64\n")[1]


@pytest.mark.parametrize(
    "text, cause",
    [
        (HEADER + "a lstn 4 4 2 yes (3,1)", ":2: cell: 'lstn' is not one of"),
        (HEADER + "a lstm 4 4 2 yes (3,0)", ":2: lengths: '(3,0)' is not"),
        (HEADER + "a lstm 4 4 2 yes 1,024", ":2: lengths: '1,024' is not"),
        (HEADER + "a lstm 4 4 2 yes uniform", "no value for steps"),
        ("cell features hidden batch lengths\ngru 4 4 3 (3,1)", "batch is 3, but lengths lists 2"),
        ("cell features hidden steps lengths\ngru 4 4 2 (3,1)", "steps is 2, but the longest"),
        ("cell features hidden steps shortest\ngru 4 4 5 2", "shortest needs lengths"),
        ("cell features hidden steps n_layers\ngru 4 4 5 2", "column 'n_layers' is not one of name, count, cell"),
        ("rnn -n 3,4 -k 2", "must neither grow"),
        ("rnn -n 1,024 -k 2", "must neither grow"),
        ("rnn -n 4 -k 999999999999", "steps is 999999999999"),
        ("rnn -n 4 -H 1,024 -k 2", "expected a flag"),
        ("rnn -n 4 -K 3", "'-K' is not a flag of MIOpenDriver rnn"),
        ("rnn -n 4 -m LSTN", "--mode: 'LSTN' is not one of"),
        ("rnn_seq -n 2 -k 3 -K 4,1", "from 1 to -k"),
        ("rnn_seq -n 1 -K 4,1", "-K lists 2 lengths"),
        ("rnn-fwd-fp32-lstm-n0-t1-i1-h1-l1-d1-b1", "batch is 0"),
    ],
)
def test_mistakes_are_named(text, cause):
    assert cause in agent("list", "-", input=text + "\n", expect=2).stderr


def test_what_no_key_describes_is_said():
    header = "name cell features hidden layers steps dropout projection\n"
    keys, said = forward(header + "a gru 4 4 2 3 0.1 0\nb lstm 4 4 1 3 0 2")
    assert keys == ["rnn-fwd-fp32-gru-n32-t3-i4-h4-l2-d1-b1"]
    assert ":2: dropout has no" in said and ":3: left out a layer with a projection" in said
    keys, said = forward(f"rnn {TINY_FLAGS} -c 1 -U 1 -P 0.5\nrnn {TINY_FLAGS} -q 1\nrnn -n 4 -p 1")
    assert keys == [TINY.format("fwd")]
    assert all(word in said for word in ("inference", "dropout", "padded", ":3: skipped a command"))


def test_more_lengths_than_a_key_holds_become_the_nearest_distribution():
    lengths = [random.Random(i).randint(600, 1000) for i in range(254)] + [1000, 5]
    (key,), said = forward(HEADER + f"a lstm 4 4 1 no ({','.join(map(str, lengths))})")
    shortest = re.fullmatch(r"rnn-fwd-fp32-lstm-n256-t1000-i4-h4-l1-d1-b1-uniform(\d+)s1", key)[1]
    assert abs(int(shortest) - 600) < 30 and "cannot list so many" in said


@pytest.mark.parametrize("suite", ["rnn", "rnn-smoke"])
def test_built_in_suites_read_back_from_their_commands(suite):
    keys = agent("list", suite, "--format", "keys").stdout.split()
    assert load(agent("list", suite, "--format", "miopen-driver").stdout) == (dict.fromkeys(keys, 1), "")
    for varies in (True, False):
        assert {"lstm", "gru"} <= {key.split("-")[3] for key in keys if (key.count("-") == 11) == varies}
    assert {key.split("-")[3] for key in keys} == {"lstm", "gru", "tanh", "relu"}
    assert TINY.format("wgrad") in keys


def test_a_long_layers_command_lists_its_sequences_instead_of_its_steps():
    key = "rnn-dgrad-fp16-gru-n3-t5000-i8-h8-l1-d1-b1-listed5000_70_2"
    command = agent("list", key, "--format", "miopen-driver").stdout
    assert command.startswith("MIOpenDriver rnn_seqfp16 -n 3 -k 5000 ") and " -K 5000,70,2 -F 2 " in command
    assert load(command) == ({key: 1}, "")


def test_batch_and_type_apply_and_layout_does_not():
    table = agent("list", "rnn-smoke", "--batch", 3, "--dtype", "fp16", "--layout", "nhwc").stdout
    assert "rnn-smoke-fp16-n3: 27 problems" in table
    assert "rnn-fwd-fp16-lstm-n3-t10-i4-h4-l2-d2-b1-listed10_7_1" in table


def test_lists_of_types_and_layouts_give_each_recurrent_suite_that_exists_once(tmp_path):
    mixed = f"conv-fwd-fp32-nchw-n2-c4-i8x8-k4-f3x3-p0x0-s1x1-d1x1-g1\n{TINY.format('fwd')}\n"
    keys, said = forward(mixed, "--dtype", "int8")
    assert [key[:13] for key in keys] == ["conv-fwd-int8"] and "left out some layers, as a recurrent" in said
    assert "not trained in int8" in agent("list", "rnn", "--dtype", "int8", expect=2).stderr

    lists = ["--dtype", "fp32,int8", "--layout", "nchw,nhwc", "--batch", "2,3", "--layer", "tiny-packed"]
    flags = ["--backend", "onednn", "--sample-budget", 0, "--out", tmp_path / "runs"]
    done = agent("run", "rnn-smoke", *lists, *flags, env=faulty())
    suites = sorted(json.loads(file.read_text())["suite"] for file in (tmp_path / "runs").iterdir())
    assert suites == ["rnn-smoke-fp32-n2", "rnn-smoke-fp32-n3"]
    assert done.stderr.count("not trained in int8") == 1


def logged(operation, flags, direction):
    call = f"{operation} {flags}{' -c 0' if direction == 1 else ''} -F {direction} -t 1 -w 1\n"
    return call, f"MIOpen(HIP): Command [LogCmdRNN] ./bin/MIOpenDriver {call}"


@pytest.mark.parametrize("streams", [(0,), (1,), (0, 1)], ids=["stdout", "stderr", "both"])
def test_a_call_counts_once_though_miopen_logs_it_twice(streams):
    calls = [logged("rnn", TINY_FLAGS, bit) for bit in (1, 2, 4)] * 2 + [logged("rnnfp16", PLAIN_FLAGS, 1)]
    log = "".join(call[stream] for call in calls for stream in streams)
    assert load(log) == ({TINY.format(way): 2 for way in DIRECTIONS} | {PLAIN.format("fwd"): 1}, "")


def test_a_programs_own_table_of_sizes_does_not_hide_its_log():
    log = "batch_size seq_len hidden_size num_layers\n6 10 4 2\n" + logged("rnn", TINY_FLAGS, 1)[1]
    assert forward(log)[0] == [TINY.format("fwd")]


def timed(name, ms, headed):
    if not headed:
        return f"GPU Kernel Time {name} RNN Elapsed: {ms} ms\nWall-clock Time {name} RNN Elapsed: 9.5 ms\n"
    return (
        f"{name} RNN time results:\nlaunch#0, host_time= 80.0 ms, gpu_time= 81.0 ms\n"
        f"GPU Kernel Time Elapsed: {ms} ms\nWall-clock Time Elapsed: 9.5 ms\n"
    )


def driver_log(headed=True, flags=""):
    return (
        f"MIOpenDriver rnn {TINY_FLAGS} -t 1 -w 2{flags}\nPRNG seed: 12345678\n"
        + timed("Forward", 1.5, headed)
        + "verify lstm fwd \nForward RNN Verifies on CPU and GPU\nfinal hidden Verifies on CPU and GPU\n"
        "final cell Verifies on CPU and GPU\n"
        + timed("Backward Data", 2.5, headed)
        + timed("Backward Weights", 0.5, headed)
        + "verify lstm bwddata \nBackward RNN Data Verifies on CPU and GPU\n"
        "initial hidden state Verifies on CPU and GPU\ninital cell state Verifies on CPU and GPU\n"
        "verify lstm bwdwei \nBackward RNN Weights Verifies on CPU and GPU\n"
    )


def outcomes(results):
    return [(results[TINY.format(way)]["status"], results[TINY.format(way)].get("time_ms")) for way in DIRECTIONS]


HEALTHY = [("ok", [1.5]), ("ok", [2.5]), ("ok", [0.5])]


@pytest.mark.parametrize("headed", [True, False], ids=["since ROCm 6.3", "before"])
def test_the_drivers_output(headed):
    log = driver_log(headed)
    chatty = log.replace("PRNG seed: 12345678\n", "PRNG seed: 12345678\n" + "".join(logged("rnn", TINY_FLAGS, 1)))
    for text in (log, chatty):
        results, said = imported(text)
        assert (outcomes(results), re.findall(r":\d+: .*", said)) == (HEALTHY, [])
        assert results[TINY.format("fwd")]["solver"] == {"id": "0", "name": "miopenRNNdefault"}
    ranks = "".join(f"{rank}: {line}\n" for line in log.splitlines() for rank in (0, 1))
    assert outcomes(imported(ranks)[0]) == [(status, times * 2) for status, times in HEALTHY]


@pytest.mark.parametrize(
    "passing, failing, way, words",
    [
        ("final cell", "final cell state", "fwd", "of the final cell state failed"),
        ("inital cell state", "difference at inital cell state", "dgrad", "cell state's gradient failed"),
        ("Backward RNN Weights", "Backward RNN Weights", "wgrad", "verification failed"),
    ],
)
def test_a_failed_verdict_of_any_output_makes_its_pass_wrong(passing, failing, way, words):
    results, _ = imported(driver_log().replace(f"{passing} Verifies on CPU and GPU", f"{failing} FAILED: 0.035"))
    assert [status for status, _ in outcomes(results)] == ["wrong" if way == one else "ok" for one in DIRECTIONS]
    wrong = results[TINY.format(way)]
    assert wrong["error"]["value"] == 0.035 and words in wrong["detail"]
    # The driver computes a backward pass on zeros unless it runs those before it.
    assert list(load(wrong["reproduce"])[0]) == [TINY.format(one) for one in DIRECTIONS[: DIRECTIONS.index(way) + 1]]


def test_a_lone_backward_pass_is_not_really_verified():
    log = f"MIOpenDriver rnn {TINY_FLAGS} -t 1 -F 4\n{timed('Backward Weights', 1, True)}"
    assert "verified on zeros" in imported(log + "Backward RNN Weights Verifies on CPU and GPU\n")[1]


def test_the_time_of_a_call_that_failed_is_no_result():
    log = f"MIOpenDriver rnn {TINY_FLAGS} -t 1 -V 0 -F 3\nMIOpen Error: rnn.cpp:1: Workspace is required\n"
    results, _ = imported(log + timed("Forward", 0.01, True) + timed("Backward Data", 2, True))
    assert [result["status"] for result in results.values()] == ["error", "ok"]


def test_other_algorithms_are_candidates_and_inference_is_kept_apart():
    inference = f"MIOpenDriver rnn {TINY_FLAGS} -t 1 -V 0 -F 1 -c 1\n{timed('Forward', 0.7, True)}"
    results, _ = imported(driver_log(flags=" -a 1").replace("1.5 ms", "2 ms") + driver_log() + inference)
    assert outcomes(results) == HEALTHY
    (candidate,) = results[TINY.format("fwd")]["candidates"]
    assert (candidate["solver"]["id"], candidate["time_ms"]) == ("1", [2])
    assert results[f"bench:miopen-driver/{TINY.format('fwd')}/inference"]["time_ms"] == [0.7]
