"""What the bpf tracer adds to one warm read, beside bpftrace and strace. It needs root."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from functools import partial

import tracers
from bench_calls import DATA, added, call_ns, reads
from measure import SCRATCH, Run, estimate, interleave, ratio, report, run

ROUNDS = 16
LINES = SCRATCH / "bpftrace"

# The same facts of a read as in one of our events: its times, descriptor, offset, size and result.
WHOLE_LINE = """
tracepoint:syscalls:sys_enter_pread64 /pid == cpid/ {
    @call[tid] = (nsecs, args->fd, args->pos, args->count);
}
tracepoint:syscalls:sys_exit_pread64 /pid == cpid/ {
    $call = @call[tid];
    printf("%d %lu %lu %d %ld %lu %ld\\n",
           tid, $call.0, nsecs, $call.1, $call.2, $call.3, args->ret);
}
"""
# The least that still makes a line per read: one probe, and no duration or offset.
SHORT_LINE = """
tracepoint:syscalls:sys_exit_pread64 /pid == cpid/ { printf("%d %ld\\n", tid, args->ret); }
"""
# bpftrace needs tracefs, which is mounted only where it can see it.
WITH_TRACEFS = (
    '[ -d /sys/kernel/tracing/events ] || mount -t tracefs tracefs /sys/kernel/tracing; exec "$@"'
)

lost_shares: dict[str, list[float]] = {}


def traced(size: int, count: int, *options: str) -> Run:
    result = tracers.under_feedscope(reads(size, count), "--tracer", "bpf", *options)
    summary = tracers.last_summary("--include", DATA)
    lost_shares.setdefault(f"{size} {options}", []).append(1 - summary["reads"] / count)
    told = re.search(r"for ([\d,]+) transfers? the content", str(summary["gaps"]))
    short = int(told[1].replace(",", "")) if told else 0
    lost_shares.setdefault(f"{size} {options} content", []).append(short / count)
    return result


def bpftraced(script: str, size: int, count: int) -> Run:
    command = " ".join(map(str, reads(size, count)))
    words = ["bpftrace", "-q", "-o", LINES, "-e", script, "-c", command]
    result = run(["unshare", "--mount", "sh", "-c", WITH_TRACEFS, "sh", *words])
    with LINES.open() as lines:
        printed = sum(line.endswith(f" {size}\n") for line in lines)
    if printed == 0:
        raise RuntimeError("bpftrace printed no read")
    lost_shares.setdefault(script, []).append(1 - printed / count)
    return result


def straced(size: int, count: int) -> Run:
    options = ["-f", "-ttT", "-s", 4096, "-e", "trace=%file,%desc", "-o", SCRATCH / "strace"]
    return run(["strace", *options, *reads(size, count)])


def most_lost(size: int, options: Sequence[str]) -> tuple[float, float]:
    """The worst run's share of events lost, and of contents."""
    name = f"{size} {tuple(options)}"
    return max(lost_shares[name]), max(lost_shares[f"{name} content"])


def small_reads() -> None:
    size, count = 4096, 200_000
    modes = {"none": ("--content", "none"), "hash": ("--content", "hash")}
    runs = interleave(
        {
            "untraced": partial(run, reads(size, count)),
            **{name: partial(traced, size, count, *options) for name, options in modes.items()},
            "bpftrace": partial(bpftraced, WHOLE_LINE, size, count // 4),
            "bpftrace, one probe": partial(bpftraced, SHORT_LINE, size, count // 4),
            "strace": partial(straced, size, count // 100),
        },
        ROUNDS,
    )
    ns = {name: call_ns(results) for name, results in runs.items()}
    extra = {name: added(times, ns["untraced"]) for name, times in ns.items()}
    report("4 KiB pread, untraced", f"{estimate(ns['untraced']):.0f} ns")
    for name, options in modes.items():
        events, contents = most_lost(size, options)
        measured = f"{estimate(extra[name]):.0f} ns added; lost {events:.1%} of events"
        measured += f" and {contents:.1%} of contents" * (name != "none")
        report(
            f"4 KiB pread, bpf `--content {name}`", measured, "none lost", events + contents == 0
        )
    for name, script in (("bpftrace", WHOLE_LINE), ("bpftrace, one probe", SHORT_LINE)):
        lost = max(lost_shares[script])
        report(f"4 KiB pread, {name}", f"{estimate(extra[name]):.0f} ns added; lost {lost:.1%}")
    report("4 KiB pread, `strace -s 4096`", f"{estimate(extra['strace']):.0f} ns added")
    for ours, theirs, target in (
        ("none", "bpftrace", 0.3),
        ("none", "bpftrace, one probe", None),
        ("hash", "strace", 0.05),
    ):
        share = ratio(extra[ours], extra[theirs])
        verdict = share.median <= target if target else None
        work = f"added cost of `--content {ours}` over that of {theirs}"
        report(work, f"{share:.3f}", str(target or ""), verdict)


def large_reads() -> None:
    size, count = 256 << 10, 4_000
    modes = {"4K": ("--content-bytes", "4K"), "all": ("--content-bytes", "all")}
    runs = interleave(
        {
            "untraced": partial(run, reads(size, count)),
            **{name: partial(traced, size, count, *options) for name, options in modes.items()},
        },
        ROUNDS // 2,
    )
    ns = {name: call_ns(results) for name, results in runs.items()}
    for name, options in modes.items():
        slowdown = ratio(ns[name], ns["untraced"])
        measured = f"{slowdown:.2f}x; lost {most_lost(size, options)[1]:.1%} of contents"
        report(f"256 KiB pread, bpf `--content-bytes {name}`", measured)


def start_and_end() -> None:
    record = partial(tracers.under_feedscope, ["true"], "--tracer", "bpf")
    runs = interleave({"record": record}, ROUNDS // 2)["record"]
    report("`record --tracer bpf -- true`", f"{estimate([r.seconds * 1e3 for r in runs]):.0f} ms")


if __name__ == "__main__":
    try:
        tracers.under_feedscope(["true"], "--tracer", "bpf")
    except RuntimeError as error:
        report("the bpf tracer", f"not measured: {str(error).splitlines()[-1]}")
        sys.exit()
    small_reads()
    large_reads()
    start_and_end()
