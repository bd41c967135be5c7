"""What a reader answers with. Numbers are 64 bits, little-endian, and bytes follow their length."""

from __future__ import annotations

import enum
from collections.abc import Iterator

UNKNOWN = 2**64 - 1


class Status(enum.IntEnum):
    """As `enum reply_status` in python_reader.h."""

    DATA = 0
    END = 1
    DAMAGE = 2
    FAILED = 3
    UNSUPPORTED = 4


class Reply:
    def __init__(self, status: Status = Status.DATA) -> None:
        self.status = status
        self.pieces: list[bytes | memoryview] = []

    def numbers(self, *values: int) -> Reply:
        self.pieces += [value.to_bytes(8, "little") for value in values]
        return self

    def data(self, data: bytes | memoryview) -> Reply:
        self.numbers(memoryview(data).nbytes).pieces.append(data)
        return self

    def text(self, text: str) -> Reply:
        return self.data(text.encode(errors="backslashreplace"))


Replies = Iterator[Reply]


class LimitError(Exception):
    """The file may be sound, but is past one of feedscope's limits."""


def is_the_systems(error: Exception) -> bool:
    """pyarrow raises OSError for damage too, but with no errno. A lack of threads is "unknown"."""
    return bool(getattr(error, "errno", None)) or str(error).startswith("Unknown error")


def failure(error: Exception, place: str = "it", offset: int = UNKNOWN) -> Reply:
    """Libraries raise all kinds of errors for damaged files, so few causes can be told apart."""
    cause = " ".join(str(error).split())[:400] or type(error).__name__
    status, message = Status.DAMAGE, f"{place} is damaged ({cause})"
    if isinstance(error, LimitError):
        message = cause
    elif isinstance(error, MemoryError):
        message = f"{place} needs more memory to decode than there is, or than the limit of 8 GiB"
    elif isinstance(error, (NotImplementedError, ImportError)):
        status, message = Status.UNSUPPORTED, f"{place} cannot be read ({cause})"
    elif is_the_systems(error):
        status, message = Status.FAILED, f"{place} cannot be read ({cause})"
    return Reply(status).numbers(offset).text(message)
