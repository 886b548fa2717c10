"""Figures, and timing two sides in turns."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Figure:
    name: str
    value: float
    limit: float
    detail: str


def ratio(name: str, limit: float, ours: float, theirs: float, unit: str = "ms") -> Figure:
    return Figure(name, ours / theirs, limit, f"{ours:.2f} {unit} against {theirs:.2f} {unit}")


def timed(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def in_turns(rounds: int, *sides: Callable[[int], float]) -> list[list[float]]:
    """The times of each side, which is given the round's number. Who goes first alternates."""
    times: list[list[float]] = [[] for _ in sides]
    for number in range(rounds):
        for side, record in list(zip(sides, times))[:: 1 if number % 2 else -1]:
            record.append(side(number))
    return times


def typical(name: str, limit: float, ours: list[float], theirs: list[float]) -> Figure:
    figure = ratio(name, limit, statistics.median(ours), statistics.median(theirs))
    figure.detail += f"; of the means {statistics.mean(ours) / statistics.mean(theirs):.2f}"
    return figure
