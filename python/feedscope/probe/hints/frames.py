"""Whose code a frame runs, and the name that the hints know a library's function by."""

from __future__ import annotations

from types import FrameType

from .. import hooks

# As enum frame_owner in src/trace/profile_records.h.
JOB, LIBRARY, WRAPPER, IMPORTER = range(1, 5)
WRAPPERS = frozenset(
    {
        *("error_handler", "op_dispatch_handler", "wrapper", "wrapped", "new_func", "decorated"),
        *("converted_call", "_call_unconverted", "_wrapped_call_impl", "decorate_context"),
        "reraise_with_filtered_traceback",
    }
)


def module_of(frame: FrameType) -> str:
    name = dict.get(frame.f_globals, "__name__")
    return name if type(name) is str else ""


def label_of(frame: FrameType) -> str:
    """PACKAGE.MODULE.FUNCTION, without the packages between the first two."""
    parts = module_of(frame).split(".")
    package = "keras" if parts[0] == "tf_keras" else parts[0]
    return f"{package}.{parts[-1]}.{frame.f_code.co_name}"


def owner_of(frame: FrameType) -> int:
    path, package = frame.f_code.co_filename, module_of(frame).partition(".")[0]
    if path.startswith("<frozen importlib"):
        return IMPORTER
    if package in ("_feedscope", "feedscope") or "__autograph_generated_file" in path:
        return WRAPPER
    if (
        package in hooks.LIBRARIES
        or "-packages/" in path
        or path.startswith((hooks.STANDARD_LIBRARY, "<frozen", "<__array_function__"))
        or (path.startswith("<") and package != "__main__")
    ):
        return WRAPPER if frame.f_code.co_name in WRAPPERS else LIBRARY
    return JOB
