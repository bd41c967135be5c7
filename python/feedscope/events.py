"""A job's calls, read as they are asked for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _frames, options

if TYPE_CHECKING:
    import pandas as pd

    from .job import Job

# One batch spares pandas joining several, and is short enough for Ctrl-C to wait for.
_FRAME_BATCH_ROWS = 1 << 20


class Events:
    """The calls of a job in order of start, with the columns of `feedscope events --csv`.

    It holds no rows. Each use reads the job again, so it can be used many times, and several
    times at once. pyarrow, polars and DuckDB take it as it is.
    """

    def __init__(self, job: Job, op: str | None, columns: Sequence[str] | None) -> None:
        if columns is not None and len(columns) == 0:
            raise ValueError("columns is empty; leave it out to get all")
        self._job = job
        self._own = {"op": op, "column": columns}
        self._stream(warn=False)  # A wrong name fails here, and not within another library.

    def _stream(self, batch_rows: int | None = None, warn: bool = True) -> object:
        own = options.spell({**self._own, "batch_rows": batch_rows})
        return self._job._handle().stream("events", self._job._words() + own, warn)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream, as Arrow's PyCapsule interface defines. It may outlive the job."""
        return self._stream()

    def _read(self, batch_rows: int | None) -> Any:
        table = _frames.read_table(self._stream(batch_rows, warn=False))
        self._job.check()  # Only now is all damage known.
        return table

    def to_arrow(self) -> Any:
        """All the events as a `pyarrow.Table`."""
        return self._read(None)

    def to_pandas(self) -> pd.DataFrame:
        """All the events in memory. Text is categorical, and what is not known is missing."""
        return _frames.to_frame(self._read(_FRAME_BATCH_ROWS), categorical=True)

    def frames(self, rows: int = 65536) -> Iterator[pd.DataFrame]:
        """The events as frames of at most `rows` rows, in bounded memory."""
        pyarrow = _frames.require("pyarrow", "pandas")
        for batch in _frames.reader(self._stream(rows, warn=False)):
            if batch.num_rows:
                yield _frames.to_frame(pyarrow.Table.from_batches([batch]), categorical=True)
        if not self._job.closed:
            self._job.check()

    def to_parquet(
        self,
        folder: options.PathLike,
        *,
        partition_by: str | Sequence[str] = (),
        rows_per_part: int = 1_000_000,
    ) -> Path:
        """Write a Parquet dataset for Spark, Dask or DuckDB, in bounded memory, and give its path.

        Each part is a stretch of time. `partition_by` also splits it into Hive folders such as
        `rank=3`. The folder must be new or empty.
        """
        from ._parquet import write_dataset

        path = Path(os.fsdecode(folder))
        keys = [partition_by] if isinstance(partition_by, str) else list(partition_by)
        write_dataset(_frames.reader(self._stream(warn=False)), path, keys, rows_per_part)
        self._job.check()
        return path

    def __repr__(self) -> str:
        return f"<events of {self._job!r}: use to_pandas(), frames() or to_parquet()>"
