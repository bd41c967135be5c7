"""Plain pyarrow scripts in place of `dataset duplicates` and `verify`, and their data.

Usage: parquet_baseline.py duplicates|verify FOLDER
       parquet_baseline.py write FOLDER KIND FILES ROWS
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_128_digest

IMAGE_BYTES = 100_000
TEXT_WORDS = 30
SEQUENCE_TOKENS = 512
# As Hugging Face writes images and other data.
GROUP_ROWS = {"image": 100, "text": 100_000, "input_ids": 1_000}


def values(column: pa.Array) -> Iterator[bytes]:
    if pa.types.is_list(column.type):
        return (tokens.tobytes() for tokens in column.to_numpy(zero_copy_only=False))
    if pa.types.is_struct(column.type):
        column = column.field("bytes")
    found: list[bytes] = column.cast(pa.binary()).to_pylist()
    return iter(found)


def duplicates(files: list[Path]) -> int:
    """It only counts them. To name them, as feedscope does, it would have to keep more."""
    seen: set[bytes] = set()
    rows = 0
    for path in files:
        file = pq.ParquetFile(path)
        for batch in file.iter_batches(1024, columns=file.schema_arrow.names[:1]):
            seen.update(map(xxh3_128_digest, values(batch.column(0))))
            rows += batch.num_rows
    return rows - len(seen)


def verify(files: list[Path]) -> int:
    rows = 0
    for path in files:
        for batch in pq.ParquetFile(path, page_checksum_verification=True).iter_batches(1024):
            batch.validate(full=True)
            rows += batch.num_rows
    return rows


def write(folder: Path, kind: str, files: int, rows: int) -> None:
    """Each row group repeats one of its rows."""
    import numpy as np

    random = np.random.default_rng(0)
    count = GROUP_ROWS[kind]
    words = random.integers(ord("a"), ord("z") + 1, (5000, 7), np.uint8)
    words[:, -1] = ord(" ")

    def group() -> pa.Table:
        if kind == "image":
            data = [{"bytes": random.bytes(IMAGE_BYTES), "path": None} for _ in range(count)]
            column = pa.array(data)
        elif kind == "text":
            text = words[random.integers(0, len(words), (count, TEXT_WORDS))].reshape(count, -1)
            column = pa.array(text.view(f"S{text.shape[1]}").ravel()).cast(pa.string())
        else:
            column = pa.array(list(random.integers(0, 50_000, (count, SEQUENCE_TOKENS), np.int32)))
        column = column.take([*range(count - 1), 0])
        return pa.table({kind: column, "label": random.integers(0, 10, count)})

    folder.mkdir(parents=True)
    for number in range(files):
        first = group()
        with pq.ParquetWriter(folder / f"train-{number}.parquet", first.schema) as writer:
            writer.write_table(first)
            for _ in range(rows // files // count - 1):
                writer.write_table(group())


def main() -> None:
    command, folder, *rest = sys.argv[1:]
    if command == "write":
        write(Path(folder), rest[0], int(rest[1]), int(rest[2]))
    else:
        work = duplicates if command == "duplicates" else verify
        print(work(sorted(Path(folder).glob("*.parquet"))))


if __name__ == "__main__":
    main()
