"""Parquet, Arrow and Feather files, through pyarrow."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from .arrow_columns import is_media, put_array
from .replies import UNKNOWN, LimitError, Replies, Reply, failure

VERSION = pa.__version__
if int(VERSION.split(".")[0]) < 16:
    raise ImportError(f"its pyarrow is version {VERSION}")

BATCH_BYTES = 4 << 20
# A column of repeated values unpacks to far more than its size in the file suggests.
BATCH_ROWS = 8192
ROW_LIMIT_BYTES = 1 << 30
IMAGE_NAMES = {"image", "img", "image/encoded", "image_bytes", "jpg", "jpeg", "png", "webp"}


class Outline(NamedTuple):
    schema: pa.Schema
    rows: int
    # The largest run of rows that has to be decoded to get one of them, or zeros.
    block_rows: int
    block_bytes: int


def slices(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Copies of a few megabytes each. A slice alone would keep the whole batch's buffers."""
    size = batch.get_total_buffer_size()
    step = max(batch.num_rows * BATCH_BYTES // max(size, 1), 1)
    if size <= 4 * BATCH_BYTES or batch.num_rows == 1:
        yield batch
        return
    for start in range(0, batch.num_rows, step):
        columns = [pa.concat_arrays([column]) for column in batch.slice(start, step).columns]
        yield pa.RecordBatch.from_arrays(columns, schema=batch.schema)


class ParquetTable:
    def __init__(self, path: str, threads: int) -> None:
        self.uses_threads = threads > 1
        # With a buffer, pages are read as they are needed, and not a row group's all at once.
        self.file = pq.ParquetFile(
            pa.OSFile(os.fsencode(path)),
            buffer_size=1 << 16,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        metadata = self.file.metadata
        self.groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]

    def outline(self) -> Outline:
        size, rows = max(((g.total_byte_size, g.num_rows) for g in self.groups), default=(0, 0))
        return Outline(self.file.schema_arrow, sum(g.num_rows for g in self.groups), rows, size)

    def batches(self, columns: list[int], only_looks: bool) -> Iterator[pa.RecordBatch | Reply]:
        names = self.file.schema_arrow.names
        # A name selects every column that has it, and a part of a struct if it has a dot.
        by_name = len(set(names)) == len(names) and not any("." in name for name in names)
        wanted = [names[i] for i in columns] if by_name else None
        for number, group in enumerate(self.groups):
            row_bytes = group.total_byte_size // max(group.num_rows, 1) + 1
            if row_bytes > ROW_LIMIT_BYTES and not only_looks:
                raise LimitError(f"a row of row group {number} is larger than the limit of 1 GiB")
            rows = BATCH_ROWS if only_looks else min(BATCH_BYTES // row_bytes + 1, BATCH_ROWS)
            left = group.num_rows
            try:
                for batch in self.file.iter_batches(rows, [number], wanted, self.uses_threads):
                    left -= batch.num_rows
                    yield batch if by_name else batch.select(columns)
                if left:
                    raise ValueError(f"{left:,} of its {group.num_rows:,} rows are missing")
            except (pa.ArrowException, OSError, ValueError) as error:
                first = group.column(0)
                offset = max(first.dictionary_page_offset or first.data_page_offset, 0)
                yield failure(error, f"row group {number} at offset {offset}", offset)


class IpcTable:
    """Arrow's own format, as a file (which Feather is too) or as a stream."""

    def __init__(self, path: str, threads: int) -> None:
        self.path = os.fsencode(path)
        self.uses_threads = threads > 1
        with open(path, "rb") as file:
            magic = file.read(6)
        if magic.startswith(b"FEA1"):
            raise NotImplementedError("it is Feather version 1; save it again with pyarrow")
        self.is_stream = magic != b"ARROW1"

    def read(
        self, source: pa.NativeFile, columns: list[int]
    ) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        """No columns stands for all."""
        options = pa.ipc.IpcReadOptions(use_threads=self.uses_threads, included_fields=columns)
        if self.is_stream:
            stream = pa.ipc.open_stream(source, options=options)
            return stream.schema, iter(stream)
        file = pa.ipc.open_file(source, options=options)
        return file.schema, map(file.get_batch, range(file.num_record_batches))

    def outline(self) -> Outline:
        return Outline(self.read(pa.OSFile(self.path), [])[0], UNKNOWN, 0, 0)

    def first_block(self) -> tuple[int, int]:
        """A mapped batch takes no memory unless it has to be decompressed."""
        before = pa.total_allocated_bytes()
        batch = next(self.read(pa.memory_map(self.path), [])[1], None)
        unpacked = pa.total_allocated_bytes() - before
        return (batch.num_rows, unpacked) if batch is not None and unpacked > 0 else (0, 0)

    def batches(self, columns: list[int], only_looks: bool) -> Iterator[pa.RecordBatch | Reply]:
        # Mapping skips the other columns, but every page that is touched stays in this process.
        source = pa.memory_map(self.path) if only_looks else pa.OSFile(self.path)
        offset = 0
        try:
            for batch in self.read(source, columns or [0])[1]:
                batch.validate()
                yield batch.select(range(len(columns)))
                offset = source.tell() if self.is_stream else 0
            if self.is_stream and source.tell() < source.size():
                raise ValueError("more follows its end marker")
        except (pa.ArrowException, OSError, ValueError) as error:
            if self.is_stream:
                yield failure(error, f"the batch at offset {offset}", offset)
            else:
                yield failure(error, "a batch")


def declared_images(schema: pa.Schema) -> set[str]:
    """The columns that Hugging Face's description of the table calls images."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        described = ((name, kind) for name, kind in features.items() if isinstance(kind, dict))
        return {name for name, kind in described if kind.get("_type") == "Image"}
    except (TypeError, KeyError, ValueError, AttributeError):
        return set()


def holds_images(field: pa.Field, declared: set[str]) -> bool:
    kind = field.type
    holds_bytes = is_media(kind) or str(kind) in ("binary", "large_binary", "binary_view")
    return holds_bytes and (field.name in declared or field.name.lower() in IMAGE_NAMES)


class Reader:
    table: ParquetTable | IpcTable

    def open(self, format_name: str, path: str, threads: str, purpose: str) -> Replies:
        if pa.cpu_count() != int(threads):
            pa.set_cpu_count(int(threads))
        self.table = (ParquetTable if format_name == "parquet" else IpcTable)(path, int(threads))
        self.purpose = purpose
        schema, rows, *block = self.table.outline()
        if purpose == "look" and isinstance(self.table, IpcTable):
            block = list(self.table.first_block())
        self.column_count = len(schema)
        reply = Reply().numbers(rows, *block, len(schema))
        declared = declared_images(schema)
        for field in schema:
            reply.text(field.name).text(str(field.type)).numbers(holds_images(field, declared))
        yield reply

    def rows(self, *columns: str) -> Replies:
        """Each reply has a number of rows, and the columns that were asked for.

        To check a table, the other columns are decoded too, and all are validated.
        """
        wanted = [int(column) for column in columns]
        checks = self.purpose == "check"
        decoded = list(range(self.column_count)) if checks else wanted
        for batch in self.table.batches(decoded, self.purpose == "look"):
            if isinstance(batch, Reply):
                yield batch
                continue
            if checks:
                batch.validate(full=True)
            for part in slices(batch.select(wanted) if checks else batch):
                reply = Reply().numbers(part.num_rows)
                for column in part.columns:
                    put_array(reply, column)
                yield reply
