"""libfeedscope through ctypes: finding it, calling it, and turning its failures into exceptions."""

from __future__ import annotations

import ctypes
import errno
import functools
import json
import os
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_char_p, c_int, c_void_p
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

PACKAGE = Path(__file__).parent


class Error(Exception):
    """The input is damaged, is in no known format, or cannot answer the question."""


class JobWarning(UserWarning):
    """An answer stands, but the input has gaps or a filter matched nothing."""


class _Failure(ctypes.Structure):
    _fields_ = (("code", c_int), ("message", ctypes.c_char * 1024))

    def exception(self) -> Exception:
        message = _printable(self.message)
        if self.code == errno.EINVAL:
            return ValueError(message)
        if self.code == errno.ENOMEM or message == "out of memory":
            return MemoryError(message)
        return OSError(self.code, message) if self.code else Error(message)


_Warn = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)


class _Question(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("name", c_char_p),
        ("options", POINTER(c_char_p)),
        ("stop", POINTER(c_int)),
        ("warn", _Warn),
        ("context", c_void_p),
    )


_ASKED, _FAILED = POINTER(_Question), POINTER(_Failure)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "job_open": (c_void_p, POINTER(c_char_p), _FAILED),
    "job_table": (c_int, c_void_p, _ASKED, c_void_p, _FAILED),
    "job_json": (c_void_p, c_void_p, _ASKED, _FAILED),
    "job_run": (c_int, c_void_p, _ASKED, _FAILED),
    "job_compare": (c_void_p, c_void_p, c_void_p, _ASKED, _FAILED),
    "job_close": (None, c_void_p),
    "version": (c_char_p,),
}


def _printable(message: bytes) -> str:
    text = message.decode(errors="backslashreplace")
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


@functools.cache
def prefix() -> Path:
    """The nearest folder above the package with the library in its lib/.

    That is so in a build tree, under `cmake --install`, and wherever pip installs. An editable
    install leaves the package in the source, and the library in the environment.
    """
    for folder in (*PACKAGE.resolve().parents, Path(sys.prefix)):
        if (folder / "lib" / "libfeedscope.so.0").exists():
            return folder
    raise ImportError(
        f"there is no lib/libfeedscope.so.0 above {PACKAGE}: run `pip install .`, or run `make` "
        "and put build/lib/feedscope/python in PYTHONPATH"
    )


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(prefix() / "lib" / "libfeedscope.so.0"))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, f"feedscope_{name}")
        function.restype, function.argtypes = result, arguments
    library.free.restype, library.free.argtypes = None, [c_void_p]
    return library


@functools.cache
def _capsules() -> ctypes.PyDLL:
    helper = ctypes.PyDLL(str(prefix() / "lib" / "feedscope" / "capsule.so"))
    helper.capsule_new.restype, helper.capsule_new.argtypes = ctypes.py_object, []
    helper.capsule_stream.restype, helper.capsule_stream.argtypes = c_void_p, [ctypes.py_object]
    return helper


def version() -> str:
    return str(_library().feedscope_version().decode())


def _texts(words: Sequence[bytes]) -> ctypes.Array[c_char_p]:
    for word in words:
        if b"\0" in word:
            raise ValueError(f"{os.fsdecode(word)!r} holds a NUL character")
    return (c_char_p * (len(words) + 1))(*words)


def _interruptibly(work: Callable[[], T], stop: c_int) -> T:
    """Run `work` so that Ctrl-C is heard at once.

    Python handles signals only in the main thread, between its own instructions. So that thread
    only waits. The work owns all that it uses, and may be left to end by itself.
    """
    if threading.current_thread() is not threading.main_thread():
        return work()
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    worker = threading.Thread(target=run, name="feedscope", daemon=True)
    try:
        worker.start()
    except RuntimeError:  # No thread starts while the interpreter shuts down.
        return work()
    try:
        while worker.is_alive():
            worker.join(0.1)  # A signal that another thread receives ends no wait.
    finally:
        stop.value = 1
    if errors:
        raise errors.pop()
    return results.pop()


def _warn(texts: Sequence[bytes]) -> None:
    """Warn from the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and Path(frame.f_code.co_filename).is_relative_to(PACKAGE):
        frame, level = frame.f_back, level + 1
    for text in texts:
        warnings.warn(_printable(text), JobWarning, stacklevel=level)


def _take_text(address: int | None) -> bytes | None:
    if not address:
        return None
    try:
        return ctypes.string_at(address)
    finally:
        _library().free(address)


class Handle:
    """An open job. It closes with its last reference, so a call in progress keeps it open."""

    def __init__(self, paths: Sequence[bytes]) -> None:
        self._address: int | None = None
        self.told: set[bytes] | None = None  # Given a set, it gives each warning only once.
        self._close = _library().feedscope_job_close
        failure, texts = _Failure(), _texts(paths)

        def read() -> None:
            self._address = _library().feedscope_job_open(texts, failure)

        _interruptibly(read, c_int(0))
        if not self._address:
            raise failure.exception()

    def __del__(self) -> None:
        if self._address:
            self._close(self._address)

    def __reduce__(self) -> str:
        raise TypeError("a copy of a handle would close the job twice")

    def _ask(
        self, call: Callable[[Any, Any], T | None], name: str, words: Sequence[bytes], warn: bool
    ) -> T:
        """Make the question, and `call` with it and a failure to fill in. None is a failure."""
        told: list[bytes] = []
        stop = c_int(0)
        listener = _Warn(lambda _, text: told.append(text)) if warn else _Warn()
        question = _Question(
            ctypes.sizeof(_Question), name.encode(), _texts(words), ctypes.pointer(stop), listener
        )
        failure = _Failure()
        answer = _interruptibly(lambda: call(question, failure), stop)
        if answer is None:
            raise failure.exception()
        if self.told is not None:
            told = [text for text in told if text not in self.told]
            self.told.update(told)
        _warn(told)
        return answer

    def stream(self, name: str, words: Sequence[bytes], warn: bool = True) -> object:
        """The answer as a capsule of Arrow's PyCapsule interface."""

        def call(question: Any, failure: Any) -> object | None:
            capsule: object = _capsules().capsule_new()
            stream = _capsules().capsule_stream(capsule)
            failed = _library().feedscope_job_table(self._address, question, stream, failure)
            return None if failed else capsule

        return self._ask(call, name, words, warn)

    def document(self, name: str, words: Sequence[bytes], warn: bool = True) -> dict[str, Any]:
        def call(question: Any, failure: Any) -> bytes | None:
            return _take_text(_library().feedscope_job_json(self._address, question, failure))

        return dict(json.loads(self._ask(call, name, words, warn)))

    def run(self, name: str, words: Sequence[bytes], warn: bool = True) -> None:
        def call(question: Any, failure: Any) -> bool | None:
            return None if _library().feedscope_job_run(self._address, question, failure) else True

        self._ask(call, name, words, warn)

    def compare(self, after: Handle, words: Sequence[bytes]) -> dict[str, Any]:
        def call(question: Any, failure: Any) -> bytes | None:
            function = _library().feedscope_job_compare
            return _take_text(function(self._address, after._address, question, failure))

        return dict(json.loads(self._ask(call, "compare", words, True)))
