"""What a DataLoader adds to the audit: each batch's indices and worker, and how its ranks train."""

from __future__ import annotations

import sys
from array import array
from operator import itemgetter
from types import ModuleType

from ... import marks
from .. import callbacks, objects, order, records, torch_settings
from ..hooks import guarded
from ..objects import stored
from . import auditor, leaves

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PARALLELISM = 63
MOST_DRAWN_AHEAD = 4096
# A wrapper may look so many batches ahead. One that holds more joins them.
MOST_HELD_BY_WRAPPER = 2

# By iterator: the indices that it has drawn and not yet delivered, oldest first.
_drawn = objects.Notes()


def as_indices(drawn: Any) -> array[int] | None:
    """None for keys that are not integers."""
    kind = type(drawn)
    if kind.__module__ in ("numpy", "torch") and getattr(drawn, "is_cpu", True):
        drawn = drawn.tolist() if hasattr(drawn, "tolist") else None
    drawn = [drawn] if type(drawn) is int else drawn
    if type(drawn) not in (list, tuple, range) or not drawn:
        return None
    ends = (type(drawn[0]), type(drawn[-1]))
    if not all(end is int or leaves.is_numpy_number(end) for end in ends):
        return None
    try:
        return array("q", drawn)
    except (OverflowError, TypeError):
        return None


def in_whole_dataset(indices: array[int] | None, dataset: Any) -> array[int] | None:
    """The splits that random_split makes are Subsets of one dataset."""
    for _ in range(torch_settings.MOST_WRAPPERS):
        if indices is None or not torch_settings.is_class(dataset, "torch", "Subset"):
            return indices
        chosen, dataset = stored(dataset, "indices"), stored(dataset, "dataset")
        try:
            if type(chosen) in (list, tuple, range):
                indices = as_indices(itemgetter(*indices)(chosen))
            elif leaves.of_array(chosen) is not None:
                indices = as_indices(chosen[indices.tolist()])
            else:
                return None
        except IndexError:
            return None
    return None


@guarded
def note_drawn(iterator: Any, drawn: Any) -> None:
    if not auditor.Budget.is_wanted or torch_settings.is_iterable(iterator):
        return
    queue = _drawn.get(iterator)
    if queue is None:
        queue = []
        _drawn.put(iterator, queue)
    if len(queue) < MOST_DRAWN_AHEAD:
        queue.append(in_whole_dataset(as_indices(drawn), stored(iterator, "_dataset")))


def forget_drawn(iterator: Any, _: object = None) -> None:
    _drawn.pop(iterator)


def take_drawn(iterator: Any) -> array[int] | None:
    """Call it once for each batch that the iterator delivers, or fails to."""
    queue = _drawn.get(iterator)
    indices: array[int] | None = queue.pop(0) if queue else None
    return indices


def is_bound_for_gpu() -> bool:
    cuda = sys.modules.get("torch.cuda")
    return cuda is not None and vars(cuda).get("_initialized") is True


class Taken:
    """The batches that a DataLoader has given, and whatever wraps it has not yet handed on."""

    def __init__(self) -> None:
        self.waiting: list[tuple[array[int] | None, int]] = []  # their indices and workers
        self.early_batches = 0
        self.dataset: tuple[int, bool] | None = None
        self.worker_pids: list[int] = []

    def add(self, iterator: Any, indices: array[int] | None, worker: int) -> None:
        if self.dataset is None:
            dataset = stored(iterator, "_dataset")
            whole = torch_settings.whole_of(dataset)
            self.dataset = (int(order.identity_of(whole)), whole is not dataset)
            workers = objects.items(stored(iterator, "_workers"), MOST_DRAWN_AHEAD) or []
            self.worker_pids = [process.pid for process in workers]
        if len(self.waiting) < MOST_DRAWN_AHEAD:
            self.waiting.append((indices, worker))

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
        found = auditor.of_pass(current, self.dataset or (0, False))
        if found is None:
            return
        if self.worker_pids:
            found.note_workers(self.worker_pids)
            self.worker_pids = []
        worker = 0
        for indices, worker in given:
            if indices is not None:
                found.add_indices(indices, worker)
                size = len(indices) if count == 1 and (size or len(indices) > 1) else size
        found.look(batch, size, worker)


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
