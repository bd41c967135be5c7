"""Which worker made each batch and when, and when it was taken.

The two records are paired by the worker's thread id and the batch's number, which counts that
worker's batches from 0 in each pass. src/trace/loader_records.h describes them.
"""

from __future__ import annotations

from time import monotonic_ns

from . import hooks, records
from .hooks import Function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MADE_BATCH, RECEIVED_BATCH, WORKER_START = 23, 35, 80


@hooks.guarded
def send_started(pid: int, number: int) -> None:
    """Call it in the training process, since a worker may hang before it can say anything."""
    records.send(WORKER_START, (pid, number))


@hooks.guarded
def send_made(started_ns: int, number: int) -> None:
    """Call it on the worker's thread, as soon as the batch is made."""
    records.send(MADE_BATCH, (monotonic_ns() - started_ns, number))


@hooks.guarded
def send_received(worker_tid: int, number: int, is_end: bool = False) -> None:
    """Call it when the batch that is next in turn is taken, and not when one arrives early."""
    records.send(RECEIVED_BATCH, (worker_tid, number, is_end))


class Maker:
    """Numbers and times the batches of one worker in one pass."""

    def __init__(self) -> None:
        self.count = 0

    def make(self, function: Function, *arguments: Any, **keywords: Any) -> Any:
        """A call that raises counts too, since its error or its end is handed over like a batch."""
        number, started_ns = self.count, monotonic_ns()
        self.count += 1
        try:
            return function(*arguments, **keywords)
        finally:
            send_made(started_ns, number)
