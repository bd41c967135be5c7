"""The analyses on a generated trace of 1,024 ranks and 100 million events."""

from __future__ import annotations

import json
import shutil

from measure import FEEDSCOPE, PROGRAMS, SCRATCH, report, run

RANKS = 1024
EVENTS = 100_000_000
FILES = 1250 * RANKS
MB = 1_000_000
TARGET_MB = 512
TARGET_SECONDS = 10

if __name__ == "__main__":
    trace = SCRATCH / "ranks.trace"
    shutil.rmtree(trace, ignore_errors=True)
    trace.mkdir(parents=True)
    run([PROGRAMS / "many_ranks", trace, RANKS, FILES, EVENTS])
    result = run([FEEDSCOPE, "summary", "--json", trace])
    summary = json.loads(result.output)
    if summary["events"] < EVENTS or (summary["ranks"], summary["files"]) != (RANKS, FILES):
        raise RuntimeError("the trace is not whole")
    report(
        "`summary` of 1,024 ranks, 1.28 million files and 100 million events",
        f"{result.peak_bytes / MB:.0f} MB, {result.seconds:.0f} s",
        f"{TARGET_MB} MB",
        result.peak_bytes < TARGET_MB * MB,
    )
    result = run([FEEDSCOPE, "diagnose", trace])
    report(
        "`diagnose` of that trace",
        f"{result.peak_bytes / MB:.0f} MB, {result.seconds:.1f} s, {result.cpu_seconds:.1f} s CPU",
        f"{TARGET_MB} MB, {TARGET_SECONDS} s",
        result.peak_bytes < TARGET_MB * MB and result.seconds < TARGET_SECONDS,
    )
    shutil.rmtree(trace)
