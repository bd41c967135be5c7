"""feedscope shows how a training job is fed.

`feedscope.open` reads a trace or a Darshan log. `feedscope.marks` describes a loop to a recorder.
"""

# Every recorded job may import this package, so it imports nothing until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._library import Error, JobWarning
    from .events import Events
    from .job import Job, compare, input_pipeline, open
    from .options import Filters, Scope

    __version__: str

__all__ = [
    "Error",
    "Events",
    "Filters",
    "Job",
    "JobWarning",
    "Scope",
    "compare",
    "input_pipeline",
    "open",
]

_HOMES = {
    "Error": "_library",
    "JobWarning": "_library",
    "Events": "events",
    "Filters": "options",
    "Scope": "options",
    "Job": "job",
    "compare": "job",
    "input_pipeline": "job",
    "open": "job",
}


def _load(name: str) -> object:
    from importlib import import_module

    if name == "__version__":
        return import_module("._library", __name__).version()
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


if not TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.
    __getattr__ = _load


def __dir__() -> "list[str]":
    return sorted({*globals(), *__all__})
