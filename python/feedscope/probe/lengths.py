"""The lengths of datasets and samplers. The job's `__len__` is never called, since it may draw
random numbers, read files or count its calls."""

from __future__ import annotations

from types import FunctionType, ModuleType

from . import hooks, objects
from .objects import stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONTAINERS = (list, tuple, range, dict, str, bytes)
MOST_WRAPPERS = 8

_answers = objects.Notes()


def gives_length_of_attribute(self: Any) -> Any:
    return len(self.attribute)


def gives_attribute(self: Any) -> Any:
    return self.attribute


def is_like(method: Any, pattern: Any) -> bool:
    """Whether both have the same instructions, whatever their attribute is called."""
    code, wanted = method.__code__, pattern.__code__
    is_same = code.co_code == wanted.co_code and code.co_names[:-1] == wanted.co_names[:-1]
    return bool(is_same and method.__globals__.get("len", len) in (len, noting_len))


def of_container(value: Any) -> int | None:
    kind = type(value)
    is_array = (kind.__module__, kind.__name__) in (("numpy", "ndarray"), ("torch", "Tensor"))
    return len(value) if kind in CONTAINERS or (is_array and value.ndim) else None


def read(value: Any, depth: int = MOST_WRAPPERS) -> int | None:
    """Works out a `__len__` that only gives an attribute, or an attribute's length."""
    method = objects.of_class(value, "__len__")
    if type(method) is not FunctionType or not depth or of_container(value) is not None:
        return of_container(value)
    if is_like(method, gives_attribute):
        return objects.integer(stored(value, method.__code__.co_names[-1]))
    if is_like(method, gives_length_of_attribute):
        return read(stored(value, method.__code__.co_names[-1]), depth - 1)
    if objects.is_frameworks(method) and method.__qualname__ == "TensorDataset.__len__":
        return of_container((objects.items(stored(value, "tensors"), 1) or [None])[0])
    if objects.is_frameworks(method) and method.__qualname__ == "ConcatDataset.__len__":
        sizes = stored(value, "cumulative_sizes")
        return objects.integer(sizes[-1]) if type(sizes) is list and sizes else None
    return None


def of_dataset(dataset: Any, sampler: Any, has_drawn: bool) -> int | None:
    """What PyTorch's sampler was last told comes first. What another loader's sampler was told does
    not count, or one loader would seem to change between two passes."""
    names = {base.__name__ for base in type(sampler).__mro__ if objects.is_frameworks(base)}
    has_asked = names & {"RandomSampler", "DistributedSampler"} or (
        has_drawn and "SequentialSampler" in names
    )
    answer: int | None = _answers.get(dataset) if has_asked else None
    answer = read(dataset) if answer is None else answer
    twin = stored(sampler, "dataset") if "DistributedSampler" in names else None
    return _answers.get(twin) if answer is None and type(twin) is type(dataset) else answer


def of_sampler(sampler: Any, has_drawn: bool) -> int | None:
    kind = type(sampler)
    if not objects.is_frameworks(kind):
        return None
    if kind.__name__ not in ("SequentialSampler", "RandomSampler"):
        return read(sampler)
    wanted = objects.integer(stored(sampler, "_num_samples"))
    return wanted or of_dataset(stored(sampler, "data_source"), sampler, has_drawn)


@hooks.guarded
def note_answer(value: object, length: int) -> None:
    if of_container(value) is None:
        _answers.put(value, length)


@hooks.unseen
def noting_len(value: Any) -> int:
    length = len(value)
    note_answer(value, length)
    return length


def hook(module: ModuleType) -> None:
    """`module` has samplers of PyTorch's. They ask for lengths as before, and the probe listens."""
    vars(module)["len"] = noting_len
