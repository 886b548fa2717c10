"""Layer files that convwatch_layers.py writes for real PyTorch models, read by the real agent."""

import os
import re
import runpy
import subprocess
import sys

import pytest

from support.agent import agent
from support.paths import ROOT

torch = pytest.importorskip("torch")
nn = torch.nn
SCRIPT = ROOT / "workloads" / "pytorch" / "convwatch_layers.py"
layer_file, write_layers = map(runpy.run_path(str(SCRIPT)).get, ("layer_file", "write_layers"))
REFLECTING = nn.Conv2d(4, 6, 3, padding=1, padding_mode="reflect")


def listed(text):
    """Name, count and the forward key's fields for each layer, and the warnings."""
    done = agent("list", "-", "--direction", "fwd", input=text)
    return re.findall(r"^(\S+) +(\d+) +[\d.]+ +conv-fwd-(\S+)$", done.stdout, re.M), done.stderr


class Calls(nn.Module):
    def __init__(self, call, **modules):
        super().__init__()
        self.call = call
        for name, module in modules.items():
            self.add_module(name, module)

    def forward(self, *arguments, **keywords):
        return self.call(self, *arguments, **keywords)


def test_torchvisions_resnet50_is_the_built_in_suite(tmp_path):
    pytest.importorskip("torchvision")
    path = tmp_path / "resnet50.layers"
    path.write_bytes(subprocess.check_output([sys.executable, SCRIPT, "torchvision.models:resnet50", "2x3x224x224"]))
    ours = agent("list", path)
    assert (ours.stdout, ours.stderr) == (agent("list", "resnet50", "--batch", "2").stdout, "")


@pytest.mark.parametrize(
    "module, shape, key",
    [
        (nn.Conv1d(4, 6, 3, 2, 1), (2, 4, 30), "nchw-n2-c4-i1x30-k6-f1x3-p0x1-s1x2-d1x1-g1"),
        (nn.Conv2d(4, 6, (3, 5), padding="same", dilation=2), (4, 9, 8), "nchw-n1-c4-i9x8-k6-f3x5-p2x4-s1x1-d2x2-g1"),
        (REFLECTING, (2, 4, 9, 8), "nchw-n2-c4-i11x10-k6-f3x3-p0x0-s1x1-d1x1-g1"),
        (nn.Conv3d(3, 6, 3, (1, 2, 2)), (2, 3, 3, 9, 8), "ncdhw-n2-c3-i3x9x8-k6-f3x3x3-p0x0x0-s1x2x2-d1x1x1-g1"),
        (nn.ConvTranspose1d(4, 6, 4, 2, 1), (2, 4, 9), "nchw-n2-c4-i1x9-k6-f1x4-p0x1-s1x2-d1x1-g1-t0x0"),
        (nn.ConvTranspose2d(4, 6, 3, 2, 1, 1, 2), (2, 4, 9, 8), "nchw-n2-c4-i9x8-k6-f3x3-p1x1-s2x2-d1x1-g2-t1x1"),
        (nn.ConvTranspose3d(4, 6, 2, 2), (4, 3, 3, 3), "ncdhw-n1-c4-i3x3x3-k6-f2x2x2-p0x0x0-s2x2x2-d1x1x1-g1-t0x0x0"),
    ],
)
def test_each_kind_of_convolution(module, shape, key):
    assert listed(layer_file(nn.Sequential(module), torch.zeros(shape))) == ([("0", "1", f"fp32-{key}")], "")


def test_functional_calls_shared_modules_autocast_and_layout():
    def call(self, x, *, weight):
        self.head(self.head(x))
        self.head(x[:, :, :4].contiguous())
        return nn.functional.conv2d(x.contiguous(memory_format=torch.channels_last), weight, stride=2)

    with torch.inference_mode(), torch.autocast("cpu"):
        model = Calls(call, head=nn.Conv2d(4, 4, 1))
        text = layer_file(model, (torch.zeros(2, 4, 8, 8),), {"weight": torch.zeros(5, 4, 3, 3)})
    assert listed(text) == (
        [
            ("head", "2", "bf16-nchw-n2-c4-i8x8-k4-f1x1-p0x0-s1x1-d1x1-g1"),
            ("head:2", "1", "bf16-nchw-n2-c4-i4x8-k4-f1x1-p0x0-s1x1-d1x1-g1"),
            ("Calls", "1", "bf16-nhwc-n2-c4-i8x8-k5-f3x3-p0x0-s2x2-d1x1-g1"),
        ],
        "",
    )


