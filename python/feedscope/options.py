"""Keyword arguments, and their spelling as the options that the library checks."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TypedDict, Union

PathLike = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Paths = Union[PathLike, Iterable[PathLike]]


class Filters(TypedDict, total=False):
    """The part of a job that a question is about. None lifts a filter."""

    include: Paths | None
    """Only these files, directories or globs."""
    exclude: Paths | None
    """Not these."""
    whitelist: Paths | None
    """Files that list a path or a prefix to include on each line."""
    exact_path: Paths | None
    """Only these files, spelt as `Job.paths` gives them. No character in them is special."""
    category: str | None
    """dataset, checkpoint, code or other."""
    rank: int | None
    layer: str | None
    """posix, stdio or mpiio."""


_PATH_FILTERS = ("include", "exclude", "whitelist", "exact_path")


class Scope(Filters, total=False):
    """The filters of questions about single calls."""

    op: str | None
    """read, write, open and so on."""
    start: float | None
    """Only calls that start at this second of the job or later."""
    end: float | None
    """Only calls that start before this second."""


def split(scope: Scope) -> tuple[Filters, dict[str, object]]:
    """The filters, and the rest under the library's names."""
    filters = scope.copy()
    own = {
        "op": filters.pop("op", None),
        "from": filters.pop("start", None),
        "to": filters.pop("end", None),
    }
    return filters, dict(own)


def as_list(value: object) -> list[object]:
    is_one = isinstance(value, (str, bytes, os.PathLike)) or not isinstance(value, Iterable)
    return list(value) if isinstance(value, Iterable) and not is_one else [value]


def settle(filters: Mapping[str, object]) -> dict[str, object]:
    """Check the names, and copy the lists, which may be generators."""
    settled: dict[str, object] = {}
    for name, value in filters.items():
        if name not in Filters.__annotations__:
            known = ", ".join(Filters.__annotations__)
            raise TypeError(f"{name!r} is not an argument here; the filters are {known}")
        values = as_list(value)
        takes_many = name in _PATH_FILTERS
        if not takes_many and len(values) != 1:
            raise TypeError(f"{name} takes one value")
        if not values and name != "exclude":  # The library would take no rule for every file.
            raise ValueError(f"{name} is empty; leave it out to take every file")
        settled[name] = values if takes_many and value is not None else values[0]
    return settled


def encode(value: object) -> bytes:
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsencode(value)
    return str(value).encode()


def spell(options: Mapping[str, object]) -> list[bytes]:
    """`{"batch_rows": 5}` is `--batch-rows=5`. A list repeats its option, and None is left out."""
    return [
        f"--{name.replace('_', '-')}=".encode() + encode(item)
        for name, value in options.items()
        if value is not None
        for item in as_list(value)
    ]
