"""The batches that a DataLoader's worker processes make, and their hand-over.

PyTorch numbers each task that it sends to a worker, and keeps it in `_task_info` until its turn has
come. A worker answers its tasks in order, so its nth answer is its nth batch.
"""

from __future__ import annotations

from types import ModuleType

from . import hooks, objects, workers
from .audit import randomness
from .hooks import Function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_makers = objects.Notes()  # by fetcher
_arrivals = objects.Notes()  # by iterator


class Arrivals:
    """The answers of one pass that are not yet taken: a thread id and a number for each task."""

    def __init__(self, iterator: Any) -> None:
        self.tids = [worker.pid for worker in iterator._workers]
        self.counts = [0] * len(self.tids)
        self.batches: dict[int, tuple[int, int]] = {}
        self.ends: dict[int, tuple[int, int]] = {}
        self.ended_workers: set[int] = set()
        self.latest = -1
        self.last_worker = 0  # that made the batch that was taken last

    def add(self, iterator: Any, task: int, answer: Any) -> None:
        worker = iterator._task_info[task][0]
        made = (self.tids[worker], self.counts[worker])
        self.counts[worker] += 1
        if not is_end(answer):
            self.batches[task], self.latest = made, task
        elif objects.stored(iterator, "_in_order") is False:
            workers.send_received(*made, True)
        else:
            self.ends[task] = made
            self.ended_workers.add(worker)
            self.send_ends_in_turn(iterator)

    def send_ends_in_turn(self, iterator: Any) -> None:
        """The later tasks of a worker that has ended get no answer, and are passed over."""
        for task, (worker, *_) in iterator._task_info.items():
            if task in self.ends:
                workers.send_received(*self.ends.pop(task), True)
            elif task in self.batches or worker not in self.ended_workers:
                return

    def send_taken(self, iterator: Any) -> None:
        """Older releases move on to the next turn only after this."""
        turn = iterator._rcvd_idx
        for task in (self.latest, turn - 1, turn):
            if task in self.batches and task not in iterator._task_info:
                tid, number = self.batches.pop(task)
                workers.send_received(tid, number)
                self.last_worker = self.tids.index(tid)
                return


def worker_of_last(iterator: Any) -> int:
    arrivals: Arrivals | None = _arrivals.get(iterator)
    return 0 if arrivals is None else arrivals.last_worker


def is_end(answer: Any) -> bool:
    """torchdata sends the worker's state along."""
    notice = answer[0] if type(answer) is tuple and len(answer) == 3 else answer
    return type(notice).__name__ == "_IterableDatasetStopIteration"


def where_known(function: Function) -> Function:
    """Under a release with other private names the batches go unpaired, and all else goes on."""

    def run(*arguments: Any) -> None:
        try:
            function(*arguments)
        except (AttributeError, LookupError, TypeError, ValueError):
            hooks.note("this release of the DataLoader does not show which worker made a batch")

    return run


@where_known
def note_arrival(iterator: Any, message: Any) -> None:
    """Between passes, workers send what is left of the last one, and word that they are ready."""
    task, answer = message
    if type(task) is int and task in iterator._task_info:
        arrivals = _arrivals.get(iterator)
        if arrivals is None:
            arrivals = Arrivals(iterator)
            _arrivals.put(iterator, arrivals)
        arrivals.add(iterator, task, answer)


@where_known
def note_workers(iterator: Any) -> None:
    for number, worker in enumerate(iterator._workers):
        workers.send_started(worker.pid, number)


send_taken = where_known(Arrivals.send_taken)
send_ends_in_turn = where_known(Arrivals.send_ends_in_turn)


def hook_get_data(original: Function) -> Function:
    def get_data(iterator: Any) -> Any:
        message = original(iterator)
        note_arrival(iterator, message)
        return message

    return get_data


def hook_next_data(original: Function) -> Function:
    def next_data(iterator: Any) -> Any:
        arrivals = _arrivals.get(iterator)
        if arrivals is not None and arrivals.ends:
            send_ends_in_turn(arrivals, iterator)
        return original(iterator)

    return next_data


def hook_process_data(original: Function) -> Function:
    def process_data(iterator: Any, *arguments: Any, **keywords: Any) -> Any:
        arrivals = _arrivals.get(iterator)
        if arrivals is not None:
            send_taken(arrivals, iterator)
        return original(iterator, *arguments, **keywords)

    return process_data


def hook_reset(original: Function) -> Function:
    def reset(iterator: Any, *arguments: Any, **keywords: Any) -> Any:
        _arrivals.pop(iterator)
        note_workers(iterator)
        return original(iterator, *arguments, **keywords)

    return reset


def hook_iterator(kind: type | None) -> None:
    """`kind` takes batches from worker processes. torchdata has its own copy of PyTorch's."""
    makers = {
        "_get_data": hook_get_data,
        "_next_data": hook_next_data,
        "_process_data": hook_process_data,
        "_reset": hook_reset,
    }
    if kind is not None and makers.keys() <= vars(kind).keys():
        for name, make_hook in makers.items():
            hooks.replace(kind, name, make_hook)


def hook(module: ModuleType) -> None:
    worker_module = module._utils.worker

    def hook_fetch(original: Function) -> Function:
        def fetch(fetcher: Any, *arguments: Any, **keywords: Any) -> Any:
            worker = worker_module._worker_info
            # A dataset may have a DataLoader of its own inside.
            if worker is None:
                return randomness.follow(original, fetcher, *arguments, **keywords)
            if fetcher.dataset is not worker.dataset:
                return original(fetcher, *arguments, **keywords)
            maker = _makers.get(fetcher)
            if maker is None:  # Each pass has a new fetcher.
                maker = workers.Maker()
                _makers.put(fetcher, maker)
            return maker.make(randomness.follow, original, fetcher, *arguments, **keywords)

        return fetch

    hook_iterator(vars(module).get("_MultiProcessingDataLoaderIter"))
    for name in ("_MapDatasetFetcher", "_IterableDatasetFetcher"):
        if name in vars(module._utils.fetch):
            hooks.replace(vars(module._utils.fetch)[name], "fetch", hook_fetch)
