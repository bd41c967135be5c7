"""Prints the CPU time of the probe's sampling thread, a line for each round: microseconds for a
sample, and milliseconds for a second. The loop is pure Python, 40 frames deep, so every sample has
to take the GIL from it. The first seconds of a job have the most samples."""

import sys
import time
from typing import Any

import numpy  # noqa: F401 (it starts the sampler)

ROUNDS, ROUND_SECONDS, DEPTH = 10, 0.5, 40

sampler: Any = vars(sys.modules["_feedscope.probe.sampler"])["_sampler"]
take_sample = sampler.sample
spent_ns: list[int] = []


def sample(*arguments: object) -> object:
    spent_ns.append(time.thread_time_ns())
    return take_sample(*arguments)


def work(depth: int) -> None:
    if depth:
        return work(depth - 1)
    end = time.monotonic() + ROUND_SECONDS
    while time.monotonic() < end:
        sum(range(100))


if __name__ == "__main__":
    sampler.sample = sample
    work(DEPTH)
    for _ in range(ROUNDS):
        first = len(spent_ns) - 1
        work(DEPTH)
        ns = spent_ns[-1] - spent_ns[first]
        print(ns / 1e3 / max(len(spent_ns) - 1 - first, 1), ns / 1e6 / ROUND_SECONDS)
