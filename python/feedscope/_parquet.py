"""A stream of batches as a Parquet dataset, a part at a time."""

from __future__ import annotations

import errno
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ._frames import require

_ROW_GROUP_ROWS = 1 << 17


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


def _hive_name(key: str, value: object) -> str:
    return f"{key}={'__HIVE_DEFAULT_PARTITION__' if value is None else quote(str(value), safe='')}"


def _split(part: Any, keys: Sequence[str]) -> Iterator[tuple[Path, Any]]:
    """Each Hive folder with its rows, still in order, which pyarrow.dataset does not keep."""
    import pyarrow as pa

    if not keys:
        yield Path(), part
        return
    part = part.combine_chunks()
    numbered = part.select(keys).append_column("row", pa.array(range(part.num_rows), pa.int64()))
    groups = numbered.group_by(keys, use_threads=False).aggregate([("row", "list")])
    for values, rows in zip(groups.select(keys).to_pylist(), groups["row_list"]):
        folder = Path(*(_hive_name(key, values[key]) for key in keys))
        yield folder, part.drop_columns(keys).take(rows.values)


def _write_file(table: Any, path: Path) -> None:
    import pyarrow as pa

    # Parquet encodes text as a dictionary anyway. Told of ours, Dask would make categories of it
    # that differ from part to part.
    plain = pa.schema(
        field.with_type(pa.string()) if pa.types.is_dictionary(field.type) else field
        for field in table.schema
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet = require("pyarrow.parquet", "pandas")
    with path.open("xb") as file, parquet.ParquetWriter(file, plain, compression="zstd") as writer:
        for start in range(0, table.num_rows, _ROW_GROUP_ROWS):
            writer.write_table(table.slice(start, _ROW_GROUP_ROWS).cast(plain))


def _write_parts(batches: Any, root: Path, keys: Sequence[str], rows_per_part: int) -> None:
    count = 0
    empty_keys = list(keys)
    for part in _parts(batches, rows_per_part):
        empty_keys = [key for key in empty_keys if part[key].null_count == part.num_rows]
        for folder, rows in _split(part, keys):
            _write_file(rows, root / folder / f"part-{count:06}.parquet")
        count += 1  # enumerate would hold this part while the next is read.
        del part, rows
    if count == 0:
        _write_file(batches.schema.empty_table(), root / "part-000000.parquet")
    elif empty_keys:
        # Readers infer a key's type from the folders' names, and fail if none has a value.
        raise ValueError(f"cannot partition by {empty_keys[0]!r}, which no event has")


def write_dataset(batches: Any, folder: Path, keys: Sequence[str], rows_per_part: int) -> None:
    """The folder appears when it is whole, so that no reader takes a part of a job for all."""
    if rows_per_part < 1:
        raise ValueError(f"rows_per_part must be at least 1, not {rows_per_part}")
    for key in keys:
        if key not in batches.schema.names:
            raise ValueError(f"cannot partition by {key!r}, which is not among the columns")
    if set(keys) >= set(batches.schema.names):
        raise ValueError("cannot partition by every column")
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
