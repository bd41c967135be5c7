"""What `feedscope run`, with its defaults, costs a training loop that is input-bound.

The traced and the untraced job run at the same time, so that both meet the same drift in the
machine's speed. Each is held to one core, which the recorder shares. They swap cores each round.
"""

from __future__ import annotations

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tracers
from measure import FEEDSCOPE, ROOT, SCRATCH, Run, estimate, ratio, report, run

ROUNDS = int(os.environ.get("ROUNDS", "16"))
IMAGES = SCRATCH / "small-jpegs"
EPOCHS = 2


def traced(command: list[object], core: int, dataset_bytes: int) -> Run:
    shutil.rmtree(tracers.TRACE, ignore_errors=True)
    result = run(["taskset", "-c", core, FEEDSCOPE, "run", "-o", tracers.TRACE, "--", *command])
    summary = tracers.last_summary("--include", IMAGES)
    if (
        summary["bytes_read"] < EPOCHS * dataset_bytes
        or not summary["complete"]
        or not summary["steps"]
    ):
        raise RuntimeError(f"the trace is not whole: {summary}")
    return result


def measure(name: str, script: Path) -> None:
    command: list[object] = [sys.executable, script, IMAGES / "train", EPOCHS]
    dataset_bytes = sum(path.stat().st_size for path in IMAGES.glob("train/*/*"))
    cores = sorted(os.sched_getaffinity(0))[:2]
    runs: dict[str, list[Run]] = {"traced": [], "untraced": []}
    with ThreadPoolExecutor(2) as pool:
        for _ in range(ROUNDS):
            cores.reverse()
            pair = {
                "traced": pool.submit(traced, command, cores[0], dataset_bytes),
                "untraced": pool.submit(run, ["taskset", "-c", cores[1], *command]),
            }
            for key, future in pair.items():
                runs[key].append(future.result())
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
