"""What a DataLoader adds to the audit: each batch's indices and worker, and how its ranks train."""

from __future__ import annotations

import _weakref
import sys
from operator import itemgetter
from types import ModuleType

from ... import marks
from .. import callbacks, objects, order, records, torch_settings
from ..objects import stored
from . import auditor, leaves
from .budget import Budget, guarded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PARALLELISM = 63
MOST_DRAWN_AHEAD = 4096
# A wrapper may look so many batches ahead. One that holds more joins them.
MOST_HELD_BY_WRAPPER = 2

# By iterator: the indices that it has drawn and not yet delivered, oldest first.
_drawn = objects.Notes()


def as_indices(drawn: Any) -> Any:
    """None for keys that are not integers."""
    kind = type(drawn)
    if kind.__module__ in ("numpy", "torch") and getattr(drawn, "is_cpu", True):
        drawn = drawn.tolist() if hasattr(drawn, "tolist") else None
    drawn = [drawn] if type(drawn) is int else drawn
    if type(drawn) not in (list, tuple, range) or not drawn:
        return None
    ends = (type(drawn[0]), type(drawn[-1]))
    return drawn if all(end is int or leaves.is_numpy_number(end) for end in ends) else None


def in_whole_dataset(indices: Any, dataset: Any) -> Any:
    """The splits that random_split makes are Subsets of one dataset."""
    for _ in range(torch_settings.MOST_WRAPPERS):
        if indices is None or not torch_settings.is_class(dataset, "torch", "Subset"):
            return indices
        chosen, dataset = stored(dataset, "indices"), stored(dataset, "dataset")
        try:
            if type(chosen) in (list, tuple, range):
                indices = as_indices(itemgetter(*indices)(chosen))
            elif leaves.of_array(chosen) is not None:
                indices = as_indices(chosen[list(indices)])
            else:
                return None
        except (IndexError, TypeError):
            return None
    return None


def note_drawn(iterator: Any, drawn: Any) -> None:
    queue = _drawn.get(iterator)
    if queue is None:
        queue = []
        _drawn.put(iterator, queue)
    if Budget.is_wanted and len(queue) < MOST_DRAWN_AHEAD:
        queue.append(drawn)


def forget_drawn(iterator: Any, _: object = None) -> None:
    _drawn.pop(iterator)


def take_drawn(iterator: Any) -> Any:
    """Call it once for each batch that the iterator delivers, or fails to."""
    queue = _drawn.get(iterator)
    return queue.pop(0) if queue else None


def is_bound_for_gpu() -> bool:
    cuda = sys.modules.get("torch.cuda")
    return cuda is not None and vars(cuda).get("_initialized") is True


class Taken:
    """The batches that a DataLoader has given, and whatever wraps it has not yet handed on."""

    def __init__(self) -> None:
        self.waiting: list[tuple[Any, int]] = []  # what was drawn for each, and its worker
        self.early_batches = 0
        self.identity: tuple[int, bool] | None = None
        self.is_indexed = False
        self.subset: Callable[[], Any] = lambda: None
        self.worker_pids: list[int] = []

    def add(self, iterator: Any, drawn: Any, worker: int) -> None:
        if self.identity is None:
            dataset = stored(iterator, "_dataset")
            whole = torch_settings.whole_of(dataset)
            number = order.identity_of(whole)  # A list has none.
            self.identity = (int(number) if number.isdecimal() else 0, whole is not dataset)
            self.is_indexed = not torch_settings.is_iterable(iterator)
            self.subset = self.subset if whole is dataset else _weakref.ref(dataset)
            workers = objects.items(stored(iterator, "_workers"), MOST_DRAWN_AHEAD) or []
            self.worker_pids = [process.pid for process in workers]
        if len(self.waiting) < MOST_DRAWN_AHEAD:
            self.waiting.append((drawn, worker))

    def audit_early(self, current: marks.Pass, batch: Any, size: int | None) -> None:
        self._audit(current, batch, size, 0)
        self.early_batches += 1

    @guarded
    def audit(self, current: marks.Pass, batch: Any, size: int | None) -> None:
        if self.early_batches:
            self.early_batches -= 1
        else:
            self._audit(current, batch, size, MOST_HELD_BY_WRAPPER)

    def _audit(self, current: marks.Pass, batch: Any, size: int | None, most_held: int) -> None:
        count = max(len(self.waiting) - most_held, 1)
        given, self.waiting = self.waiting[:count], self.waiting[count:]
        found = current.auditor or auditor.of_pass(current, self.identity or (0, False))
        if found is None:
            return
        if self.worker_pids:
            found.note_workers(self.worker_pids)
            self.worker_pids = []

        def indices() -> bytes | None:
            subset, drawn = self.subset(), as_indices(given[0][0])
            drawn = drawn if subset is None else in_whole_dataset(drawn, subset)
            return None if drawn is None else leaves.packed("q", drawn)

        # The indices of batches that a wrapper has joined are left out.
        has_indices = self.is_indexed and len(given) == 1
        found.look(batch, size, given[0][1] if given else 0, indices if has_indices else None)


def hook_averaging(module: ModuleType) -> None:
    def note(model: Any, _: object) -> None:
        group = stored(model, "process_group")
        if group is not None:
            records.send(PARALLELISM, (int(group.size()), 0))

    callbacks.after(vars(module).get("DistributedDataParallel"), "__init__", note)
    callbacks.after(vars(module).get("FullyShardedDataParallel"), "__init__", note)


def hook_joining(module: ModuleType) -> None:
    callbacks.after(
        vars(module).get("Join"), "__init__", lambda *_: records.send(PARALLELISM, (0, 1))
    )
