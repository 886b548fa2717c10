"""Writes the convolutions and recurrent layers of a PyTorch model as a convwatch layer file.

    from convwatch_layers import write_layers
    write_layers(model, (images,), "mine.layers")

Or, for a model that a function makes without arguments:

    python3 convwatch_layers.py torchvision.models:resnet50 32x3x224x224 > resnet50.layers

The model runs forward once, on any device, in its present mode and under the caller's autocast.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import os
import re
import sys
import warnings
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping

import torch
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence
from torch.utils._python_dispatch import TorchDispatchMode

__all__ = ["layer_file", "write_layers"]

CONVOLUTION = "c input k filter stride padding dilation groups transposed output_padding batch dtype layout".split()
RECURRENT = "cell features hidden layers bidirectional bias projection dropout steps lengths batch dtype".split()
TYPES = {torch.float32: "fp32", torch.float16: "fp16", torch.bfloat16: "bf16"}


def yes_or_no(value: bool) -> str:
    return "yes" if value else "no"


def is_channels_last(tensor: torch.Tensor) -> bool:
    """By the order of the strides, since a tensor of one channel or one pixel is contiguous in both layouts."""
    channel, *pixel = tensor.stride()[1:]
    steps = [channel, *reversed(pixel)]
    return tensor.dim() > 3 and 0 < channel < pixel[0] and steps == sorted(steps)


class Table:
    """Layers in the order of their first use, each with the name of that use and a count."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns
        self.uses: dict[tuple[str, ...], list[str]] = {}

    def add(self, name: str, **cells: object) -> None:
        self.uses.setdefault(tuple(str(cells[column]) for column in self.columns), []).append(name)

    def lines(self) -> list[str]:
        rows = [["name", "count", *self.columns]]
        shapes: dict[str, int] = {}  # a module that is used at several sizes needs a name for each
        for cells, (name, *others) in self.uses.items():
            shapes[name] = shapes.get(name, 0) + 1
            rows.append([name if shapes[name] == 1 else f"{name}:{shapes[name]}", str(len(others) + 1), *cells])
        widths = [max(map(len, column)) for column in zip(*rows)]
        return ["", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)] if self.uses else []


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """Sees convolutions as the dispatcher does: functional calls too, and after padding and autocast."""

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = Table(CONVOLUTION)
        self.recurrent = Table(RECURRENT)
        self.left_out: dict[str, None] = {}
        self.running: list[str] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        operator = func.__name__.split(".")[0]
        # Tensors that were made in inference mode come here before conv2d and its kin become one operator.
        if re.fullmatch(r"conv(_transpose)?[123]d|_convolution_mode", operator) and func.namespace == "aten":
            with self:
                return func.decompose(*args, **(kwargs or {}))
        result = func(*args, **(kwargs or {}))
        if operator in ("convolution", "_convolution"):
            self.add_convolution(*args[:9])
        elif re.search(r"conv(olution|[123]d|_t)|quantized_(lstm|gru|rnn)", operator):
            self.leave_out(self.running[-1], f"it calls {func}")
        return result

    def leave_out(self, name: str, cause: str) -> None:
        self.left_out[f"{name} is left out, as {cause}"] = None

    def add_convolution(
        self, x: torch.Tensor, w: torch.Tensor, bias: Any, stride: list[int], padding: list[int],
        dilation: list[int], transposed: bool, output_padding: list[int], groups: int,
    ) -> None:
        name, rank = self.running[-1], w.dim() - 2

        def size(values: Iterable[int], neutral: int) -> str:
            """A 1D layer is a 2D one of height 1."""
            axes = [int(value) for value in values]
            return "x".join(map(str, [neutral] * (2 - rank) + (axes * rank)[:rank]))

        if x.dtype not in TYPES:
            return self.leave_out(name, f"its type is {x.dtype}")
        if x.numel() == 0:
            return self.leave_out(name, "its input is empty")
        if transposed and any(extra >= step for extra, step in zip(output_padding, stride)):
            return self.leave_out(name, "its output padding is not below its stride")
        layouts = ("ncdhw", "ndhwc") if rank == 3 else ("nchw", "nhwc")
        self.convolutions.add(
            name, c=x.shape[1], input=size(x.shape[2:], 1), k=w.shape[1] * groups if transposed else w.shape[0],
            filter=size(w.shape[2:], 1), stride=size(stride, 1), padding=size(padding, 0),
            dilation=size(dilation, 1), groups=groups, transposed=yes_or_no(transposed),
            output_padding=size(output_padding if transposed else [0], 0), batch=x.shape[0], dtype=TYPES[x.dtype],
            layout=layouts[is_channels_last(x) or is_channels_last(w)],
        )

    def add_recurrent(self, name: str, module: torch.nn.Module, output: Any) -> None:
        """The sizes come from the output, since a hook is not given an input that is passed by keyword."""
        y = output[0] if isinstance(output, tuple) else output
        lengths: list[int] = []
        if isinstance(y, PackedSequence):
            y, counts = pad_packed_sequence(y)
            lengths = sorted(counts.tolist(), reverse=True)
        elif isinstance(module, torch.nn.RNNCellBase):
            y = y.reshape(1, -1, y.shape[-1])
        elif y.dim() == 2:
            y = y.unsqueeze(1)
        elif module.batch_first:
            y = y.transpose(0, 1)
        if y.dtype not in TYPES:
            return self.leave_out(name, f"its type is {y.dtype}")
        is_lstm = isinstance(module, (torch.nn.LSTM, torch.nn.LSTMCell))
        self.recurrent.add(
            name, cell="lstm" if is_lstm else getattr(module, "nonlinearity", "gru"), features=module.input_size,
            hidden=module.hidden_size, layers=getattr(module, "num_layers", 1),
            bidirectional=yes_or_no(getattr(module, "bidirectional", False)), bias=yes_or_no(module.bias),
            projection=getattr(module, "proj_size", 0), dropout=f"{getattr(module, 'dropout', 0):g}",
            steps=y.shape[0], lengths=f"({','.join(map(str, lengths))})" if len(set(lengths)) > 1 else "-",
            batch=y.shape[1], dtype=TYPES[y.dtype],
        )

    @contextlib.contextmanager
    def watching(self, name: str, module: torch.nn.Module) -> Iterator[None]:
        def enter(*_: Any) -> None:
            self.running.append(name)

        def leave(_module: Any, _inputs: Any, output: Any) -> None:
            self.running.pop()
            if isinstance(module, (torch.nn.RNNBase, torch.nn.RNNCellBase)):
                self.add_recurrent(name, module, output)

        if isinstance(module, torch.jit.ScriptModule):
            if re.fullmatch("(LSTM|GRU|RNN)(Cell)?", getattr(module, "original_name", "")):
                self.leave_out(name, "TorchScript hides a recurrent layer's sizes")
            yield
        else:
            with module.register_forward_pre_hook(enter), module.register_forward_hook(leave):
                yield


