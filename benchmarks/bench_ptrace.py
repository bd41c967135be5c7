"""What the ptrace tracer adds to one warm read, beside strace."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial

import tracers
from bench_calls import DATA, added, call_ns, reads
from measure import SCRATCH, Run, estimate, interleave, ratio, report, run

SIZE, COUNT = 4096, 3000
# Work, our variant, strace's, and the most that ours may add as a share of what that adds.
COMPARISONS = (
    ("`--content none`", "none", "strace --seccomp-bpf", 0.6),
    ("with fingerprints", "hash", "strace -s 4096", 0.35),
)


def traced(content: str) -> Run:
    result = tracers.under_feedscope(reads(SIZE, COUNT), "--tracer", "ptrace", "--content", content)
    summary = tracers.last_summary("--include", DATA)
    if (summary["reads"], summary["complete"]) != (COUNT, True):
        raise RuntimeError(f"the trace is not whole: {summary}")
    return result


def straced_with_content() -> Run:
    options = ["-f", "--seccomp-bpf", "-ttT", "-s", 4096, "-e", "trace=%file,%desc"]
    return run(["strace", *options, "-o", SCRATCH / "strace", *reads(SIZE, COUNT)])


def microseconds(times_ns: Sequence[float]) -> str:
    return f"{estimate([time / 1e3 for time in times_ns]):.1f} us"


def compare(setting: str, rounds: int, has_targets: bool) -> None:
    variants: dict[str, Callable[[], Run]] = {
        "untraced": partial(run, reads(SIZE, COUNT)),
        "none": partial(traced, "none"),
        "hash": partial(traced, "hash"),
        "strace --seccomp-bpf": partial(tracers.under_strace, reads(SIZE, COUNT)),
        "strace -s 4096": straced_with_content,
    }
    runs = interleave(variants, rounds)
    extra = {name: added(call_ns(runs[name]), call_ns(runs["untraced"])) for name in runs}
    for work, ours, theirs, target in COMPARISONS:
        for name, label in ((ours, work), (theirs, f"`{theirs}`")):
            cpu_ns = [result.cpu_seconds * 1e9 / COUNT for result in runs[name]]
            measured = f"{microseconds(extra[name])} added, {microseconds(cpu_ns)} of CPU in all"
            report(f"4 KiB pread, {setting}, {label}", measured)
        share = ratio(extra[ours], extra[theirs])
        report(
            f"ptrace {work}, {setting}: added cost over that of `{theirs}`",
            f"{share:.2f}",
            str(target) if has_targets else "",
            share.median <= target if has_targets else None,
        )


if __name__ == "__main__":
    compare("a core to spare", 25, has_targets=True)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    compare("one core", 15, has_targets=False)
