"""The one HIP worker on each card: its kernels through the real hiprtc, and what it makes of the runtime."""

import shutil

import pytest

from support.paths import BUILD
from support.runs import key

PROBLEM = key("fwd", n=2, c=4, size=8, k=4, f=3)
NAMELESS = "AMD Radeon Graphics"


def kernel_cache(machine):
    return machine.folder / ".cache/convwatch/kernels"


# The last column is the architecture's number in a code object's ELF header.
@pytest.mark.parametrize(
    "card, target, machine_number",
    [
        ("gfx90a:sramecc+:xnack- 104 AMD Instinct MI210", "mi210", 0x3F),
        (f"gfx942:sramecc+:xnack- 304 {NAMELESS}", "gfx942-304cu", 0x4C),
        (f"gfx950:sramecc+:xnack- 256 {NAMELESS}", "gfx950-256cu", 0x4F),
        ("gfx1100 48 AMD Radeon RX 7900 XTX", "radeon-rx-7900-xtx", 0x41),
    ],
    ids=["gfx90a", "gfx942", "gfx950", "gfx1100"],
)
def test_our_kernels_compile_for_the_card_and_it_gets_its_own_target(machine, card, target, machine_number):
    outcome = machine.run(PROBLEM, STAND_IN_CARD=card)
    assert "the check compared 0" in outcome.result["detail"]
    assert [event for event in outcome.events if event.startswith("code")] == [f"code for machine {machine_number}"] * 2
    assert {"launch cw_fill", "launch cw_narrow_fp32", "launch cw_merge"} <= set(outcome.events)
    assert outcome.document["target"] == f"{target}.miopen.heuristic"


def test_compiled_kernels_are_kept_and_a_damaged_entry_is_made_again(machine):
    def entries():
        return {file: (file.stat().st_ino, file.stat().st_size) for file in kernel_cache(machine).iterdir()}

    machine.run(PROBLEM)
    before = entries()
    machine.run(PROBLEM)
    assert entries() == before

    # The small modules, which are quick to compile.
    damaged = {file: file.read_bytes() for file, (_, size) in before.items() if size < 100_000}
    for file, content in damaged.items():
        file.write_bytes(content[:1000])
    assert "launch cw_fill" in machine.run(PROBLEM).events
    assert [file.stat().st_size == len(content) for file, content in damaged.items()].count(True) == 1
    for file, content in damaged.items():
        file.write_bytes(content)


def test_a_cache_that_cannot_be_written_only_costs_time(machine):
    assert "launch cw_narrow_fp32" in machine.run(PROBLEM, XDG_CACHE_HOME="/proc/unwritable").events


def test_a_card_that_the_compiler_does_not_know_is_said_once(machine):
    outcome = machine.run("smoke", STAND_IN_CARD="gfx9999 64 AMD Future")
    assert outcome.code == 3
    assert "libhiprtc.so.6" in outcome.output and "our kernels for gfx9999" in outcome.output


def test_timing_events_have_no_system_fence_and_the_gate_runs(machine):
    events = machine.agent("run", PROBLEM, "--select", "immediate", "--sample-budget", 0.01).events
    assert f"event {0x20000000}" in events
    assert "launch cw_hold" in events


@pytest.mark.parametrize(
    "card, cause",
    [("gfx90a:sramecc+:xnack- 104", "gfx90a has no TF32"), ("gfx942:sramecc+:xnack- 304", "this MIOpen has no TF32")],
)
def test_tf32_needs_both_the_card_and_the_library(machine, card, cause):
    result = machine.run(PROBLEM.replace("fp32", "tf32"), STAND_IN_CARD=card).result
    assert result["status"] == "unsupported" and cause in result["detail"]


def test_the_runtime_is_the_one_that_the_library_loads_and_is_part_of_its_identity(machine):
    nightly = machine.folder / "nightly/lib"
    shutil.copytree(BUILD / "test/doubles/hip", nightly, ignore=shutil.ignore_patterns("CMakeFiles"))
    shutil.copy(machine.root / "usr/lib/x86_64-linux-gnu/libMIOpen.so.1", nightly)
    for runtime in nightly.glob("libamdhip64.so*"):
        runtime.write_bytes(runtime.read_bytes() + b"another build")

    mixed = machine.run(PROBLEM, "--library", nightly.parent)
    assert f"not on the HIP runtime beside it: put {nightly} first" in mixed.output
    whole = machine.run(PROBLEM, "--library", nightly.parent, STAND_IN_FOLDER=nightly)
    assert "HIP runtime beside" not in whole.output
    before, after = mixed.document["environment"], whole.document["environment"]
    assert {name for name in after if name.endswith("sha256") and before[name] != after[name]} == {
        "library_sha256",
        "runtime_sha256",
    }


def test_a_launch_is_captured_and_a_spoilt_capture_costs_no_result(machine):
    outcome = machine.run(PROBLEM)
    assert outcome.result["kernels"]
    for kernel in outcome.result["kernels"]:
        assert f"launch {kernel['name']}" in outcome.events
        assert (kernel["registers"], kernel["shared_bytes"], kernel["scratch_bytes"]) == (96, 4096, 16)

    suite = machine.folder / "two.txt"
    suite.write_text(PROBLEM + "\n" + PROBLEM.replace("-n2-", "-n3-"))
    spoilt = machine.run(suite, "--direction", "all", STAND_IN_SPOILS_CAPTURE=1)
    assert ["kernels" in result for result in spoilt.results] == [False, False]
    assert spoilt.events.count("launch cw_narrow_fp32") >= 2
