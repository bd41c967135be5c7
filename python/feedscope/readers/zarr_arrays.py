"""Zarr stores of version 2 and 3, through zarr."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from .replies import UNKNOWN, LimitError, Replies, Reply, failure

VERSION = zarr.__version__
if int(VERSION.split(".")[0]) < 3:
    raise ImportError(f"its zarr is version {VERSION}")

BLOCK_BYTES = 4 << 20
LIMIT_BYTES = 1 << 30
CHECKSUM_CODECS = {"crc32c", "crc32", "adler32", "fletcher32", "gzip", "zlib", "bz2"}


def codec_names(array: zarr.Array) -> list[str]:
    def name(codec: Any) -> str:
        return str(getattr(codec, "codec_id", None) or codec.to_dict()["name"])

    return [name(codec) for codec in (*array.filters, *array.compressors)]


def holds_sequences(array: zarr.Array) -> bool:
    return array.dtype.kind in "OT"


def row_bytes(array: zarr.Array) -> int:
    return int(math.prod(array.shape[1:]) * array.dtype.itemsize)


def obstacle(array: zarr.Array) -> str:
    if holds_sequences(array) and array.ndim != 1:
        return "its items vary in length"
    if max(row_bytes(array), math.prod(array.chunks) * array.dtype.itemsize) > LIMIT_BYTES:
        return "a row or a chunk is larger than the limit of 1 GiB"
    return ""


def put_outline(reply: Reply, name: str, array: zarr.Array) -> None:
    codecs = codec_names(array)
    dtype = {"O": "sequence of bytes", "T": "string"}.get(array.dtype.kind, array.dtype.name)
    reply.text(name).text(dtype).text(", ".join(codecs)).text(obstacle(array))
    reply.numbers(
        min(math.prod(array.shape) * array.dtype.itemsize, UNKNOWN),
        array.nbytes_stored(),
        bool(CHECKSUM_CODECS.intersection(codecs)),
        holds_sequences(array),
        array.ndim,
        *array.shape,
        *array.chunks,
    )


def put_rows(reply: Reply, block: Any, is_sequences: bool) -> Reply:
    """Rows of one size are a single run of bytes."""
    if not is_sequences:
        return reply.data(np.ascontiguousarray(block).tobytes())
    for item in block.tolist():
        reply.data(item.encode() if isinstance(item, str) else bytes(item))
    return reply


class Reader:
    def open(self, path: str) -> Replies:
        # A Path is never taken for a URL.
        root = zarr.open(zarr.storage.LocalStore(Path(path), read_only=True), mode="r")
        members = [("", root)] if isinstance(root, zarr.Array) else root.members(max_depth=None)
        self.arrays = {name: node for name, node in members if isinstance(node, zarr.Array)}
        reply = Reply().numbers(len(self.arrays))
        for name, array in sorted(self.arrays.items()):
            put_outline(reply, name, array)
        yield reply

    def chunks(self, name: str) -> Replies:
        """How many chunks the array has, and how many of them are stored."""
        array = self.arrays[name]
        yield Reply().numbers(min(array.nchunks, UNKNOWN), array.nchunks_initialized)

    def rows(self, name: str, whole: str) -> Replies:
        """Each reply has the number of its first row, how many it has, and their bytes."""
        array = self.arrays[name]
        if whole or array.ndim == 0:
            if array.nbytes > LIMIT_BYTES:
                raise LimitError(f"{name or 'the array'} is larger than the limit of 1 GiB")
            yield put_rows(Reply().numbers(0, 1), array[...], False)
            return
        # Whole chunks are read where they fit, so that none is unpacked twice.
        size, chunk_rows = max(row_bytes(array), 1), array.chunks[0]
        chunks = 1 if holds_sequences(array) else max(BLOCK_BYTES // (size * chunk_rows), 1)
        step = min(chunks * chunk_rows, LIMIT_BYTES // size)
        for first in range(0, array.shape[0], step):
            end = min(first + step, array.shape[0])
            try:
                reply = Reply().numbers(first, end - first)
                yield put_rows(reply, array[first:end], holds_sequences(array))
            except Exception as error:
                yield failure(error, f"a chunk in rows {first} to {end - 1} of {name or 'it'}")
