"""Timing a framework's iterator: each call for a batch is a step, and its length is the wait."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from time import monotonic_ns
from typing import Any

from .. import marks
from ..marks import thread_state
from . import hooks
from .hooks import Function, guarded

# In order, since a name may be repeated.
Settings = Sequence[tuple[str, object]]

ATTRIBUTE = "_feedscope_watch"
REMEMBERED_LOADERS = 256

# The last pass of each loader, by its process and settings.
_loaders: dict[object, tuple[int, weakref.ref[marks.Pass]]] = {}


def begin_pass(settings: Settings, asked_ns: int, ready_ns: int) -> marks.Pass:
    """Equal settings mean the same loader, unless that is in the middle of a pass."""
    key = (os.getpid(), tuple(settings))
    loader, last = _loaders.pop(key, (0, None))
    if not loader or getattr(last and last(), "is_open", False):
        loader = marks.new_loader({})
        for name, value in settings:
            marks.send_setting(loader, name, value)
    current = marks.Pass(loader, asked_ns, ready_ns)
    if len(_loaders) >= REMEMBERED_LOADERS:
        _loaders.clear()
    _loaders[key] = (loader, weakref.ref(current))
    return current


@guarded
def is_watched_here() -> bool:
    """A thread that Python did not start is a framework's own, such as tf.data's for a generator,
    and no loop waits in it."""
    thread = vars(threading)["_active"].get(threading.get_ident())
    is_pythons = thread is not None and type(thread).__name__ != "_DummyThread"
    return is_pythons and not marks.is_silent()


class Watch:
    """Follows one iterator, which holds it. The pass is sent when the first batch is asked for:
    only then is its role known, and an iterator that is never used is no pass."""

    def __init__(self, describe: Callable[[], Settings], asked_ns: int, ready_ns: int) -> None:
        self.describe = describe
        self.made_ns = (asked_ns, ready_ns)
        self.current: marks.Pass | None = None
        self.is_over = False

    @guarded
    def begin(self) -> marks.Pass | None:
        if self.is_over or not is_watched_here():
            return None
        if threading.current_thread() is not threading.main_thread():
            hooks.note(
                "batches were taken outside the main thread: if that thread only passes them on, "
                "training waited less than it did"
            )
        self.current = begin_pass(self.describe(), *self.made_ns)
        return self.current

    def before_end(self, current: marks.Pass) -> None:
        """The last chance to send marks of this pass."""

    @guarded
    def end(self, asked_ns: int | None = None, told_ns: int = 0, ran_out: bool = False) -> None:
        current, self.current, self.is_over = self.current, None, True
        if current is None:
            return
        self.before_end(current)
        if asked_ns is None:
            current.leave()
        else:
            current.end(asked_ns, told_ns, ran_out)

    def __del__(self) -> None:
        if self.current is not None:
            self.end()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the iterator, made for a checkpoint, is not followed."""
        return type(None), ()


def call_as_owner(owner: object, function: Function, *arguments: Any, **keywords: Any) -> Any:
    outer, thread_state.owner = thread_state.owner, owner
    try:
        return function(*arguments, **keywords)
    finally:
        thread_state.owner = outer


def time_fetch(
    original: Function, endings: tuple[type[BaseException], ...], is_end: Function | None = None
) -> Function:
    """Makes the hook for a method that gives a batch. At the end it raises one of `endings`, or
    gives something that `is_end`."""

    def fetch(iterator: Any, *arguments: Any, **keywords: Any) -> Any:
        watch = getattr(iterator, ATTRIBUTE, None)
        if watch is None or thread_state.owner is not None or not hooks.is_active:
            return original(iterator, *arguments, **keywords)
        current = watch.current or watch.begin()
        if current is None:
            return original(iterator, *arguments, **keywords)
        thread_state.owner = watch
        asked_ns = monotonic_ns()
        try:
            batch = original(iterator, *arguments, **keywords)
        except endings:
            watch.end(asked_ns, monotonic_ns(), True)
            raise
        finally:
            thread_state.owner = None
        ready_ns = monotonic_ns()
        if is_end is not None and is_end(batch):
            watch.end(asked_ns, ready_ns, True)
        else:
            current.step(asked_ns, ready_ns)
        return batch

    return fetch
