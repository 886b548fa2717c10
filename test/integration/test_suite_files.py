"""Scripts, lists, tables and oneDNN's files as suites."""

import re

import pytest

from support.agent import agent
from support.paths import ROOT

SAMPLES = ROOT / "test" / "fuzz" / "seeds"
A = "convfp16 -n 8 -c 64 -H 56 -W 56 -k 64 -y 3 -x 3 -p 1 -q 1 -t 1 -F 1"
B = "convfp16 -n 8 -c 128 -H 28 -W 28 -k 256 -y 1 -x 1 -t 1 -F 1"
KEY_A = "conv-fwd-fp16-nchw-n8-c64-i56x56-k64-f3x3-p1x1-s1x1-d1x1-g1"
KEY_B = "conv-fwd-fp16-nchw-n8-c128-i28x28-k256-f1x1-p0x0-s1x1-d1x1-g1"
LOGGED = "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver"


def sample(name):
    return (SAMPLES / name).read_text()


def load(text, *flags, path="-"):
    """The counts by key, and the warnings."""
    done = agent("list", path, *flags, input=text)
    return {key: int(count) for count, key in re.findall(r"(\d+) +[\d.]+ +(conv-\S+)$", done.stdout, re.M)}, done.stderr


def refusal(text):
    return agent("list", "-", input=text, expect=2).stderr


def test_the_counts_of_uniq():
    assert list(load(sample("suite/uniq-counts.txt"))[0].values()) == [36, 4, 1]
    assert load(sample("suite/uniq-counts-bare.txt")) == ({KEY_A: 12, KEY_B: 3}, "")
    for form in ("{:7} " + LOGGED + " {}", "{:4} {}", "{} {}", "{}\t{}", "{}x MIOpenDriver {}", "{} x {}", "{},{}"):
        assert load(f"{form.format(12, A)}\n{form.format(3, B)}\n") == ({KEY_A: 12, KEY_B: 3}, ""), form
    assert load(f"      1 {A}\n      2 {B}\n      3 {A}\n") == ({KEY_A: 4, KEY_B: 2}, "")


@pytest.mark.parametrize(
    "form, meaning",
    [("{:6}\t{}", "line numbers"), ("  50{}  {}", "line numbers"), ("{} {}", "line numbers")]
    + [("4242 " + LOGGED + " {1}", "thread ids"), ("{}. {}", None), ("{}: {}", None)],
)
def test_other_numbers_are_no_counts(form, meaning):
    counts, said = load("".join(form.format(i + 1, line) + "\n" for i, line in enumerate((A, B, A))))
    assert counts == {KEY_A: 2, KEY_B: 1}
    assert f"for {meaning};" in said if meaning else said == ""


@pytest.mark.parametrize("name, cause", [("script.txt", "'${OPTS}'"), ("annotated.txt", "'-3.10 (-20.0%)")])
def test_what_follows_a_command_is_a_warning(name, cause):
    counts, said = load(sample(f"suite/{name}"))
    assert counts == {KEY_A: 1, KEY_B: 1} and cause in said and said.count("\n") == 1


@pytest.mark.parametrize(
    "tail",
    [' "$@"', " $*", "${OPTS}", " $(FLAGS)", " %OPTS%", "\t0.41", " 12", ",0.41,84", " -> slow", " (3x)", " – new"],
)
def test_any_tail_leaves_the_problem_alone(tail):
    counts, said = load(f"MIOpenDriver {A}{tail}\n")
    assert counts == {KEY_A: 1} and "ignored" in said


@pytest.mark.parametrize(
    "form",
    ["- {}", "* `{}`", "1. **MIOpenDriver {}**", "- [x] `MIOpenDriver {}`: slow", "| a | {} | 0.4 |", "```{}```"]
    + ["conv1: {}", '  "{}",', "./out/conv_driver.exe {}", "time $DRIVER {} 2>&1 | tee -a log"],
)
def test_a_command_is_found_in_any_list(form):
    assert load(f"{form.format(A)}\n{form.format(B)}\n")[0] == {KEY_A: 1, KEY_B: 1}


