"""ResNet-50's layers as results, for tests that need a whole model."""

from support.paths import ROOT
from support.runs import key, result


def layers():
    """(name, count, arguments of `key`) for each distinct convolution."""
    for line in (ROOT / "workloads" / "sets" / "resnet50.layers").read_text().splitlines():
        if line.startswith(("conv", "layer")):
            name, count, c, size, k, f, stride, _ = (word.split("x")[0] for word in line.split())
            yield name, int(count), {"c": int(c), "size": int(size), "k": int(k), "f": int(f), "stride": int(stride)}


def resnet50(rng, measure, directions=("wgrad",), dtype="fp32", counted=True):
    """`measure(layer, direction)` gives milliseconds and a solver; 0.2% of noise is added."""
    results = []
    for name, count, shape in layers():
        for direction in directions:
            ms, solver = measure(name, direction)
            problem = key(direction, dtype=dtype, **shape)
            results.append(result(problem, ms * rng.gauss(1, 0.002), solver, layer=name, count=count if counted else 1))
    return results
