#!/usr/bin/env python3
"""Recurrent layers through PyTorch, for docs/rnn.md.

    against_pytorch.py agree PROGRAM KEY...   how far our reference (rnn_reference_*) is from PyTorch's fp64
    against_pytorch.py time RUN.json          times the layers of a run document on the GPU, and checks them
"""

import copy
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import torch
from torch.nn.utils.rnn import PackedSequence

KEY = re.compile(r"rnn-\w+-(\w+)-(\w+)-n(\d+)-t(\d+)-i(\d+)-h(\d+)-l(\d+)-d(\d)-b(\d)(?:-([a-z]+)(\w+))?")
TYPES = {"fp32": torch.float32, "tf32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
WARM_UP, SAMPLES = 3, 10


def module_of(key):
    _, cell, _, _, inputs, hidden, layers, ways, bias, _, _ = KEY.fullmatch(key).groups()
    kind = {"lstm": torch.nn.LSTM, "gru": torch.nn.GRU}.get(cell, torch.nn.RNN)
    more = {"nonlinearity": cell} if kind is torch.nn.RNN else {}
    return kind(int(inputs), int(hidden), int(layers), bias=bias == "1", bidirectional=ways == "2", **more)


def batches_of(lengths):
    return (numpy.arange(max(lengths))[:, None] < numpy.array(lengths)).sum(axis=1)


def forward(module, given, batches):
    """The outputs by our names, y packed."""
    states = (given["hx"], given["cx"]) if "cx" in given else given["hx"]
    if batches[0] == batches[-1]:
        y, last = module(given["x"].view(len(batches), batches[0], -1), states)
        y = y.flatten(0, 1)
    else:
        packed, last = module(PackedSequence(given["x"], torch.tensor(batches)), states)
        y = packed.data
    return {"y": y, **(dict(zip(("hy", "cy"), last)) if "cx" in given else {"hy": last})}


def backward(module, given, outputs):
    leaves = {name: given[name] for name in ("x", "hx", "cx") if name in given} | dict(module.named_parameters())
    found = torch.autograd.grad(list(outputs.values()), list(leaves.values()), [given["d" + name] for name in outputs])
    return {"d" + name: gradient for name, gradient in zip(leaves, found)}


def shapes_of(module, batches):
    ways = 2 if module.bidirectional else 1
    state = (module.num_layers * ways, batches[0], module.hidden_size)
    states = ("hx", "dhy", "cx", "dcy") if module.mode == "LSTM" else ("hx", "dhy")
    data = {"x": (sum(batches), module.input_size), "dy": (sum(batches), ways * module.hidden_size)}
    return data | dict.fromkeys(states, state)


def relative_error(found, expected):
    return ((found.double().flatten() - expected.flatten()).norm() / expected.norm()).item()


def disagreement(program, key, device="cpu"):
    """The relative L2 difference of each output."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, key, folder], check=True)
        ours = {file.name: torch.from_numpy(numpy.fromfile(file)).to(device) for file in Path(folder).iterdir()}
    module = module_of(key).double().to(device)
    module.load_state_dict({name: ours[name].view_as(value) for name, value in module.state_dict().items()})
    batches = batches_of(ours["lengths"].long().tolist())
    given = {name: ours[name].view(shape).requires_grad_() for name, shape in shapes_of(module, batches).items()}
    outputs = forward(module, given, batches)
    theirs = outputs | backward(module, given, outputs)
    return {name: relative_error(ours[name], value) for name, value in theirs.items()}


def lengths_of(key):
    """As protocol/ops/rnn/problem.cpp draws them."""
    _, _, batch, steps, *_, rule, text = KEY.fullmatch(key).groups()
    if rule is None:
        return [int(steps)] * int(batch)
    if rule == "listed":
        runs = [[*map(int, run.split("x")), 1] for run in text.split("_")]
        return [length for length, count, *_ in runs for _ in range(count)]
    shortest, seed = map(int, text.split("s"))
    lengths = [int(steps), shortest]
    for index in range(2, int(batch)):
        word = (seed + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            word = (word ^ word >> shift) * factor % 2**64
        fraction = (word >> 32) * (word % 2**32 if rule == "skewed" else 2**32) >> 32
        lengths.append(shortest + (fraction * (int(steps) - shortest + 1) >> 32))
    return sorted(lengths, reverse=True)


def time_and_check(key):
    """The median milliseconds of the forward and of the whole backward pass, and the worst output's error."""
    dtype = KEY.fullmatch(key)[1]
    torch.backends.cudnn.allow_tf32 = dtype == "tf32"
    with torch.device("cuda"):
        module = module_of(key).to(TYPES[dtype])
        batches = batches_of(lengths_of(key))
        given = {name: torch.rand(shape).mul(2).sub(1).to(TYPES[dtype]).requires_grad_()
                 for name, shape in shapes_of(module, batches).items()}  # fmt: skip
    times = []
    for _ in range(WARM_UP + SAMPLES):
        events = [torch.cuda.Event(enable_timing=True) for _ in range(3)]
        events[0].record()
        outputs = forward(module, given, batches)
        events[1].record()
        gradients = backward(module, given, outputs)
        events[2].record()
        events[2].synchronize()
        times.append([start.elapsed_time(end) for start, end in zip(events, events[1:])])
    exact = copy.deepcopy(module).double()
    wide = {name: value.detach().double().requires_grad_() for name, value in given.items()}
    expected = forward(exact, wide, batches)
    expected |= backward(exact, wide, expected)
    error = max(relative_error(value, expected[name]) for name, value in (outputs | gradients).items())
    return *map(statistics.median, zip(*times[WARM_UP:])), error


def main(command, path, *keys):
    if command == "agree":
        device = "cuda" if torch.cuda.is_available() else "cpu"
        worst = {key: max(disagreement(path, key, device).values()) for key in keys}
        for key, difference in worst.items():
            print(f"{difference:.1e} {key}")
        return 0 if all(difference < 1e-12 for difference in worst.values()) else 1
    for result in json.loads(Path(path).read_text())["results"]:
        if result["problem"].startswith("rnn-fwd-"):
            print("{:8.3f} ms {:8.3f} ms {:.1e}".format(*time_and_check(result["problem"])), result["problem"])
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