def test_the_model_is_left_as_it_was(tmp_path):
    model = nn.Sequential(nn.Conv2d(1, 2, 1), nn.BatchNorm2d(2))
    before = {name: value.clone() for name, value in model.state_dict().items()}
    write_layers(model, torch.rand(2, 1, 4, 4), tmp_path / "mine.layers")
    assert all(torch.equal(value, before[name]) for name, value in model.state_dict().items())
    assert model.training and not model[0]._forward_hooks
    assert "mine-fp32-nchw-n2: 3 problems" in agent("list", tmp_path / "mine.layers").stdout


@pytest.mark.parametrize("form, layout", [(torch.channels_last, "nhwc"), (torch.contiguous_format, "nchw")])
def test_one_channel_or_one_pixel_keeps_the_layout(form, layout):
    model = nn.Sequential(nn.Conv2d(1, 8, 3), nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 4, 1)).to(memory_format=form)
    layers, _ = listed(layer_file(model, torch.zeros(2, 1, 8, 8).to(memory_format=form)))
    assert [key.split("-")[1] for _, _, key in layers] == [layout] * 2


@pytest.mark.filterwarnings("ignore:Lazy modules")
def test_lazy_and_inference_models_give_the_plain_ones_file():
    def build():
        convolutions = nn.Conv2d(3, 8, 3, padding="same"), nn.ConvTranspose2d(8, 8, 2)
        return nn.Sequential(*convolutions, nn.BatchNorm2d(8)), torch.rand(2, 3, 8, 8)

    expected = layer_file(*build())
    with torch.inference_mode():
        model, x = build()
        assert layer_file(model, x) == expected
    assert layer_file(model, x) == expected
    lazy = nn.Sequential(nn.LazyConv2d(8, 3, padding="same"), nn.LazyConvTranspose2d(8, 2), nn.LazyBatchNorm2d())
    assert layer_file(lazy, build()[1]) == expected
    assert not lazy[2].running_mean.any()


def test_recurrent_layers_are_written_and_read():
    def call(self, x):
        x = self.front(x).transpose(1, 2)
        self.lstm(nn.utils.rnn.pack_padded_sequence(x, [4, 10, 7], batch_first=True, enforce_sorted=False))
        self.gru(input=x)
        return [self.cell(x[:, step]) for step in range(10)]

    model = Calls(
        call,
        front=nn.Conv1d(2, 8, 1),
        lstm=nn.LSTM(8, 16, 2, bidirectional=True),
        gru=nn.GRU(8, 5, batch_first=True, bias=False),
        cell=nn.RNNCell(8, 6, nonlinearity="relu"),
    )
    text = layer_file(model, torch.zeros(3, 2, 10))
    assert [" ".join(line.split()) for line in text.splitlines()[-4:]] == [
        "name count cell features hidden layers bidirectional bias projection dropout steps lengths batch dtype",
        "lstm 1 lstm 8 16 2 yes yes 0 0 10 (10,7,4) 3 fp32",
        "gru 1 gru 8 5 1 no no 0 0 10 - 3 fp32",
        "cell 10 relu 8 6 1 no yes 0 0 1 - 3 fp32",
    ]
    keys = agent("list", "-", "--direction", "fwd", "--format", "keys", input=text)
    assert (keys.stdout.split()[1:], keys.stderr) == (
        [
            "rnn-fwd-fp32-lstm-n3-t10-i8-h16-l2-d2-b1-listed10_7_4",
            "rnn-fwd-fp32-gru-n3-t10-i8-h5-l1-d1-b0",
            "rnn-fwd-fp32-relu-n3-t1-i8-h6-l1-d1-b1",
        ],
        "",
    )


def test_a_layer_that_no_file_describes_is_a_warning():
    model = Calls(lambda self, x: self.b(self.a(x).double()), a=nn.Conv2d(1, 1, 1), b=nn.Conv2d(1, 1, 1).double())
    with pytest.warns(UserWarning, match="b is left out, as its type is torch.float64"):
        assert len(listed(layer_file(model, torch.zeros(1, 1, 2, 2)))[0]) == 1
    with pytest.raises(ValueError, match="Linear ran no convolution"):
        layer_file(nn.Linear(2, 2), torch.zeros(2))


def test_pytorchs_onednn_log_gives_the_same_layer():
    code = "import torch; x = torch.ones(2, 16, 20, 30).contiguous(memory_format=torch.channels_last); "
    code += "[torch.nn.Conv2d(16, 32, (3, 5), (2, 1), (1, 4), (1, 2), 2)(x) for _ in range(3)]"
    log = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"DNNL_VERBOSE": "1"}, text=True)
    if not torch.backends.mkldnn.is_available():
        pytest.skip("this PyTorch has no oneDNN")
    table = agent("list", "-", input=log).stdout
    assert re.search(r" 3 .* conv-fwd-fp32-n...-n2-c16-i20x30-k32-f3x5-p1x4-s2x1-d1x2-g2\n", table)
