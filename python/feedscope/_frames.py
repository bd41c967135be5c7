"""Arrow tables as pandas frames."""

from __future__ import annotations

import ctypes
import functools
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# By extra. They are named, since feedscope itself may have come from a .deb or from `make install`.
PACKAGES = {"pandas": "pandas pyarrow", "plots": "pandas pyarrow matplotlib"}


def require(module: str, extra: str) -> Any:
    """Import what an extra installs, or say how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        message = (
            f"this needs {error.name}, which the extra feedscope[{extra}] installs; "
            f"to add it, run: python -m pip install {PACKAGES[extra]}"
        )
        raise ModuleNotFoundError(message, name=error.name) from error


class _Holder:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def reader(capsule: object) -> Any:
    """A pyarrow.RecordBatchReader of the stream."""
    return require("pyarrow", "pandas").RecordBatchReader.from_stream(_Holder(capsule))


def read_table(capsule: object) -> Any:
    """A pyarrow.Table, read in a loop of Python's so that Ctrl-C is heard between batches."""
    batches = reader(capsule)
    return require("pyarrow", "pandas").Table.from_batches(list(batches), batches.schema)


def _values(chunk: Any, dtype: Any) -> Any:
    """The chunk's own memory. pyarrow would copy it or lock it, but nothing else holds ours."""
    import numpy as np

    buffer = chunk.buffers()[1]
    memory: Any = (ctypes.c_char * buffer.size).from_address(buffer.address)
    memory.owner = buffer
    return np.frombuffer(memory, dtype, len(chunk))


def _missing(chunk: Any) -> Any:
    import numpy as np

    if chunk.null_count in (0, len(chunk)):
        return (np.ones if chunk.null_count else np.zeros)(len(chunk), bool)
    bits = ~np.frombuffer(chunk.buffers()[0], np.uint8)
    return np.unpackbits(bits, count=len(chunk), bitorder="little").view(bool)


def _marked(values: Any, chunk: Any, mark: float) -> Any:
    if chunk.null_count:
        values[... if chunk.null_count == len(chunk) else _missing(chunk)] = mark
    return values


@functools.cache
def _no_texts() -> Any:
    import pandas as pd

    return pd.CategoricalDtype(pd.Index([], dtype=str))


def _convert(field: Any, column: Any, categorical: bool) -> Any:
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    is_text = pa.types.is_dictionary(field.type)
    if is_text and not categorical:
        return column.cast(pa.string()).to_pandas().array
    if pa.types.is_boolean(field.type):
        return column.to_pandas().astype("boolean" if field.nullable else bool).array
    chunk = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    values = _values(chunk, "int32" if is_text else field.type.to_pandas_dtype())
    if is_text:
        texts = chunk.dictionary.to_pylist()
        narrow = np.min_scalar_type(-2 - len(texts))
        # The index of an only text is 0, so it need not be read.
        codes = values.astype(narrow) if len(texts) > 1 else np.zeros(len(chunk), narrow)
        dtype = pd.CategoricalDtype(pd.Index(texts, dtype=str)) if texts else _no_texts()
        return pd.Categorical.from_codes(_marked(codes, chunk, -1), dtype=dtype)
    if pa.types.is_floating(field.type):
        return _marked(values, chunk, np.nan)
    return pd.arrays.IntegerArray(values, _missing(chunk)) if field.nullable else values


def to_frame(table: Any, categorical: bool = False) -> pd.DataFrame:
    """Take over a table that the library just made.

    A column's dtype follows from its declaration, and not from whether it holds a null.
    """
    pandas = require("pandas", "pandas")
    columns = {
        field.name: _convert(field, column, categorical)
        for field, column in zip(table.schema, table.columns)
    }
    frame: pd.DataFrame = pandas.DataFrame(columns, copy=False)
    return frame
