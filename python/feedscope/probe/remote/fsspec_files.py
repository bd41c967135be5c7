"""How much of the blocks that fsspec's remote files fetch ahead is then read by the job."""

from __future__ import annotations

from types import ModuleType

from .. import hooks, objects, records
from ..hooks import Function, guarded
from .exchange import hook_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

READAHEAD = 56
LEAST_SENT_BYTES = 64 << 20  # before the file is closed

_files = objects.Notes()


class Use:
    """Of one open file. A block counts once the next one has been fetched, or the file closed."""

    def __init__(self, block_bytes: int | None) -> None:
        self.block_bytes, self.site = block_bytes or 0, hooks.find_site()
        self.fetched = self.sent = self.used = 0

    def send(self) -> None:
        if self.fetched > self.sent:
            numbers = (self.fetched - self.sent, self.used, self.block_bytes)
            records.send(READAHEAD, numbers, (self.site,))
        self.sent, self.used = self.fetched, 0


@guarded
def note_read(file: Any, size: int) -> None:
    use = _files.get(file)
    if use is None:
        use = Use(objects.integer(objects.stored(file, "blocksize")))
        _files.put(file, use)
    fetched = getattr(file.cache, "total_requested_bytes", 0)
    if fetched != use.fetched and use.fetched - use.sent >= LEAST_SENT_BYTES:
        use.send()
    use.fetched = fetched
    use.used += size


def hook_read(original: Function) -> Function:
    def read(file: Any, *arguments: Any, **keywords: Any) -> Any:
        got = original(file, *arguments, **keywords)
        if type(got) is bytes:
            note_read(file, len(got))
        return got

    return read


def hook_close(original: Function) -> Function:
    def close(file: Any) -> Any:
        use = _files.pop(file)
        if use is not None:
            use.send()
        return original(file)

    return close


def hook(module: ModuleType) -> None:
    file = vars(module).get("AbstractBufferedFile")
    hook_all("fsspec", (file, "read", hook_read), (file, "close", hook_close))