def test_the_drivers_echo_is_no_second_use():
    assert load(f"$ ./bin/MIOpenDriver {A}\nMIOpenDriver {A}\n" * 2) == ({KEY_A: 2}, "")


def test_a_command_that_mail_or_an_editor_changed():
    for text in (A.replace(" -y", "\n-y"), A.replace("-k ", "-k\n  "), A.replace(" -", " –")):
        assert load(f"MIOpenDriver {text}\n{B}\n") == ({KEY_A: 1, KEY_B: 1}, ""), text


def test_the_drivers_defaults_never_stand_in_for_sizes_that_are_missing():
    for line in ("MIOpenDriver conv is slow", "MIOpenDriver convfp16 -t 1 $SHAPE", "MIOpenDriver: conv_driver.hpp"):
        counts, said = load(f"{A}\n{line}\n")
        assert counts == {KEY_A: 1} and ":2: skipped" in said


def test_a_slip_within_a_command_is_still_an_error():
    for text, word in ((A.replace("-c", "c"), "c"), (A + " -H 56 56", "56"), (A + " -n 1,024", ",024")):
        assert f"expected a flag, found '{word}'" in refusal(text)
    assert "'$N', whose value the file does not give" in refusal(f"{A} -n $N")


def test_a_scripts_variables_and_loops_are_filled_in():
    script = f"""#!/bin/bash
export BATCH=${{1:-16}} OP=convfp16
BASE="./bin/MIOpenDriver $OP -t 1"
SHAPES=("{A[9:]}" "{B[9:]}")
for repeat in $(seq 3); do
  for shape in "${{SHAPES[@]}}"; do
    echo "MIOpenDriver $OP $shape -n $BATCH"
    $BASE $shape -n "$BATCH"
  done
done
"""
    assert load(script) == ({KEY_A.replace("n8", "n16"): 1, KEY_B.replace("n8", "n16"): 1}, "")
    assert [key.split("-")[4:8:3] for key in load(sample("suite/loops.txt"))[0]] == [
        [n, k] for n in ("n1", "n8") for k in ("k2", "k3")
    ]
    assert load(f"MIOpenDriver {A} && MIOpenDriver {B}; echo done") == ({KEY_A: 1, KEY_B: 1}, "")
    assert "depends on a condition" in load(f'N=1\nif [ "$1" ]; then N=8; fi\n{A} -n $N')[1]


def test_a_quoted_command_may_be_wrapped_between_any_two_words():
    words = f"MIOpenDriver {A} -m conv".split()
    for at in range(1, len(words)):
        assert load(f"> {' '.join(words[:at])}\n> {' '.join(words[at:])}\n> {B}") == ({KEY_A: 1, KEY_B: 1}, ""), at


@pytest.mark.parametrize(
    "header, row",
    [
        ("| calls | command |\n|--|--|", "| {1} | `MIOpenDriver {0}` |"),
        ("| Command | # Calls |\n|--|--:|", "| {0} | {1:,} |"),
        ("command,count", "MIOpenDriver {0},{1}"),
        (",count,command", '7,"{1:,}",{0}'),
        ("command\tuses", "{0}\t{1}"),
        ("command   count", "{0}   {1}"),
        ("The slow command", "{1} MIOpenDriver {0}"),
    ],
)
def test_a_tables_header_names_its_counts(header, row):
    assert load(f"{header}\n{row.format(A, 1036)}\n{row.format(B, 4)}\n") == ({KEY_A: 1036, KEY_B: 4}, "")


def test_a_tables_other_figures_are_no_counts():
    for header in ("time_us command", "time (us)  command"):
        counts, said = load(f"{header}\n412 {A}\n51 {B}\n")
        assert counts == {KEY_A: 1, KEY_B: 1} and "ignored the column 'time" in said
    assert "ignored the number before" in load(f"| 36 | {A} |")[1]
    assert "column 'count': 'many' is not a whole number" in refusal(f"command,count\n{A},many")


