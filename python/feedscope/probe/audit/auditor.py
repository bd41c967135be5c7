"""Looking at the batches of one pass, within a budget of CPU time."""

from __future__ import annotations

import ctypes
import os
from _struct import Struct
from time import monotonic_ns, thread_time_ns

from ... import marks
from .. import hooks, records
from .batches import MOST_FIELDS, Batch, rows_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

AUDIT_WORKER = 61
# The audit may use this much CPU time, and one part in so many of the time that has passed. Close
# study of a batch may use a part of that.
ALLOWANCE_NS, TIME_PER_COST = 300_000_000, 110
STUDY_ALLOWANCE_NS, TIME_PER_STUDY = 15_000_000, 800
# After so many passes, a loader whose passes are short has only some of them audited.
EARLY_PASSES, PASS_PAUSE_NS = 64, 2_000_000_000

_pack_rows = Struct("9q").pack
_POINTER, _INT, _TEXT = ctypes.c_void_p, ctypes.c_int32, ctypes.c_char_p


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    function = marks.client[f"feedscope_audit_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


_open = _declare("open", _POINTER, *[ctypes.c_int64] * 4)
_pass = _declare("pass", ctypes.c_int64, _POINTER)
_name = _declare("name", None, _POINTER, _INT, _INT, _TEXT, _TEXT)
_indices = _declare("indices", None, _POINTER, _POINTER, _INT, _INT)
_batch = _declare("batch", None, _POINTER, _TEXT, *[_INT] * 4)
_close = _declare("close", None, _POINTER, _INT)


class Budget:
    is_wanted = not records.options() & records.WITHOUT_AUDIT
    began_ns = monotonic_ns()
    spent_ns = 0


# By loader: how many passes it has had, and when the last audited one began.
_passes: dict[int, tuple[int, int]] = {}


class Auditor:
    def __init__(self, loader: int, dataset: tuple[int, bool], earlier_passes: int) -> None:
        self._pid = os.getpid()
        self._handle = _open(loader, *dataset, earlier_passes)
        self._fields: dict[str, tuple[int, tuple[int | None, ...]]] = {}
        self._began_ns, self._studied_ns = monotonic_ns(), 0
        self._study_allowance_ns = STUDY_ALLOWANCE_NS // (1 + earlier_passes) ** 2
        self._is_over_budget = False

    def note_workers(self, pids: list[int]) -> None:
        for number, pid in enumerate(pids if self._handle else ()):
            records.send(AUDIT_WORKER, (_pass(self._handle), number, pid))

    def add_indices(self, indices: array[int], worker: int) -> None:
        if self._handle:
            _indices(self._handle, indices.buffer_info()[0], len(indices), worker)

    def _number_of(self, name: str, shape: tuple[int, ...]) -> int | None:
        number, known = self._fields.get(name) or (len(self._fields), None)
        if number >= MOST_FIELDS or known == shape:
            return number if number < MOST_FIELDS else None
        merged: tuple[int | None, ...] = shape
        if known is not None and len(known) == len(shape):
            merged = tuple([old if old == new else None for old, new in zip(known, shape)])
        if merged != known:
            self._fields[name] = (number, merged)
            text = " x ".join(["*" if size is None else str(size) for size in merged])
            _name(self._handle, number, len(merged), marks.encode(name or "batch"), text.encode())
        return number

    def look(self, value: Any, samples: int | None = None, worker: int = 0) -> None:
        """`samples` is how many the loader says that the batch has, or has at most."""
        if not self._handle or self._pid != os.getpid():
            return
        now_ns = monotonic_ns()
        allowed_ns = ALLOWANCE_NS + (now_ns - Budget.began_ns) // TIME_PER_COST
        # Gaps would look like samples that were left out, so the rest of the pass is skipped.
        self._is_over_budget |= Budget.spent_ns > allowed_ns
        if self._is_over_budget:
            _batch(self._handle, b"", 0, 0, 0, False)
            return
        allowed_ns = self._study_allowance_ns + (now_ns - self._began_ns) // TIME_PER_STUDY
        studies = self._studied_ns <= allowed_ns
        began_ns = thread_time_ns()
        batch = Batch(value, samples)
        samples, packed = batch.count_samples(), []
        for name, leaf, sample in () if batch.has_hidden_part else batch.found:
            rows = rows_of(leaf, sample, samples) if (sample or 0) < samples else None
            number = rows and self._number_of(name, rows[1])
            if rows is not None and type(number) is int:
                packed.append(_pack_rows(number, *rows[0]))
        _batch(self._handle, b"".join(packed), len(packed), samples, worker, studies)
        cost_ns = thread_time_ns() - began_ns
        Budget.spent_ns += cost_ns
        self._studied_ns += cost_ns if studies else 0

    def close(self) -> None:
        handle, self._handle = self._handle, None
        if handle:
            _close(handle, self._pid != os.getpid())


def of_pass(current: marks.Pass, dataset: tuple[int, bool] = (0, False)) -> Auditor | None:
    """Made when it is first asked for, and closed by the pass. `dataset` is a number for the whole
    dataset, and whether the loader has only a part of it."""
    if current.auditor is None and current.is_open and not current.is_unaudited:
        count, last_ns = _passes.get(current.loader, (0, 0))
        now_ns = monotonic_ns()
        is_due = count < EARLY_PASSES or now_ns - last_ns >= PASS_PAUSE_NS
        current.is_unaudited = not (Budget.is_wanted and is_due)
        if len(_passes) > 4096:
            _passes.clear()
        _passes[current.loader] = (count + 1, now_ns if is_due else last_ns)
        if not current.is_unaudited:
            current.auditor = Auditor(current.loader, dataset, count)
    auditor: Auditor | None = current.auditor
    return auditor


@hooks.guarded
def look(current: marks.Pass, value: Any, samples: int | None = None, worker: int = 0) -> None:
    auditor = of_pass(current)
    if auditor is not None:
        auditor.look(value, samples, worker)
