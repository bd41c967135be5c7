"""From a Darshan log to a summary: against inflating it, and on a log ten times as large."""

from __future__ import annotations

import json
import multiprocessing
import struct
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measure import (
    FEEDSCOPE,
    PROGRAMS,
    ROOT,
    SCRATCH,
    Run,
    estimate,
    interleave,
    ratio,
    report,
    run,
)

LOG = ROOT.parent / "shared" / "data" / "darshan" / "cosmic-tagger.darshan"
LARGE_LOG = SCRATCH / "cosmic-tagger-times-ten.darshan"
COPIES = 10
ROUNDS = 40
MB = 1_000_000

# Of log version 3.10, which that log has.
HEADER_BYTES, PLACES_AT, PLACES = 360, 24, struct.Struct("<34Q")
RANKS_AT = 24  # in the record of the job
RECORD_BYTES: dict[int, Callable[[bytes, int], int]] = {
    1: lambda data, at: 704,  # POSIX
    6: lambda data, at: 56 + 8 * struct.unpack_from("<q", data, at + 48)[0],  # Lustre
    7: lambda data, at: 248,  # STDIO
    8: lambda data, at: 104 + 32 * sum(struct.unpack_from("<2q", data, at + 88)),  # DXT
}


def streams_in(packed: bytes) -> Iterator[bytes]:
    while packed:
        inflater = zlib.decompressobj()
        yield inflater.decompress(packed)
        packed = inflater.unused_data


def for_later_ranks(stream: bytes, module: int, shift: int) -> bytes:
    records = bytearray(stream)
    at = 0
    while at < len(records):
        (rank,) = struct.unpack_from("<q", records, at + 8)
        struct.pack_into("<q", records, at + 8, rank + shift if rank >= 0 else rank)
        at += RECORD_BYTES[module](stream, at)
    return zlib.compress(records)


def write_large_log() -> None:
    """The same job with ten times the ranks, each a copy of one of the first."""
    log = LOG.read_bytes()
    places = list(PLACES.unpack_from(log, PLACES_AT))
    job = bytearray(b"".join(streams_in(log[HEADER_BYTES : places[0]])))
    (ranks,) = struct.unpack_from("<q", job, RANKS_AT)
    struct.pack_into("<q", job, RANKS_AT, ranks * COPIES)
    body = zlib.compress(job)
    for slot in range(0, len(places), 2):
        region = log[places[slot] : places[slot] + places[slot + 1]]
        if slot == 0:
            region *= COPIES  # the names, which each rank lists
        else:
            streams = list(streams_in(region))
            region = b"".join(
                for_later_ranks(stream, slot // 2 - 1, copy * ranks)
                for copy in range(COPIES)
                for stream in streams
            )
        places[slot : slot + 2] = (HEADER_BYTES + len(body) if region else 0), len(region)
        body += region
    header = bytearray(log[:HEADER_BYTES])
    PLACES.pack_into(header, PLACES_AT, *places)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    LARGE_LOG.write_bytes(header + body)


def summarise(log: Path) -> Run:
    return run([FEEDSCOPE, "summary", log, "--json"])


def main() -> None:
    # A command's peak memory is at least that of the process that starts it, so this stays small.
    writer = multiprocessing.Process(target=write_large_log)
    writer.start()
    writer.join()
    variants: dict[str, Callable[[], Run]] = {
        "summary": partial(summarise, LOG),
        "large": partial(summarise, LARGE_LOG),
        "libdeflate": partial(run, [PROGRAMS / "bare_inflate", "libdeflate", LOG]),
        "zlib": partial(run, [PROGRAMS / "bare_inflate", "zlib", LOG]),
    }
    runs = interleave(variants, ROUNDS)
    small, large = (json.loads(runs[name][0].output) for name in ("summary", "large"))
    if any(large[key] != COPIES * small[key] for key in ("ranks", "reads", "bytes_written")):
        raise RuntimeError("the large log is not ten times the small one")
    if runs["libdeflate"][0].output != runs["zlib"][0].output:
        raise RuntimeError("the inflaters disagree")

    for clock in ("seconds", "cpu_seconds"):
        ms = {name: [getattr(one, clock) * 1000 for one in runs[name]] for name in runs}
        kind = "wall" if clock == "seconds" else "CPU"
        for inflater, target in (("libdeflate", "2x"), ("zlib", "")):
            times = ratio(ms["summary"], ms[inflater])
            report(
                f"cosmic-tagger to a summary, against inflating it with {inflater}, {kind} time",
                f"{times:.2f}x: {estimate(ms['summary']).median:.1f} ms "
                f"against {estimate(ms[inflater]).median:.1f} ms",
                target,
                times.median <= 2 if target else None,
            )
        growth = ratio(ms["large"], ms["summary"])
        measured = f"{growth:.1f}x: {estimate(ms['large']).median:.0f} ms"
        report(f"a log ten times as large, {kind} time", measured, "10x", growth.median <= COPIES)
    peaks = [max(one.peak_bytes for one in runs[name]) / MB for name in ("summary", "large")]
    measured = f"{peaks[1] / peaks[0]:.1f}x: {peaks[1]:.0f} MB against {peaks[0]:.0f} MB"
    report("a log ten times as large, memory", measured, "10x", peaks[1] <= COPIES * peaks[0])
    LARGE_LOG.unlink()


if __name__ == "__main__":
    if LOG.exists():
        main()
    else:
        print(f"skipped: {LOG} is absent", file=sys.stderr)
