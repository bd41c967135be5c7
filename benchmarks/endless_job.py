"""Usage: endless_job.py FOLDER RANKS WORKERS

Ranks whose workers read 32 small files for each batch, until they are killed. A step takes 0.4 s,
and rank 0 writes the time of each to steps.log."""

from __future__ import annotations

import multiprocessing
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from feedscope import marks

FILES, BATCH = 4096, 32
folder, ranks, workers = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])


def work(connection: Connection) -> None:
    while connection.recv():
        numbers = random.sample(range(FILES), BATCH)
        connection.send(sum(len((folder / f"data/{n}.jpg").read_bytes()) for n in numbers))


def batches() -> Iterator[int]:
    pipes = [multiprocessing.Pipe() for _ in range(workers)]
    for own, other in pipes:
        multiprocessing.get_context("fork").Process(target=work, args=(other,)).start()
        own.send(True)
    while True:
        for own, _ in pipes:
            yield own.recv()
            own.send(True)


def train(log: Path) -> None:
    with log.open("w", buffering=1) as times:
        for _ in marks.Loader(role="training").epoch(batches()):
            print(time.time(), file=times)
            time.sleep(0.4)


if "RANK" in os.environ:
    train(folder / "steps.log" if os.environ["RANK"] == "0" else Path(os.devnull))
else:
    (folder / "data").mkdir()
    for number in range(FILES):
        (folder / f"data/{number}.jpg").write_bytes(os.urandom(4096))
    launched = [
        subprocess.Popen(
            [sys.executable, *sys.argv],
            env={**os.environ, "RANK": str(rank), "WORLD_SIZE": str(ranks)},
        )
        for rank in range(ranks)
    ]
    sys.exit(max(process.wait() for process in launched))
