"""What `timeline`, `requests` and `export` cost, on a trace and on one ten times as long."""

from __future__ import annotations

import shutil
from functools import partial
from pathlib import Path

import tracers
from measure import FEEDSCOPE, PROGRAMS, Run, estimate, interleave, ratio, report, run

READS = (300_000, 3_000_000)
COMMANDS = {
    "summary": ["summary"],
    "timeline": ["timeline"],
    "requests": ["requests"],
    "export --format csv": ["export", "--format", "csv", "-o", "/dev/null"],
    "export --format chrome": ["export", "--format", "chrome", "-o", "/dev/null"],
}


def measure(reads: int) -> dict[str, list[Run]]:
    """Recorded reads, whose times vary, so that `requests` needs its further passes."""
    tracers.under_feedscope([PROGRAMS / "reads", tracers.random_file(), 64, reads // 2, 2])
    if tracers.last_summary()["events"] < reads:
        raise RuntimeError("the trace lacks events")
    # A child's peak memory starts from this process's, which making the file has raised.
    Path("/proc/self/clear_refs").write_text("5")
    variants = {
        name: partial(run, [FEEDSCOPE, *words, tracers.TRACE]) for name, words in COMMANDS.items()
    }
    return interleave(variants, 3)


def cpu_seconds(runs: list[Run]) -> list[float]:
    return [result.cpu_seconds for result in runs]


if __name__ == "__main__":
    short, long = map(measure, READS)
    for command, runs in long.items():
        each = estimate([seconds / READS[1] * 1e9 for seconds in cpu_seconds(runs)])
        times = ratio(cpu_seconds(runs), cpu_seconds(long["summary"]))
        peaks = [max(result.peak_bytes for result in side[command]) / 1e6 for side in (short, long)]
        report(
            f"`{command}` of 3 million reads",
            f"{each:.0f} ns a read, {times:.1f} times `summary`; "
            f"{peaks[1]:.0f} MB, and {peaks[0]:.0f} MB for a tenth",
        )
    shutil.rmtree(tracers.TRACE)