def test_only_what_a_script_runs_is_measured():
    for idle in (f'echo "running MIOpenDriver {B}"', f'CMD="{B}"; echo $CMD', f"old() {{\n  {B}\n}}"):
        counts, said = load(f"{idle}\nMIOpenDriver {A}\n")
        assert counts == {KEY_A: 1} and ":1: left out a command" in said
    assert load(f": <<'OLD'\n{B}\nOLD\n{A}\n") == ({KEY_A: 1}, "")
    assert load(f'echo "MIOpenDriver {B}" | sh\n{A}\n')[0] == {KEY_A: 1, KEY_B: 1}
    assert load(f'echo "MIOpenDriver {A}"\n') == ({KEY_A: 1}, "")


@pytest.mark.parametrize(
    "script",
    [
        "N=4\nrun() {\n  CMD -n $N\n}\nN=8\nrun\nN=16 run | tee log",
        'function run { CMD "$@"; }\nrun -n 8\nif run -n 16; then :; fi',
        "run()\n{\n  local N=$2\n  shift 2\n  CMD -n $N $*\n}\nN=16\nrun a 8 -t 1\nCMD -n $N",
        'one() { CMD -n $1 -i $n; }\nall() { for n in 8 16; do one "$n"; done; }\nall',
    ],
)
def test_a_function_runs_where_it_is_called(script):
    assert load(script.replace("CMD", f"MIOpenDriver {A}"))[0] == {KEY_A: 1, KEY_A.replace("n8", "n16"): 1}


def test_a_function_that_calls_itself_is_refused():
    assert "without end" in refusal(f"run() {{ {A}; run; }}\nrun")


def test_an_operation_in_a_variable():
    line = "./bin/MIOpenDriver " + A.replace("convfp16", "$CONV")
    assert load(f"CONV=convfp16\n{line}") == ({KEY_A: 1}, "")
    assert "its operation is in '$CONV'" in refusal(f"BIN=bin\n{line}")


@pytest.mark.parametrize(
    "text",
    [
        "c,k,input,filter,name,stride\n1024,8,9,3,conv #1,2",
        "c,k,input,filter,name,stride\n1024,8,9,3,conv # 1,2",
        "c,k,input,filter,stride # sizes, in order\n1024,8,9,3,2 # wide, and strided",
        "#,c,k,input,filter,stride\n1,1024,8,9,3,2",
        "| # | c | k | input | filter | stride |\n|-|-|\n| #1 | 1,024 | 8 | 9 | 3 | 2 |",
        'name,c,k,input,filter,stride\nStage 2,,,,,\na,"1,024",8,9,3,2',
        "name\tc\tk\tinput\tfilter\tstride\nStage 2\t\t\t\t\t\na\t1,024\t8\t9\t3\t2",
    ],
)
def test_a_spreadsheets_hashes_titles_and_thousands(text):
    assert load(text, "--direction", "fwd")[0] == {"conv-fwd-fp32-nchw-n32-c1024-i9x9-k8-f3x3-p0x0-s2x2-d1x1-g1": 1}


def test_what_a_spreadsheet_leaves_unclear_is_named():
    header = "name,c,k,input,filter\na,8,8,9,3\n"
    assert ":3: took a row for a comment" in load(header + "#2 conv,8,8,9,1")[1]
    assert ":3: skipped a row that holds only a title" in load(header + "Stage 2,,,,")[1]
    assert "no value for c" in refusal(header + "b;8;8;9;3")
    assert "'224,224' is not a size" in refusal(header + 'b,8,8,"224,224",3')
    assert "'64,000' is not a whole number" in refusal("c;k;input;filter\n64,000;8;9;3")


def table(*row, header="c,input,k,filter,stride,padding"):
    counts, said = load(f"{header}\n{','.join(row)}\n", "--direction", "fwd")
    (key,) = counts
    return key.removeprefix("conv-fwd-fp32-"), said


