"""httpx, which the Hugging Face Hub uses, and httpcore beneath it."""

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

_connects = objects.Notes()  # by stream, until its first request
_exchanges = objects.Notes()  # by response


@guarded
def note_reply(request: Any, began_ns: int, response: Any) -> None:
    url = request.url
    origin = names.origin_of(url.scheme, url.raw_host.decode(), url.port)
    exchange = Exchange(request.method, origin, url.raw_path.decode(), began_ns)
    if response is None:
        exchange.end(0)
        return
    exchange.connected(_connects.pop(response.extensions.get("network_stream")))
    raw = response.headers.raw
    headers = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in raw}
    exchange.replied(response.status_code, headers)
    _exchanges.put(response, exchange)


def hook_request(original: Function) -> Function:
    def handle(transport: Any, request: Any) -> Any:
        began_ns, response = monotonic_ns(), None
        try:
            response = original(transport, request)
            return response
        finally:
            note_reply(request, began_ns, response)

    return handle


def hook_async_request(original: Function) -> Function:
    async def handle(transport: Any, request: Any) -> Any:
        began_ns = monotonic_ns()
        try:
            response = await original(transport, request)
        except BaseException as error:
            if isinstance(error, Exception):
                note_reply(request, began_ns, None)
            hide_own_frames(error)
            raise
        note_reply(request, began_ns, response)
        return response

    return handle


def hook_close(original: Function) -> Function:
    def close(response: Any) -> Any:
        exchange = _exchanges.pop(response)
        if exchange is not None:
            exchange.end(response.num_bytes_downloaded)
        return original(response)

    return close


def hook_connect(original: Function) -> Function:
    def connect(connection: Any, request: Any) -> Any:
        began_ns = monotonic_ns()
        stream = original(connection, request)
        _connects.put(stream, (began_ns, monotonic_ns()))
        return stream

    return connect


def hook_async_connect(original: Function) -> Function:
    async def connect(connection: Any, request: Any) -> Any:
        began_ns = monotonic_ns()
        try:
            stream = await original(connection, request)
        except BaseException as error:
            hide_own_frames(error)
            raise
        _connects.put(stream, (began_ns, monotonic_ns()))
        return stream

    return connect


def hook(module: ModuleType) -> None:
    found = vars(module).get
    hook_all(
        "httpx",
        (found("HTTPTransport"), "handle_request", hook_request),
        (found("AsyncHTTPTransport"), "handle_async_request", hook_async_request),
        (found("Response"), "close", hook_close),
        (found("Response"), "aclose", hook_close),
    )


def hook_core(module: ModuleType) -> None:
    found = vars(module).get
    hook_all(
        "httpcore",
        (found("HTTPConnection"), "_connect", hook_connect),
        (found("AsyncHTTPConnection"), "_connect", hook_async_connect),
    )
