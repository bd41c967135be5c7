"""What the audit finds, and its cost in time and memory. Usage: bench_audit.py [PART]"""

import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import FEEDSCOPE, ROOT, estimate, interleave, ratio, report, run

JOBS = ROOT / "tests" / "jobs" / "audit_set"
LOOP = [sys.executable, ROOT / "benchmarks" / "jobs" / "audited_loop.py"]
EXPECTED = json.loads((JOBS / "faulty" / "expected.json").read_text())
ABOUT_DATA = {row["finding"] for row in EXPECTED.values()} | {"shared-file-offset"}
RECORD = [FEEDSCOPE, "record", "--force", "-o", "trace"]


def severities_of(job: Path, *arguments: str) -> dict[str, str]:
    run([*RECORD, "--", sys.executable, job, *arguments])
    findings = json.loads(run([FEEDSCOPE, "diagnose", "trace", "--json"]).output)["findings"]
    return {one["id"]: one["severity"] for one in findings if one["id"] in ABOUT_DATA}


def is_clean(job: Path, *arguments: str) -> bool:
    return set(severities_of(job, *arguments).values()) <= {"info"}


def score() -> None:
    found = [
        severities_of(JOBS / "faulty" / job).get(row["finding"]) for job, row in EXPECTED.items()
    ]
    named, notes = len(found) - found.count(None), found.count("info")
    report("faults named", f"{named} of {len(found)}, {notes} as notes", "all", None not in found)
    for name, clean in (
        ("fixed twins", [is_clean(JOBS / "faulty" / job, "--fixed") for job in EXPECTED]),
        ("healthy jobs", [is_clean(job) for job in sorted((JOBS / "healthy").glob("*.py"))]),
    ):
        report(f"{name} with no warning", f"{sum(clean)} of {len(clean)}", "all", all(clean))


def cost_of(kind: str) -> None:
    def loop(prefix: list[object]) -> dict[str, float]:
        return dict(json.loads(run([*prefix, *LOOP, kind]).output))

    off: list[object] = [*RECORD, "--no-audit", "--"]
    variants: dict[str, list[object]] = {"off": off, "again": off, "on": [*RECORD, "--"]}
    runs = interleave({name: partial(loop, prefix) for name, prefix in variants.items()}, 5)
    cpu = {name: [one["cpu"] for one in results] for name, results in runs.items()}
    share = ratio([one["audit"] for one in runs["on"]], cpu["on"])
    step = estimate([one["cpu"] / one["steps"] * 1e3 for one in runs["off"]])
    work = f"{kind}, {step.median:.1f} ms a step"
    report(f"{work}: the audit's own clock", f"{share:.2%}", "under 1%", share.median < 0.01)
    whole, noise = (ratio(cpu[name], cpu["off"]) for name in ("on", "again"))
    report(f"{work}: over --no-audit", f"{whole:.3f}x (noise {noise:.3f}x)")
    is_same = {one["weights"] for one in runs["on"]} == {loop([])["weights"]}
    report(f"{kind}: the weights", "the same" if is_same else "differ", "as unrecorded", is_same)


def cost() -> None:
    cost_of("images")
    cost_of("rows")


def memory() -> None:
    run([*RECORD, "--", *LOOP, "ranks"])
    asked = run([FEEDSCOPE, "fields", "trace", "--json"])
    samples = json.loads(asked.output)["fields"][0]["samples"]
    megabytes = asked.peak_bytes / 1e6
    met = megabytes < 256 and samples >= 10**8
    report(f"{samples:,} samples of 1,024 ranks", f"{megabytes:.0f} MB", "256 MB", met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in (score, cost, memory):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
