"""What `feedscope run`, with its defaults, costs a training loop that is input-bound.

The loops keep two cores busy, and everything is held to two, so the recorder's CPU is paid for.
"""

from __future__ import annotations

import os
import sys
from functools import partial
from pathlib import Path

import tracers
from measure import FEEDSCOPE, ROOT, SCRATCH, Run, estimate, interleave, ratio, report, run

ROUNDS = int(os.environ.get("ROUNDS", "20"))
IMAGES = SCRATCH / "small-jpegs"
EPOCHS = 3


def traced(command: list[object], dataset_bytes: int) -> Run:
    result = tracers.under_feedscope(command, verb="run")
    summary = tracers.last_summary("--include", IMAGES)
    if summary["bytes_read"] < EPOCHS * dataset_bytes or not summary["complete"]:
        raise RuntimeError(f"the trace is not whole: {summary}")
    return result


def measure(name: str, script: Path) -> None:
    command: list[object] = [sys.executable, script, IMAGES / "train", EPOCHS]
    dataset_bytes = sum(path.stat().st_size for path in IMAGES.glob("train/*/*"))
    runs = interleave(
        {"untraced": partial(run, command), "traced": partial(traced, command, dataset_bytes)},
        ROUNDS,
    )
    loops = {key: [float(result.output) for result in results] for key, results in runs.items()}
    slowdown = ratio(loops["traced"], loops["untraced"])
    measured = f"{slowdown:.3f}x of {estimate(loops['untraced']).median:.1f} s"
    report(f"{name} training loop", measured, "1.02x", slowdown.median <= 1.02)
    for what, field in (("wall time", "seconds"), ("CPU time", "cpu_seconds")):
        values = {
            key: [getattr(result, field) for result in results] for key, results in runs.items()
        }
        report(
            f"{name}, {what} with imports and the summary",
            f"{ratio(values['traced'], values['untraced']):.3f}x",
        )


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    if not IMAGES.exists():
        run(
            [
                FEEDSCOPE,
                "dataset",
                "synth",
                "-o",
                IMAGES,
                "--images",
                4000,
                "--width",
                256,
                "--height",
                256,
            ]
        )
    jobs = ROOT / "benchmarks" / "jobs"
    measure("PyTorch", jobs / "torch_loop.py")
    measure("TensorFlow", jobs / "tensorflow_loop.py")
