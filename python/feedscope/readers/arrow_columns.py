"""Writes an Arrow array as a tree of few kinds of node, for src/formats/tables/arrow_values.c."""

from __future__ import annotations

import enum

import pyarrow as pa
from pyarrow import types

from .replies import Reply


class Kind(enum.IntEnum):
    """As `enum node_kind` in arrow_values.h."""

    NULL = 0
    SIGNED = 1
    UNSIGNED = 2
    REAL = 3
    BYTES = 4
    LIST = 5
    STRUCT = 6
    MEDIA = 7


def is_media(kind: pa.DataType) -> bool:
    """Hugging Face stores an image or a sound as its bytes and its path, and either may be null."""
    return bool(types.is_struct(kind)) and sorted(f.name for f in kind) == ["bytes", "path"]


def kind_and_width(kind: pa.DataType) -> tuple[Kind, int] | None:
    """The width is that of a number, or of an offset."""
    if types.is_integer(kind):
        return Kind.SIGNED if types.is_signed_integer(kind) else Kind.UNSIGNED, kind.bit_width // 8
    if types.is_float32(kind) or types.is_float64(kind):
        return Kind.REAL, kind.bit_width // 8
    if types.is_string(kind) or types.is_binary(kind):
        return Kind.BYTES, 4
    if types.is_large_string(kind) or types.is_large_binary(kind):
        return Kind.BYTES, 8
    if types.is_list(kind) or types.is_map(kind):
        return Kind.LIST, 4
    if types.is_large_list(kind):
        return Kind.LIST, 8
    if types.is_struct(kind):
        return Kind.MEDIA if is_media(kind) else Kind.STRUCT, 0
    return (Kind.NULL, 0) if types.is_null(kind) else None


def simplified(array: pa.Array) -> pa.Array:
    """The same values in a type that is closer to one of `Kind`."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return array.storage
    if types.is_dictionary(kind):
        return array.dictionary_decode()
    if types.is_fixed_size_list(kind):
        return array.cast(pa.large_list(kind.value_type))
    if types.is_float16(kind):
        return array.cast(pa.float32())
    as_text = types.is_temporal(kind) or types.is_boolean(kind) or types.is_decimal(kind)
    try:
        return array.cast(pa.large_string() if as_text else pa.large_binary())
    except pa.ArrowNotImplementedError:
        return pa.array([None if value is None else repr(value) for value in array.to_pylist()])


def put_array(reply: Reply, array: pa.Array, name: str = "") -> None:
    while (found := kind_and_width(array.type)) is None:
        array = simplified(array)
    kind, width = found
    children = []
    if kind == Kind.LIST:
        children = [("", array.values)]
    elif kind == Kind.MEDIA:
        children = [(part, array.field(part)) for part in ("bytes", "path")]
    elif kind == Kind.STRUCT:
        children = [(field.name, array.field(i)) for i, field in enumerate(array.type)]
    reply.numbers(kind, width, len(array), array.offset, len(children)).text(name)
    own = array.buffers()[: array.type.num_buffers]
    if own and array.null_count == 0:
        own[0] = None
    for buffer in [*own, None, None, None][:3]:
        reply.data(b"" if buffer is None else memoryview(buffer))
    for child_name, child in children:
        put_array(reply, child, child_name)
