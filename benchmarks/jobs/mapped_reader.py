"""Usage: mapped_reader.py FOLDER KIND [warm]

Reads random rows of a mapped dataset, and prints as JSON what the kernel counted. The time
in faults is how much longer the loop takes than the same loop over pages that are already mapped.
The kind `anonymous` maps a file too, but spends its time faulting fresh memory."""

import json
import mmap
import os
import random
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy
from feedscope import marks

ROWS, ROW_BYTES, READS = 100_000, 8192, 1500
folder, kind = Path(sys.argv[1]), sys.argv[2]
path = folder / {"arrow": "rows.arrow", "lmdb": "rows.lmdb"}.get(kind, "rows.bin")


def make() -> None:
    row = os.urandom(ROW_BYTES)
    if kind == "arrow":
        import pyarrow

        table = pyarrow.table({"row": [row] * ROWS})
        with pyarrow.ipc.new_file(path, table.schema) as writer:
            writer.write_table(table)
    elif kind == "lmdb":
        import lmdb

        with lmdb.open(str(path), 1 << 32, subdir=False) as store, store.begin(write=True) as batch:
            for number in range(ROWS):
                batch.put(b"%08d" % number, row)
    else:
        path.write_bytes(row * ROWS)
    os.sync()


def open_rows() -> Callable[[int], object]:
    if kind == "arrow":
        import pyarrow

        column = pyarrow.ipc.open_file(pyarrow.memory_map(str(path))).get_batch(0).column(0)
        return lambda number: column[number].as_py()
    if kind == "lmdb":
        import lmdb

        reader = lmdb.open(str(path), subdir=False, readonly=True, lock=False).begin()
        return lambda number: reader.get(b"%08d" % number)
    rows = numpy.memmap(path, numpy.uint8, "r", shape=(ROWS, ROW_BYTES))
    if kind == "anonymous":
        return lambda _: mmap.mmap(-1, 1 << 20, mmap.MAP_PRIVATE).write(bytes(1 << 20))
    return lambda number: rows[number].tobytes()


if not path.exists():
    make()
numbers = random.Random(0).choices(range(ROWS), k=READS)
if "warm" in sys.argv:
    read, start, cpu_start = open_rows(), time.perf_counter(), time.process_time()
    for number in numbers * (3 if kind == "anonymous" else 600):
        read(number)
    print(
        json.dumps({"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu_start})
    )
    sys.exit()

for library in {"arrow": ["pyarrow"], "lmdb": ["lmdb"]}.get(kind, []):
    __import__(library)
os.posix_fadvise(os.open(path, os.O_RDONLY), 0, 0, os.POSIX_FADV_DONTNEED)
before = resource.getrusage(resource.RUSAGE_SELF).ru_inblock
read, start = open_rows(), time.perf_counter()
for _ in marks.Loader().epoch(map(read, numbers)):
    pass
middle = time.perf_counter()
for _ in marks.Loader(role="evaluation").epoch(map(read, numbers)):
    pass
fetched = 512 * (resource.getrusage(resource.RUSAGE_SELF).ru_inblock - before)
print(json.dumps({"bytes": fetched, "seconds": 2 * middle - start - time.perf_counter()}))
