"""http.client, which urllib, urllib3, requests and boto3 use."""

from __future__ import annotations

from time import monotonic_ns
from types import ModuleType

from .. import objects
from ..hooks import Function, guarded
from . import names
from .exchange import Exchange, hook_all, number_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_connections = objects.Notes()
_exchanges = objects.Notes()  # by response


class Connection:
    def __init__(self, connection: Any) -> None:
        host, port = connection._tunnel_host, connection._tunnel_port
        scheme = "https" if connection.default_port == 443 else "http"
        self.origin = names.origin_of(
            scheme, host or connection.host, port if host else connection.port
        )
        self.exchange: Exchange | None = None
        self.connect_ns: tuple[int, int] | None = None


class CountingFile:
    """For a reply that ends when its connection does, and so has no length to count down."""

    def __init__(self, file: Any, exchange: Exchange) -> None:
        self._file, self._exchange = file, exchange

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._file, name)
        if not name.startswith("read"):
            return found

        def read(*arguments: Any) -> Any:
            got = found(*arguments)
            self._exchange.received += got if type(got) is int else len(got or b"")
            return got

        return read


def state_of(connection: Any) -> Connection:
    state: Connection | None = _connections.get(connection)
    if state is None:
        state = Connection(connection)
        _connections.put(connection, state)
    return state


@guarded
def note_request(connection: Any, method: Any, url: Any) -> None:
    state = state_of(connection)
    if type(method) is str and type(url) is str:
        # A proxy is given the whole URL.
        parts = (state.origin, url) if url[:1] == "/" or "://" not in url else names.split_url(url)
        state.exchange = Exchange(method, *parts, monotonic_ns())


@guarded
def note_reply(connection: Any, response: Any) -> None:
    state = state_of(connection)
    exchange, state.exchange = state.exchange, None
    if exchange is None:
        return
    exchange.connected(state.connect_ns)
    state.connect_ns = None
    if response is None:
        exchange.end(0)
        return
    pairs = getattr(response.headers, "_headers", ())
    exchange.replied(response.status, {name.lower(): value for name, value in pairs})
    if response.length == 0 or response.fp is None:
        exchange.end(0)
        return
    if response.length is None and not response.chunked:
        response.fp = CountingFile(response.fp, exchange)
    _exchanges.put(response, exchange)


@guarded
def note_connect(connection: Any, began_ns: int, has_failed: bool) -> None:
    state = state_of(connection)
    state.connect_ns = (began_ns, monotonic_ns())
    if has_failed:
        note_reply(connection, None)


def hook_putrequest(original: Function) -> Function:
    def putrequest(self: Any, method: Any, url: Any, *arguments: Any, **keywords: Any) -> Any:
        note_request(self, method, url)
        return original(self, method, url, *arguments, **keywords)

    return putrequest


def hook_connect(original: Function) -> Function:
    def connect(self: Any) -> Any:
        began_ns, has_failed = monotonic_ns(), True
        try:
            result, has_failed = original(self), False
            return result
        finally:
            note_connect(self, began_ns, has_failed)

    return connect


def hook_getresponse(original: Function) -> Function:
    def getresponse(self: Any) -> Any:
        response = None
        try:
            response = original(self)
            return response
        finally:
            note_reply(self, response)

    return getresponse


def hook_close(original: Function) -> Function:
    def close(response: Any) -> Any:
        exchange = _exchanges.pop(response)
        if exchange is not None:
            left = response.length
            offered = number_in(exchange.headers.get("content-length"))
            exchange.end(max(offered - left, 0) if type(left) is int else exchange.received)
        return original(response)

    return close


def hook_chunk_size(original: Function) -> Function:
    def read_size(response: Any) -> Any:
        size, exchange = original(response), _exchanges.get(response)
        if exchange is not None:
            exchange.received += size
        return size

    return read_size


def hook_own_chunk(original: Function) -> Function:
    def read_chunk(response: Any, *arguments: Any, **keywords: Any) -> Any:
        chunk, exchange = original(response, *arguments, **keywords), _exchanges.get(response._fp)
        if exchange is not None:
            exchange.received += len(chunk)
        return chunk

    return read_chunk


def hook(module: ModuleType) -> None:
    connection, response = module.HTTPConnection, module.HTTPResponse
    secure = vars(module).get("HTTPSConnection", connection)
    hook_all(
        "http.client",
        (connection, "putrequest", hook_putrequest),
        (connection, "getresponse", hook_getresponse),
        (connection, "connect", hook_connect),
        (secure, "connect", hook_connect),
        (response, "_close_conn", hook_close),
        (response, "_read_next_chunk_size", hook_chunk_size),
    )


def hook_urllib3_connections(module: ModuleType) -> None:
    """They connect without calling their base classes."""
    for name in ("HTTPConnection", "HTTPSConnection"):
        if "connect" in vars(vars(module).get(name, object)):
            hook_all("urllib3", (vars(module)[name], "connect", hook_connect))


def hook_urllib3_responses(module: ModuleType) -> None:
    hook_all("urllib3", (vars(module).get("HTTPResponse"), "_handle_chunk", hook_own_chunk))
