"""The part of a job that VaniDL looks at, and how its arguments become feedscope's filters."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from typing import Any

from .._library import Error
from ..job import Job
from ..options import PathLike, Paths, as_list

# Python writes a cache under a temporary name, such as x.cpython-36.pyc.46914660080016.
_NOT_DATA = re.compile(r"\.(py[cdio]?|pyc\.\d+)$|^<STD(IN|OUT|ERR)>$")
_NO_FILE = ""


def shown(path: str) -> str:
    """The path as a frame has it."""
    return os.fsencode(path).decode(errors="backslashreplace")


def extension(path: str) -> str:
    return os.path.splitext(path)[1][1:]


def stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _matcher(entries: Iterable[Any]) -> Callable[[str], bool]:
    """An entry is a part of a path or a regular expression. A trace has paths without links."""
    patterns = []
    for text in map(os.fsdecode, entries):
        patterns.append(re.compile(re.escape(text)))
        if os.path.exists(text):
            patterns.append(re.compile(f"^{re.escape(os.path.realpath(text))}(/|$)"))
        with contextlib.suppress(re.error):
            patterns.append(re.compile(text))
    return lambda path: not patterns or any(pattern.search(path) for pattern in patterns)


class Loaded:
    """A job without Python's own files, and with only the paths that were asked for."""

    def __init__(self, whole: Job, includes: Paths | None) -> None:
        self._is_included = _matcher(() if includes is None else as_list(includes))
        self.whole = whole
        whole._handle().told = set()  # One method may ask many questions.
        self.paths = {shown(path): path for path in whole.paths() if self.takes(path)}
        self.job = whole.select(exact_path=list(self.paths.values()) or _NO_FILE)
        self.has_ranks = bool(totals(whole)["ranks"])
        layers = {name: totals(self.job.select(layer=name)) for name in ("posix", "stdio", "mpiio")}
        self.used_layers = [name for name, row in layers.items() if row["layers"]]
        recorded = [name for name, row in layers.items() if row["recorded_requests"]]
        self.recorded_layers = recorded
        self.has_requests = bool(recorded)
        # DXT has no stdio. Without a layer feedscope adds stdio to POSIX, as a trace needs.
        self.traced_layer = recorded[0] if recorded and "stdio" not in recorded else None

    def takes(self, path: str) -> bool:
        return not _NOT_DATA.search(path) and self._is_included(path)

    def find(self, filepath: PathLike) -> str | None:
        """The job's spelling of a path, or None if it is not among the files."""
        path = os.fsdecode(filepath)
        return self.paths.get(shown(path)) or self.paths.get(shown(os.path.realpath(path)))

    def select(self, filepath: PathLike | None = None, rank: int | None = None) -> Job:
        """A job that no launcher gave ranks is rank 0."""
        job = self.job
        if filepath is not None:
            job = job.select(exact_path=self.find(filepath) or _NO_FILE)
        if rank is None or (rank == 0 and not self.has_ranks):
            return job
        if not self.has_requests and totals(job)["shared_bytes"]:
            raise Error("the log has no DXT, and counted some of this I/O for all ranks together")
        return job.select(rank=rank)

    def traced(self, filepath: PathLike | None = None, rank: int | None = None) -> Job:
        """The same in the layer whose requests were recorded, if the selection has any there."""
        job = self.select(filepath, rank)
        if self.traced_layer is None:
            return job
        part = job.select(layer=self.traced_layer)
        return part if totals(part)["recorded_requests"] else job


def totals(job: Job) -> dict[Any, Any]:
    """The one row of `requests("job")`, with None for what is not known."""
    return job.requests("job").to_dict("records")[0]
