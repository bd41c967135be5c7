"""Arrow tables as pandas frames."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def require(module: str, extra: str) -> Any:
    """Import what an extra installs, or say how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        message = f"this needs {error.name}, which the extra feedscope[{extra}] installs"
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


def _convert(field: Any, column: Any, categorical: bool) -> Any:
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    if pa.types.is_dictionary(field.type):
        return (column if categorical else column.cast(pa.string())).to_pandas().array
    if field.nullable and not pa.types.is_floating(field.type):
        masked: dict[Any, Any] = {
            pa.int64(): pd.Int64Dtype(),
            pa.uint64(): pd.UInt64Dtype(),
            pa.bool_(): pd.BooleanDtype(),
        }
        return masked[field.type].__from_arrow__(column)
    return np.require(column.to_numpy(), requirements="W")


def to_frame(table: Any, categorical: bool = False) -> pd.DataFrame:
    """A column's dtype follows from its declaration, and not from whether it holds a null."""
    pandas = require("pandas", "pandas")
    columns = {
        field.name: _convert(field, column, categorical)
        for field, column in zip(table.schema, table.columns)
    }
    frame: pd.DataFrame = pandas.DataFrame(columns, copy=False)
    return frame
