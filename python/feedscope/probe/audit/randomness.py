"""The random generators that a loader's code uses, and fingerprints of their states."""

from __future__ import annotations

import ctypes
import sys
from _blake2 import blake2b
from types import FunctionType, MethodType

from ...marks import thread_state
from .. import objects, records, standard
from ..hooks import Function
from .budget import guarded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # Gives a fingerprint of the whole state, and one of the part that only a new seed changes.
    Reader = Callable[[], tuple[int, int]]

GENERATOR = 62
MOST_OBJECTS, MOST_DEPTH, MOST_ITEMS, MOST_GENERATORS = 400, 6, 32, 16
MOST_PASSES, MOST_DATASETS = 4, 64  # that one process follows
PLAIN = (int, float, bool, str, bytes, type(None))


def digest(state: object) -> int:
    data = state if type(state) is bytes else repr(state).encode()
    return int.from_bytes(blake2b(data, digest_size=7).digest(), "little")


def read_python(generator: Any, kind: Any) -> tuple[int, int]:
    words = kind.getstate(generator)
    return hash(words), hash(words[:-1])


def read_numpy(state: dict[str, Any]) -> tuple[int, int]:
    parts = {
        name: part.tobytes() if type(part).__module__ == "numpy" else part
        for name, part in state["state"].items()
    }
    whole = digest(b"".join(p if type(p) is bytes else repr(p).encode() for p in parts.values()))
    return whole, digest(parts.get("inc", parts.get("key", whole)))


def read_torch(generator: Any) -> tuple[int, int]:
    state = generator.get_state()
    data = (ctypes.c_char * state.numel()).from_address(state.data_ptr()).raw
    return digest(data), digest(generator.initial_seed())


def reader_of(value: Any) -> Reader | None:
    """A subclass may keep its state in its own way."""
    kind = type(value)
    package = str(kind.__module__).partition(".")[0]
    if (package, kind.__name__) == ("random", "Random"):
        return lambda: read_python(value, kind.__mro__[1])
    if (package, kind.__name__) == ("numpy", "Generator"):
        return lambda: read_numpy(value.bit_generator.state)
    if (package, kind.__name__) == ("numpy", "RandomState"):
        return lambda: read_numpy(value.get_state(legacy=False))
    if (package, kind.__name__) == ("torch", "Generator") and value.device.type == "cpu":
        return lambda: read_torch(value)
    return None


def global_generators() -> list[tuple[str, Any]]:
    return [
        ("random", objects.attributes(standard.imported("random")).get("_inst")),
        ("numpy.random", objects.attributes(sys.modules.get("numpy.random.mtrand")).get("_rand")),
        ("torch", objects.attributes(sys.modules.get("torch")).get("default_generator")),
    ]


def used_by(function: Any) -> list[tuple[str, Any]]:
    """The globals that a function names, and what it closes over."""
    code, scope = function.__code__, function.__globals__
    found = [(name, dict.get(scope, name)) for name in code.co_names]
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        try:
            found.append((name, cell.cell_contents))
        except ValueError:
            continue
    return found


def inside(name: str, value: Any) -> list[tuple[str, Any]]:
    kind = type(value)
    if kind is MethodType:
        return [(name, value.__self__), (name, value.__func__)]
    if kind is FunctionType:
        return [] if "-packages/" in value.__code__.co_filename else used_by(value)
    if kind is list or kind is tuple:
        return [(f"{name}[{place}]", item) for place, item in enumerate(value[:MOST_ITEMS])]
    if kind is dict:
        return [(f"{name}[...]", item) for item, _ in zip(value.values(), range(MOST_ITEMS))]
    if kind.__name__ in ("module", "type") or objects.is_a(value, type):
        return []
    found = [(f"{name}.{key}", inner) for key, inner in objects.attributes(value).items()]
    methods = ("__getitem__", "__getitems__", "__iter__", "__call__", "forward")
    return found[: 2 * MOST_ITEMS] + [(name, objects.of_class(value, one)) for one in methods]


def find_generators(roots: list[tuple[str, Any]]) -> list[tuple[str, Reader]]:
    seen: set[int] = set()
    found, level = [], roots + global_generators()
    for _ in range(MOST_DEPTH):
        deeper = []
        for name, value in level:
            if type(value) in PLAIN or id(value) in seen or len(seen) >= MOST_OBJECTS:
                continue
            seen.add(id(value))
            reader = reader_of(value)
            if reader is not None:
                found.append((name, reader))
            else:
                deeper += inside(name, value)
        level = deeper
    return found[:MOST_GENERATORS]


class Draws:
    """Follows the first two batches that one worker makes in one pass. In the training process the
    model draws numbers between them, so each is looked at before and after."""

    def __init__(self) -> None:
        self.generators: list[tuple[str, Reader]] = []
        self.states: list[list[tuple[int, int]]] = []

    @guarded
    def look(self, fetcher: Any) -> None:
        if not self.states:
            roots = [(name, objects.stored(fetcher, name)) for name in ("dataset", "collate_fn")]
            self.generators = find_generators(roots)
        self.states.append([read() for _, read in self.generators])
        if not self.is_done():
            return
        current = objects.stored(thread_state.owner, "current")
        for (name, _), start, first, resumed, second in zip(self.generators, *self.states):
            if start != first and resumed != second:
                numbers = (current.loader if current else 0, start[0], first[1])
                records.send(GENERATOR, numbers, (name,))
        self.generators = []

    def is_done(self) -> bool:
        return len(self.states) >= 4


_draws = objects.Notes()  # by fetcher, of which each pass has a new one
_passes: dict[int, int] = {}  # by the id of a dataset


@guarded
def draws_of(fetcher: Any) -> Draws | None:
    draws: Draws | bool | None = _draws.get(fetcher)
    if draws is None:
        dataset = id(objects.stored(fetcher, "dataset"))
        passes = _passes.get(dataset, 0)
        if len(_passes) < MOST_DATASETS:
            _passes[dataset] = passes + 1
        draws = passes < MOST_PASSES and len(_passes) < MOST_DATASETS and Draws()
        _draws.put(fetcher, draws)
    return draws if type(draws) is Draws and not draws.is_done() else None


def follow(fetch: Function, fetcher: Any, *arguments: Any, **keywords: Any) -> Any:
    """Calls a DataLoader's method that makes a batch."""
    draws = draws_of(fetcher)
    if draws is None:
        return fetch(fetcher, *arguments, **keywords)
    draws.look(fetcher)
    try:
        return fetch(fetcher, *arguments, **keywords)
    finally:
        draws.look(fetcher)