def test_a_one_tuple_makes_a_1d_layer():
    expected = "nchw-n32-c80-i1x3000-k384-f1x3-p0x1-s1x1-d1x1-g1"
    assert list(load(sample("suite/conv1d.csv"), "--direction", "fwd")[0]) == [f"conv-fwd-fp32-{expected}"]
    for sizes in (("(3000,)", "3", "1"), ("3000", "[3]", "1"), ("1x3000", "(3,)", "same"), ("3000", "3", "(1,)")):
        assert table("80", sizes[0], "384", sizes[1], "1", sizes[2]) == (expected, "")
    assert table("80", "torch.Size([3000])", "384", "(3, )", "1", "1") == (expected, "")
    assert table("80", "3000", "384", "(3, )", "1", "1") == (expected, "")
    key, said = table("80", "80x3000", "384", "(3,)", "1", "1")
    assert key == expected and "'80x3000'" in said
    assert "-i9x9-k4-f3x3-p1x1-s2x2" in table("8", "9", "4", "[3, 3]", "(2,)", "1")[0]
    assert "'9x9' and '(3,)'" in refusal("c input k filter\n8 9x9 4 (3,)")


@pytest.mark.parametrize("size", ["224x224x3", "3x224x224", "(3, 224, 224)"])
def test_a_size_that_includes_the_channels_is_quoted(size):
    key, said = table("3", size, "64", "3", "2", "3")
    assert key.startswith("ncdhw") and f"'{size}'" in said
    key, said = table("3", size, "64", "7x7", "2", "3")
    assert "-c3-i224x224-" in key and f"'{size}'" in said
    assert table("3", size, "64", "3", "ncdhw", header="c,input,k,filter,layout")[1] == ""


def test_a_heading_is_quoted_whole():
    for separator in (",", ", ", ";", "\t"):
        header = separator.join(("Layer name", "Input size", "Filter size", "c", "k"))
        assert "column 'Input size' is not one of" in refusal(f"{header}\n")
    assert "column 'Time on layer 2'" in table("8", "9", "4", "3", "1", header="c,input,k,filter,Time on layer 2")[1]


def test_the_wrong_kind_of_file_names_the_right_command():
    assert "is a find-db; use import" in refusal(sample("find_db/user.ufdb.txt"))
    assert "is Google Benchmark's output; use import" in refusal(sample("google_benchmark/dup.json"))
    assert "is a run document" in refusal(agent("import", SAMPLES / "google_benchmark/dup.json").stdout)
    assert "use run or list" in agent("import", SAMPLES / "suite/onednn.log", expect=2).stderr
    assert load(sample("test_perf/two-layers.csv"))[0] == {KEY_A: 1, KEY_B: 1}


SHAPE = "mb8_ic64oc64_ih56oh56kh3sh1dh0ph1_iw56ow56kw3sw1dw0pw1"
KEY = "conv-fwd-fp32-nhwc-n8-c64-i56x56-k64-f3x3-p1x1-s1x1-d1x1-g1"
TENSORS = "src_f32::blocked:acdb:f0 wei_f32:p:blocked:Acdb16a:f0 bia_undef::undef::f0 dst_f32::blocked:acdb:f0"


def record(start="onednn_verbose,exec,cpu", kind="convolution", way="forward_training", tensors=TENSORS, shape=SHAPE):
    return f"{start},{kind},jit:avx2,{way},{tensors},,alg:convolution_direct,{shape},1.25\n"


@pytest.mark.parametrize(
    "line",
    [
        sample("suite/onednn.log"),
        record(),
        record("dnnl_verbose,exec,cpu"),
        record("onednn_verbose,v0,1693533460272.561035,primitive,exec,gpu:0"),
        record("epoch 1: onednn_verbose,primitive,exec,cpu"),
        record("mkldnn_verbose,exec", tensors="fsrc:nhwc fwei:hwio fbia:x fdst:nhwc"),
    ],
)
def test_every_version_of_onednns_log(line):
    others = record("onednn_verbose,create:cache_miss,cpu") + record(kind="pooling", shape="mb8ic64_ih56oh28kh2")
    assert load(others + line * 3) == ({KEY: 3}, "")


def test_a_record_gives_direction_type_and_layout():
    mixed = TENSORS.replace("dst_f32", "dst_bf16").replace("acdb", "abcd")
    assert load(record(way="backward_data", tensors=mixed))[0] == {KEY.replace("fwd-fp32-nhwc", "dgrad-bf16-nchw"): 1}
    quantized = record(tensors=TENSORS.replace("src_f32", "src_u8"))
    assert load("     36 " + quantized)[0] == {KEY.replace("fp32", "int8"): 36}
    counts, said = load(record(tensors=TENSORS.replace("acdb", "aBcd16b")) + record()[:-30] + "\n" + record(kind="rnn"))
    assert counts == {KEY.replace("nhwc", "nchw"): 1}
    assert "'aBcd16b'" in said and ":2: skipped a convolution" in said and ":3: left out a recurrent layer" in said


