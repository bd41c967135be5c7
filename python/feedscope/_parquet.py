"""A stream of batches as a Parquet dataset, a part at a time."""

from __future__ import annotations

import errno
import itertools
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ._frames import require


def _parts(batches: Any, rows_per_part: int) -> Iterator[Any]:
    """Tables of `rows_per_part` rows, and a last of fewer."""
    import pyarrow as pa

    waiting = batches.schema.empty_table()
    for batch in batches:
        waiting = pa.concat_tables([waiting, pa.Table.from_batches([batch])])
        while waiting.num_rows >= rows_per_part:
            yield waiting.slice(0, rows_per_part)
            waiting = waiting.slice(rows_per_part)
    if waiting.num_rows:
        yield waiting


def _write_parts(batches: Any, folder: Path, keys: Sequence[str], rows_per_part: int) -> None:
    import pyarrow as pa

    datasets, parquet = require("pyarrow.dataset", "pandas"), require("pyarrow.parquet", "pandas")
    # Parquet encodes text as a dictionary anyway. Told of ours, Dask would make categories of it
    # that differ from part to part.
    plain = pa.schema(
        field.with_type(pa.string()) if pa.types.is_dictionary(field.type) else field
        for field in batches.schema
    )
    numbers = itertools.count()
    for part in _parts(batches, rows_per_part):
        datasets.write_dataset(
            pa.RecordBatchReader.from_batches(plain, (b.cast(plain) for b in part.to_batches())),
            folder,
            format="parquet",
            file_options=datasets.ParquetFileFormat().make_write_options(compression="zstd"),
            basename_template=f"part-{next(numbers):06}-{{i}}.parquet",
            partitioning=list(keys) or None,
            partitioning_flavor="hive" if keys else None,
            max_partitions=rows_per_part,
            max_open_files=512,
            existing_data_behavior="overwrite_or_ignore",
            use_threads=False,
        )
        del part  # Or two would be in memory while the next is read.
    if not any(folder.iterdir()):
        parquet.write_table(plain.empty_table(), folder / "part-000000-0.parquet")


def write_dataset(batches: Any, folder: Path, keys: Sequence[str], rows_per_part: int) -> None:
    """The folder appears when it is whole, so that no reader takes a part of a job for all."""
    if rows_per_part < 1:
        raise ValueError(f"rows_per_part must be at least 1, not {rows_per_part}")
    for key in keys:
        if key not in batches.schema.names:
            raise ValueError(f"cannot partition by {key!r}, which is not among the columns")
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(errno.EEXIST, "the dataset needs a new or empty folder", str(folder))
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", dir=folder.parent))
    try:
        _write_parts(batches, staging, keys, rows_per_part)
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
