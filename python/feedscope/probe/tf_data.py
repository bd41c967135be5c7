"""Iterating over a tf.data pipeline from Python."""

from __future__ import annotations

import sys
from time import monotonic_ns
from types import ModuleType
from typing import Any

from . import hooks, iteration, tf_stages
from .hooks import Function, guarded


def is_eager() -> bool:
    return bool(sys.modules["tensorflow.python.eager.context"].executing_eagerly())


@guarded
def note_graph() -> None:
    if iteration.is_watched_here():
        hooks.note(
            f"batches are taken inside a tf.function at {hooks.find_site()}, where steps and waits "
            "cannot be measured; take each in Python and pass it to the function"
        )


@guarded
def watch_iterator(iterator: Any, dataset: Any, asked_ns: int, ready_ns: int) -> None:
    # Training and validation data often come from one function: the loop's line tells them apart.
    settings = [("framework", "tensorflow"), ("site", hooks.find_site())]
    watch = iteration.Watch(lambda: [*settings, *tf_stages.describe(dataset)], asked_ns, ready_ns)
    vars(iterator)[iteration.ATTRIBUTE] = watch


def hook_init(original: Function) -> Function:
    def init(self: Any, dataset: Any = None, *arguments: Any, **keywords: Any) -> None:
        asked_ns = monotonic_ns()
        original(self, dataset, *arguments, **keywords)
        if dataset is not None and iteration.is_watched_here() and is_eager():
            watch_iterator(self, dataset, asked_ns, monotonic_ns())

    return init


def hook_fetch(original: Function) -> Function:
    out_of_range = sys.modules["tensorflow.python.framework.errors_impl"].OutOfRangeError
    timed = iteration.time_fetch(original, (StopIteration, out_of_range))

    def fetch(iterator: Any) -> Any:
        if is_eager():
            return timed(iterator)
        note_graph()
        return original(iterator)

    return fetch


def hook(module: ModuleType) -> None:
    hooks.replace(module.OwnedIterator, "__init__", hook_init)
    for name in ("__next__", "get_next"):
        hooks.replace(module.OwnedIterator, name, hook_fetch)
