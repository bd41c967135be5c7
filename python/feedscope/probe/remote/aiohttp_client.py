"""aiohttp, which s3fs, gcsfs and fsspec's HTTP files use."""

from __future__ import annotations

from time import monotonic_ns
from types import ModuleType

from .. import hide_own_frames, objects
from ..hooks import Function, guarded
from . import names
from .exchange import Exchange, hook_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_connects = objects.Notes()  # by protocol, until its first request
_exchanges = objects.Notes()  # by response


@guarded
def begin(message: Any, began_ns: int, protocol: Any) -> Exchange:
    """`message` is a request or a response."""
    url = message.url
    origin = names.origin_of(url.scheme, url.raw_host or "", url.port)
    exchange = Exchange(message.method, origin, url.raw_path_qs, began_ns)
    exchange.connected(_connects.pop(protocol))
    return exchange


@guarded
def note_end(response: Any) -> None:
    exchange = _exchanges.pop(response)
    if exchange is not None:
        # Older releases count only what they have decompressed.
        content = response.content
        exchange.end(getattr(content, "total_raw_bytes", getattr(content, "total_bytes", 0)))


@guarded
def note_reply(response: Any, exchange: Exchange) -> None:
    headers = {name.lower(): value for name, value in response.headers.items()}
    exchange.replied(response.status, headers)
    _exchanges.put(response, exchange)
    if response.content.is_eof():
        note_end(response)


def hook_start(original: Function) -> Function:
    async def start(response: Any, connection: Any) -> Any:
        exchange = begin(response, monotonic_ns(), connection.protocol)
        try:
            result = await original(response, connection)
        except BaseException as error:
            if exchange is not None and isinstance(error, Exception):
                exchange.end(0)
            hide_own_frames(error)
            raise
        if exchange is not None:
            note_reply(response, exchange)
        return result

    return start


def hook_connect(original: Function) -> Function:
    async def connect(connector: Any, req: Any, *arguments: Any, **keywords: Any) -> Any:
        began_ns = monotonic_ns()
        try:
            protocol = await original(connector, req, *arguments, **keywords)
        except BaseException as error:
            exchange = begin(req, began_ns, None) if isinstance(error, Exception) else None
            if exchange is not None:
                exchange.end(0)
            hide_own_frames(error)
            raise
        _connects.put(protocol, (began_ns, monotonic_ns()))
        return protocol

    return connect


def hook_end(original: Function) -> Function:
    def end(response: Any) -> Any:
        note_end(response)
        return original(response)

    return end


def hook_responses(module: ModuleType) -> None:
    response = vars(module).get("ClientResponse")
    ends = [(response, name, hook_end) for name in ("_response_eof", "close", "release")]
    hook_all("aiohttp", (response, "start", hook_start), *ends)


def hook_connectors(module: ModuleType) -> None:
    hook_all("aiohttp", (vars(module).get("TCPConnector"), "_create_connection", hook_connect))
