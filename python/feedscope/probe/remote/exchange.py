"""A request and its reply, which become one record. src/trace/object_request.h has its fields."""

from __future__ import annotations

from time import monotonic_ns

from .. import hooks, records
from . import names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

HTTP_REQUEST = 55
REDIRECTS = (301, 302, 303, 307, 308)
# A request for the same object this soon after a refusal is a retry. botocore waits up to 20 s.
LONGEST_BACKOFF_NS = 25_000_000_000
MOST_REMEMBERED = 1024

# By an object's name: when its first attempt began, when the last was refused, and how many were.
_refused: dict[str, tuple[int, int, int]] = {}
# By the name that a redirect led to: the name that the job asked for.
_redirected: dict[str, str] = {}
_send = records.sender(HTTP_REQUEST, 10)


def is_wanted() -> bool:
    return not records.options() & records.WITHOUT_NETWORK


def hook_all(library: str, *wanted: tuple[type | None, str, Callable[..., hooks.Function]]) -> None:
    """Under a release with other private names its requests go unseen, and all else goes on."""
    if not is_wanted():
        return
    if all(owner is not None and name in vars(owner) for owner, name, _ in wanted):
        for owner, name, make_hook in wanted:
            hooks.replace(owner, name, make_hook)  # type: ignore[arg-type]
    else:
        hooks.note(f"this release of {library} does not show its requests")


def number_in(text: str | None) -> int:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 19 else -1


def remember(table: dict[str, Any], name: str, value: object) -> None:
    if len(table) >= MOST_REMEMBERED:
        table.clear()
    table[name] = value


class Exchange:
    __slots__ = (
        "began_ns",
        "connect_ns",
        "headers",
        "method",
        "origin",
        "received",
        "replied_ns",
        "status",
        "target",
    )

    def __init__(self, method: str, origin: str, target: str, began_ns: int) -> None:
        self.method, self.origin, self.target, self.began_ns = method, origin, target, began_ns
        self.connect_ns = self.replied_ns = self.status = self.received = 0
        self.headers: dict[str, str] = {}

    def connected(self, times_ns: tuple[int, int] | None) -> None:
        """Takes the start and end of making a connection, if this request needed a new one."""
        if times_ns is not None:
            self.began_ns = min(self.began_ns, times_ns[0])
            self.connect_ns = max(times_ns[1] - times_ns[0], 1)

    def replied(self, status: int, headers: dict[str, str]) -> None:
        """The headers' names are in lower case. Nothing of them is sent but sizes."""
        self.replied_ns, self.status, self.headers = monotonic_ns(), status, headers

    @hooks.guarded
    def end(self, received: int) -> None:
        ended_ns, status, headers = monotonic_ns(), self.status, self.headers
        began_ns, name, retries, is_data = self.began_ns, self.origin, 0, False
        offset, offered, size = 0, number_in(headers.get("content-length")), -1
        if self.method == "GET":
            asked = names.name_of(self.origin, self.target)
            asked = _redirected.get(asked, asked)
            if status in (200, 206):
                is_data = names.is_data(headers, max(offered, received))
                first_ns, last_ns, count = _refused.pop(asked, (0, 0, 0))
                if count and began_ns - last_ns < LONGEST_BACKOFF_NS:
                    began_ns, retries = min(first_ns, began_ns), count
            else:
                self._note_detour(asked, ended_ns)
        if is_data:
            name, size = asked, offered if offered >= 0 else received
            if status == 206:
                span, _, whole = headers.get("content-range", "").rpartition(" ")[2].partition("/")
                offset, size = number_in(span.partition("-")[0]), number_in(whole)
        _send(
            name,
            ended_ns - began_ns,
            ended_ns - (self.replied_ns or ended_ns),
            self.connect_ns,
            status,
            retries,
            is_data,
            offset,
            offered,
            received,
            size,
        )

    def _note_detour(self, asked: str, ended_ns: int) -> None:
        location = self.headers.get("location", "")
        if self.status in REDIRECTS and location:
            is_whole = "://" in location.partition("?")[0]
            parts = names.split_url(location) if is_whole else (self.origin, location)
            remember(_redirected, names.name_of(*parts), asked)
        elif self.status in (0, 408, 429) or self.status >= 500:
            first_ns, last_ns, count = _refused.get(asked, (0, 0, 0))
            if not count or self.began_ns - last_ns >= LONGEST_BACKOFF_NS:
                first_ns, count = self.began_ns, 0
            remember(_refused, asked, (first_ns, ended_ns, count + 1))