def test_fpmath_gives_the_type_that_is_computed_in():
    counts, said = load(record() + record().replace(",,alg", ",attr-fpmath:bf16,alg"))
    assert counts == {KEY: 1, KEY.replace("fp32", "bf16"): 1} and "under fpmath bf16" in said
    counts, _ = load(f"--stag=axb --attr-fpmath=strict,f16,tf32 {SHAPE}")
    assert set(counts) == {KEY.replace("fp32", name) for name in ("fp32", "fp16", "tf32")}


@pytest.mark.parametrize(
    "line, shape",
    [
        ("mb8ic64ih56oc64oh56kh3ph1", "nchw-n8-c64-i56x56-k64-f3x3-p1x1-s1x1-d1x1-g1"),
        ("ic3ih224oc64oh112kh7sh2ph3", "nchw-n2-c3-i224x224-k64-f7x7-p3x3-s2x2-d1x1-g1"),
        ("g2ic4ih9iw8oc6oh9ow8kh3kw1dh1", "nchw-n2-c4-i9x8-k6-f3x1-p2x0-s1x1-d2x1-g2"),
        ('ic4oc6_iw27kw2_n"a"', "nchw-n2-c4-i1x27-k6-f1x2-p0x0-s1x1-d1x1-g1"),
        ("ic4oc6_id5od5kd3pd1", "ncdhw-n2-c4-i5x5x5-k6-f3x3x3-p1x1x1-s1x1x1-d1x1x1-g1"),
        ("./benchdnn --deconv --mode=P ic4ih7oc6oh14kh3sh2ph1", "nchw-n2-c4-i7x7-k6-f3x3-p1x1-s2x2-d1x1-g1-t1x1"),
        ("0:PASSED __REPRO: --conv --mb=5 --stag=axb ic4ih7oc6kh1", "nhwc-n5-c4-i7x7-k6-f1x1-p0x0-s1x1-d1x1-g1"),
        ("perf,cpu,jit,,--conv --mode=P ic4ih7oc6kh1,0.1,2", "nchw-n2-c4-i7x7-k6-f1x1-p0x0-s1x1-d1x1-g1"),
    ],
)
def test_benchdnns_descriptors(line, shape):
    assert load(line) == ({f"conv-fwd-fp32-{shape}": 1}, "")


def test_uneven_padding_keeps_the_output_and_warns():
    for line, part in (("ic3ih24oc8oh12kh3sh2ph0", "i24x24-k8-f3x3-p1"), ("ic3ih8oc8oh8kh2ph0", "i9x9-k8-f2x2-p0")):
        (key,), said = load(line)
        assert part in key and "padded alike on both sides" in said


def test_a_batch_file_of_benchdnn(tmp_path):
    (tmp_path / "shapes").write_text('mb8ic64ih56oc64oh56kh3ph1n"net:block*3"  # and two more\n')
    batch = tmp_path / "test"
    batch.write_text(
        "--reset --stag=axb\n--dir=FWD_B,FWD_D, \\\n  BWD_W\n--batch=shapes\n--reset --dt=bf16,f64 --batch=shapes\n"
        "--ip mb1ic3ih7oc5\n"
    )
    counts, said = load("", path=batch)
    assert counts == {KEY: 3, KEY.replace("fwd", "wgrad"): 3, KEY.replace("fp32-nhwc", "bf16-nchw"): 3}
    assert "'f64'" in said and "skipped a problem of --ip" in said
    assert len(load("", "--layer", "net:block", path=batch)[0]) == 3
    for text, cause in (("--batch=no", "is not a file"), ("--batch=test", "without end"), ("ic3ih7oc5kx3", "'kx3'")):
        batch.write_text(text)
        assert cause in agent("list", batch, expect=2).stderr
