"""Events in pandas and in Parquet: speed against PyPI's darshan, and memory on large traces."""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module

from measure import BUILD, ROOT, SCRATCH, Run, estimate, interleave, ratio, report, run

LOG = ROOT.parent / "shared" / "data" / "darshan" / "cosmic-tagger.darshan"
ENVIRONMENT = {"PYTHONPATH": str(BUILD / "lib" / "feedscope" / "python")}
MB = 1_000_000
# What PyPI's darshan tells of a segment.
SEGMENT_COLUMNS = ["start", "end", "host", "rank", "op", "offset", "bytes", "path"]


def with_feedscope(columns: list[str] | None) -> tuple[int, int]:
    import feedscope

    frame = feedscope.open(LOG).events(columns=columns).to_pandas()
    return len(frame), int(frame["bytes"].sum())


def with_darshan() -> tuple[int, int]:
    """Its quickest way: only the one module, as dicts, and one frame of them at the end."""
    import darshan
    import numpy as np
    import pandas as pd

    log = darshan.DarshanReport(str(LOG), read_all=False)
    log.mod_read_all_dxt_records("DXT_POSIX", dtype="dict")
    segments, owners, counts = [], [], []
    for record in log.records["DXT_POSIX"]:
        for op in ("read", "write"):
            segments += record[f"{op}_segments"]
            owners.append((log.name_records[record["id"]], record["hostname"], record["rank"], op))
            counts.append(len(record[f"{op}_segments"]))
    frame = pd.DataFrame(segments)
    for name, values in zip(("path", "host", "rank", "op"), zip(*owners)):
        frame[name] = pd.Categorical(values).take(np.repeat(range(len(owners)), counts))
    return len(frame), int(frame["length"].sum())


READERS: dict[str, Callable[[], tuple[int, int]]] = {
    "darshan": with_darshan,
    "all columns": partial(with_feedscope, None),
    "darshan's 8 columns": partial(with_feedscope, SEGMENT_COLUMNS),
}


def time_one_reader(name: str) -> None:
    """In a process of its own, once the imports are done."""
    import pandas as pd

    pd.Index(["pandas imports more for its first text"])
    if name == "darshan":
        import_module("darshan")
    else:  # Importing darshan loads its library, and this loads feedscope's.
        import_module("feedscope.job")
        import_module("feedscope._library").version()
    start, cpu_start = time.perf_counter(), time.process_time()
    totals = READERS[name]()
    print(time.perf_counter() - start, time.process_time() - cpu_start, *totals)


def segments_as_a_frame() -> None:
    if not LOG.exists():
        report("cosmic-tagger to a pandas frame", f"not run: {LOG.name} is absent")
        return
    variants = {
        name: partial(run, [sys.executable, __file__, name], ENVIRONMENT) for name in READERS
    }
    outputs = {
        name: [result.output.split() for result in results]
        for name, results in interleave(variants, 9).items()
    }
    if len({tuple(words[2:]) for rounds in outputs.values() for words in rounds}) != 1:
        raise RuntimeError(f"the readers disagree: {outputs}")
    wall, cpu = (
        {name: [float(words[field]) for words in rounds] for name, rounds in outputs.items()}
        for field in (0, 1)
    )
    report("cosmic-tagger to a pandas frame, PyPI's darshan", f"{estimate(wall['darshan']):.3f} s")
    for name in list(READERS)[1:]:
        gain = ratio(wall["darshan"], wall[name])
        cpu_gain = ratio(cpu["darshan"], cpu[name])
        measured = f"{estimate(wall[name]):.3f} s, {gain:.1f}x faster, {cpu_gain:.1f}x less CPU"
        report(f"the same with feedscope, {name}", measured, "10x", gain.median >= 10)


def write_parquet(events: int) -> Run:
    trace, folder = SCRATCH / "frames.feed", SCRATCH / "frames.parquet"
    SCRATCH.mkdir(parents=True, exist_ok=True)
    run([BUILD / "tests" / "made_up_trace", trace, 8, 4, 100_000, events, "/data/imagenet/train/"])
    program = (
        "import sys, feedscope, pyarrow.dataset as datasets\n"
        "print(datasets.dataset(feedscope.open(sys.argv[1]).events().to_parquet(sys.argv[2]))"
        ".count_rows())"
    )
    try:
        result = run([sys.executable, "-c", program, trace, folder], ENVIRONMENT)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        trace.unlink()
    if int(result.output) != events:
        raise RuntimeError(f"the dataset has {result.output} rows, not {events}")
    return result


def parquet_memory() -> None:
    small, large = write_parquet(4_000_000), write_parquet(40_000_000)
    for millions, result in ((4, small), (40, large)):
        measured = f"{result.peak_bytes / MB:.0f} MB at most, {result.cpu_seconds:.1f} s of CPU"
        report(f"`to_parquet` of {millions} million events on 100,000 files", measured)
    growth = large.peak_bytes / small.peak_bytes
    report("its memory for ten times the events", f"{growth:.2f}x", "1.25x", growth <= 1.25)


if __name__ == "__main__":
    if sys.argv[1:]:
        time_one_reader(sys.argv[1])
    else:
        segments_as_a_frame()
        parquet_memory()