@contextlib.contextmanager
def spare_buffers(model: torch.nn.Module) -> Iterator[None]:
    """Gives the model copies of its buffers, as a step in training mode moves batch norm's statistics."""
    slots = [
        (module, name, buffer)
        for module in model.modules()
        for name, buffer in module.named_buffers(recurse=False)
        if not torch.nn.parameter.is_lazy(buffer)
    ]
    copies = {id(buffer): buffer.clone() for _, _, buffer in slots}
    try:
        for module, name, buffer in slots:
            module._buffers[name] = copies[id(buffer)]
        yield
    finally:
        for module, name, buffer in slots:
            module._buffers[name] = buffer


def initialize_lazy(model: torch.nn.Module, arguments: tuple[Any, ...], keywords: Mapping[str, Any]) -> None:
    """Lazy modules cannot take their sizes under a dispatch mode, so they get a pass of their own."""
    lazy = [module for module in model.modules() if getattr(module, "has_uninitialized_params", bool)()]
    if lazy:
        with spare_buffers(model):
            model(*arguments, **keywords)
    for module in lazy:
        if hasattr(module, "reset_running_stats") and not getattr(module, "has_uninitialized_params", bool)():
            module.reset_running_stats()


def layer_file(model: torch.nn.Module, inputs: Any, keywords: Mapping[str, Any] | None = None) -> str:
    """The layer file for one call of `model`. `inputs` is its argument, or a tuple of its arguments.

    Warns of each layer that the file cannot describe. Raises ValueError if there is none that it can.
    """
    arguments = inputs if type(inputs) is tuple else (inputs,)
    recorder = Recorder()
    recorder.running.append(type(model).__name__)
    with torch.inference_mode(False), torch.no_grad(), contextlib.ExitStack() as stack:
        initialize_lazy(model, arguments, keywords or {})
        stack.enter_context(spare_buffers(model))
        for name, module in model.named_modules():
            stack.enter_context(recorder.watching(re.sub(r"[^\w./-]", "_", name or type(model).__name__), module))
        with recorder:
            model(*arguments, **(keywords or {}))
    for message in recorder.left_out:
        warnings.warn(message, stacklevel=2)
    tables = recorder.convolutions.lines() + recorder.recurrent.lines()
    if not tables:
        raise ValueError(f"{type(model).__name__} ran no convolution or recurrent layer that can be described")
    notes = [f"# {message}." for message in recorder.left_out]
    return "\n".join([f"# One forward pass of {type(model).__name__}.", *notes, *tables, ""])


def write_layers(
    model: torch.nn.Module, inputs: Any, path: str | os.PathLike[str], keywords: Mapping[str, Any] | None = None
) -> None:
    """Writes layer_file(model, inputs, keywords) to `path`, whose name becomes the suite's."""
    Path(path).write_text(layer_file(model, inputs, keywords), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", metavar="MODULE:NAME", help="a model, or a class or function that makes one")
    parser.add_argument("shapes", metavar="SHAPE", nargs="+", help="of each fp32 input, such as 32x3x224x224")
    arguments = parser.parse_args()
    for shape in arguments.shapes:
        if not re.fullmatch(r"\d+([x,]\d+)*", shape):
            parser.error(f"{shape!r} is not a shape such as 32x3x224x224")
    module, _, name = arguments.model.partition(":")
    sys.path.insert(0, "")
    with contextlib.redirect_stdout(sys.stderr):  # what the model prints is no part of the file
        try:
            found = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            parser.error(f"{arguments.model!r} is not a MODULE:NAME that can be imported: {error}")
        inputs = tuple(torch.zeros([int(size) for size in re.split("[x,]", shape)]) for shape in arguments.shapes)
        text = layer_file(found if isinstance(found, torch.nn.Module) else found(), inputs)
    sys.stdout.write(text)


if __name__ == "__main__":
    main()
