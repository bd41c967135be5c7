"""Prints the nanoseconds that the probe adds to a step, a line for each round.

Each round times the hook and the method that it replaced, in one process, on batches that cost
next to nothing. The clock is the thread's CPU time, which other work on the machine moves least.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import cast

ROUNDS, STEPS = 31, 1000


def make_loader(framework: str) -> Iterable[object]:
    if framework == "PyTorch":
        from torch.utils.data import DataLoader

        return cast("Iterable[object]", DataLoader(range(10**9), batch_size=None))
    import tensorflow as tf

    return cast("Iterable[object]", tf.data.Dataset.range(10**9))


def step_ns(fetch: Callable[..., object], batches: Iterator[object]) -> float:
    start_ns = time.thread_time_ns()
    for _ in range(STEPS):
        fetch(batches)
    return (time.thread_time_ns() - start_ns) / STEPS


if __name__ == "__main__":
    iterator = iter(make_loader(sys.argv[1]))
    hook = type(iterator).__next__
    for _ in range(ROUNDS):
        print(step_ns(hook, iterator) - step_ns(vars(hook)["__wrapped__"], iterator))
