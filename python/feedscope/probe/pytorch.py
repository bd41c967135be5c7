"""PyTorch's DataLoader: its passes, its settings and the order that its sampler gives."""

from __future__ import annotations

import hashlib
import numbers
import sys
from time import monotonic_ns
from types import ModuleType
from typing import Any

from .. import marks
from . import hooks, iteration
from .hooks import Function, guarded
from .iteration import Settings

SITE = "_feedscope_site"
ORDER = "_feedscope_order"
ORDER_LENGTH = 256
IS_RANDOM = {
    "SequentialSampler": False,
    "RandomSampler": True,
    "SubsetRandomSampler": True,
    "WeightedRandomSampler": True,
}


class Order:
    """The first indices of a pass. Workers are given theirs before the pass is sent."""

    def __init__(self) -> None:
        self.indices: list[str] = []
        self.is_wanted = True
        self.loader = 0

    @guarded
    def add(self, drawn: Any) -> None:
        if not self._extend(drawn):
            self.indices.clear()
            self.is_wanted = False
        elif len(self.indices) >= ORDER_LENGTH:
            self.is_wanted = False
            self.send()

    def _extend(self, drawn: Any) -> bool:
        """False for what cannot be read without running the job's code or waiting for a GPU."""
        if type(drawn).__module__ in ("numpy", "torch") and hasattr(drawn, "tolist"):
            drawn = drawn.tolist() if getattr(drawn, "is_cpu", True) else None
        if isinstance(drawn, (list, tuple, range)):
            return all(map(self._extend, drawn[:ORDER_LENGTH]))
        if not isinstance(drawn, (numbers.Real, str, bytes)):
            return False
        self.indices.append(repr(drawn))
        return True

    def send(self) -> None:
        if self.loader and self.indices:
            first = self.indices[:ORDER_LENGTH]
            digest = hashlib.blake2b(",".join(first).encode(), digest_size=8).digest()
            marks.client.feedscope_mark_order(
                self.loader, int.from_bytes(digest, "little"), len(first)
            )
            self.indices.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


class LoaderWatch(iteration.Watch):
    order: Order | None = None

    def begin(self) -> marks.Pass | None:
        current = super().begin()
        if current is not None and self.order is not None:
            self.order.loader = current.loader
            if not self.order.is_wanted:
                self.order.send()
        return current

    def before_end(self, current: marks.Pass) -> None:
        if self.order is not None and current.is_ours():
            self.order.is_wanted = False
            self.order.send()


def length_of(sized: Any) -> int | None:
    try:
        return len(sized)
    except Exception:  # A dataset need not have a length, and may refuse in any way.
        return None


def describe_sampler(loader: Any) -> Settings:
    sampler = loader.sampler
    if loader.batch_sampler is not None:
        sampler = getattr(loader.batch_sampler, "sampler", loader.batch_sampler)
    name = type(sampler).__name__
    # A sampler of the job's own may draw random numbers to find its length.
    is_torchs = type(sampler).__module__.startswith("torch.")
    shuffle = IS_RANDOM.get(name) if is_torchs else None
    if shuffle is None:
        shuffle = getattr(sampler, "__dict__", {}).get("shuffle")
    return [
        ("dataset_length", length_of(loader.dataset)),
        ("sampler", name),
        ("sampler_length", length_of(sampler) if is_torchs else None),
        ("shuffle", shuffle if isinstance(shuffle, bool) else None),
        ("world_size", plain(getattr(sampler, "num_replicas", None)) or find_world_size()),
    ]


def plain(value: object) -> object:
    return value if isinstance(value, (numbers.Integral, str)) else None


def find_world_size() -> int | None:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_world_size())
    return None


def find_start_method(loader: Any) -> str | None:
    if not loader.num_workers:
        return None
    context = loader.multiprocessing_context or sys.modules["multiprocessing"]
    method: str | None = context.get_start_method(allow_none=True)
    return method


def is_iterable(loader: Any) -> bool:
    return isinstance(loader.dataset, sys.modules["torch.utils.data"].IterableDataset)


def describe(loader: Any) -> Settings:
    """All but the framework, site and role."""
    batcher = loader if loader.batch_sampler is None else loader.batch_sampler
    workers = loader.num_workers
    return [
        ("batch_size", plain(getattr(batcher, "batch_size", None))),
        ("drop_last", plain(getattr(batcher, "drop_last", None))),
        ("workers", workers),
        ("prefetch", workers * (loader.prefetch_factor or 0)),
        ("persistent_workers", bool(loader.persistent_workers)),
        ("pin_memory", bool(loader.pin_memory)),
        ("start_method", find_start_method(loader)),
        ("dataset_kind", "iterable" if is_iterable(loader) else "map"),
        *([("world_size", find_world_size())] if is_iterable(loader) else describe_sampler(loader)),
    ]


@guarded
def note_site(loader: Any) -> None:
    vars(loader)[SITE] = hooks.find_site()


@guarded
def end_last_pass(loader: Any) -> None:
    """With persistent workers one iterator serves every pass."""
    iterator = getattr(loader, "_iterator", None)
    if iterator is not None:
        watch = vars(iterator).pop(iteration.ATTRIBUTE, None)
        if watch is not None:
            watch.end()
        vars(iterator).pop(ORDER, None)


@guarded
def watch_iterator(loader: Any, iterator: Any, asked_ns: int, ready_ns: int) -> None:
    site = vars(loader).get(SITE) or hooks.find_site()
    # The watch must not hold the loader, which may hold the iterator: the cycle would keep workers.
    settings = [("framework", "pytorch"), ("site", site), *describe(loader)]

    def describe_with_role() -> Settings:
        is_training = sys.modules["torch"].is_grad_enabled()
        return [*settings, ("role", "training" if is_training else "evaluation")]

    watch = LoaderWatch(describe_with_role, asked_ns, ready_ns)
    if not is_iterable(loader):
        watch.order = vars(iterator).get(ORDER) or vars(iterator).setdefault(ORDER, Order())
    vars(iterator)[iteration.ATTRIBUTE] = watch


def hook_init(original: Function) -> Function:
    def init(self: Any, *arguments: Any, **keywords: Any) -> None:
        original(self, *arguments, **keywords)
        note_site(self)

    return init


def hook_iter(original: Function) -> Function:
    def iterate(loader: Any) -> Any:
        end_last_pass(loader)
        if not iteration.is_watched_here():
            return original(loader)
        asked_ns = monotonic_ns()
        iterator = iteration.call_as_owner(loader, original, loader)
        watch_iterator(loader, iterator, asked_ns, monotonic_ns())
        return iterator

    return iterate


def hook_next_index(original: Function) -> Function:
    def next_index(iterator: Any) -> Any:
        drawn = original(iterator)
        order = getattr(iterator, ORDER, None)
        if order is None:
            order = vars(iterator)[ORDER] = Order()
        if order.is_wanted:
            order.add(drawn)
        return drawn

    return next_index


def hook(module: ModuleType) -> None:
    iterator = module._BaseDataLoaderIter
    hooks.replace(iterator, "__next__", lambda it: iteration.time_fetch(it, (StopIteration,)))
    hooks.replace(iterator, "_next_index", hook_next_index)
    hooks.replace(module.DataLoader, "__init__", hook_init)
    hooks.replace(module.DataLoader, "__iter__", hook_iter)
