"""How long `flows` takes on a million events, how that grows, and the trip through CaT's form."""

from __future__ import annotations

import json
import shutil
from functools import partial
from pathlib import Path

from measure import FEEDSCOPE, PROGRAMS, SCRATCH, Run, estimate, interleave, ratio, report, run

MB = 1_000_000
MILLION = 1_000_000
ROUNDS = 3
FOLDER = SCRATCH / "flows"
KINDS = {
    "distinct": "different blocks",
    "equal": "equal blocks",
    "similar": "similar blocks",
    "partly": "blocks with a part in common",
    "unrelated": "a content for each event",
}


def make_up(kind: str, events: int) -> Path:
    trace = FOLDER / f"{kind}-{events}"
    trace.mkdir(parents=True, exist_ok=True)
    run([PROGRAMS / "made_up_chain", trace, events, kind])
    return trace


def check(trace: Path, kind: str) -> None:
    """A quick answer counts only if it is the right one."""
    options = ("--json", "--groups", 1, "--members", 1)
    found = json.loads(run([FEEDSCOPE, "flows", trace, *options]).output)
    blamed = [divergence["host"] for divergence in found["divergences"]]
    is_whole = found["events"] >= MILLION and found["matched_receives"] == found["receives"]
    if not is_whole or blamed != ([] if kind == "unrelated" else ["host2"]):
        raise RuntimeError(f"flows is wrong about {trace}: {found}")


def flows(trace: Path) -> Run:
    return run(["sh", "-c", 'exec "$@" > /dev/null', "sh", FEEDSCOPE, "flows", trace, "--json"])


def describe(runs: list[Run]) -> str:
    seconds = estimate([result.seconds for result in runs])
    cpu = estimate([result.cpu_seconds for result in runs]).median
    return f"{seconds:.2f} s ({cpu:.2f} s of CPU), {max(r.peak_bytes for r in runs) / MB:.0f} MB"


def measure_kind(kind: str) -> None:
    traces = {"small": make_up(kind, MILLION // 4), "large": make_up(kind, MILLION)}
    check(traces["large"], kind)
    runs = interleave({name: partial(flows, trace) for name, trace in traces.items()}, ROUNDS)
    met = estimate([result.seconds for result in runs["large"]]).median < 5
    report(f"`flows --json`, {KINDS[kind]}", describe(runs["large"]), "5 s", met)
    large, small = ([result.cpu_seconds for result in runs[name]] for name in ("large", "small"))
    growth = ratio(large, small)
    report("its CPU time over a quarter's", f"{growth:.1f}x", "about 4x", growth.median < 6)


def measure_cat() -> None:
    trace, solved = make_up("distinct", MILLION), FOLDER / "solved.json"
    export = [FEEDSCOPE, "export", trace, "--format", "cat", "-o", solved]
    run(export)
    runs = interleave({"export": partial(run, export), "flows": partial(flows, solved)}, ROUNDS)
    report(f"`export --format cat`, {solved.stat().st_size / MB:.0f} MB", describe(runs["export"]))
    report("`flows --json` of that file", describe(runs["flows"]))


if __name__ == "__main__":
    for kind in KINDS:
        measure_kind(kind)
    measure_cat()
    shutil.rmtree(FOLDER)
