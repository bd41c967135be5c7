"""What `feedscope run`, with its defaults, costs a training loop that is input-bound.

Virtual cores differ in speed by a tenth from second to second. So the traced and the untraced job
share one core, where they meet the same drift, and the measure is the CPU time of all their
processes, the recorder among them. Alone on a core such a loop never idles, and that is its time.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from measure import FEEDSCOPE, ROOT, SCRATCH, estimate, ratio, report, run

ROUNDS = int(os.environ.get("ROUNDS", "12"))
IMAGES = SCRATCH / "small-jpegs"
EPOCHS = 2


class Job:
    def __init__(self, command: list[object], core: int) -> None:
        self.process = subprocess.Popen(
            [str(word) for word in ("taskset", "-c", core, *command)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "NO_GCE_CHECK": "true"},
            bufsize=0,
            start_new_session=True,
        )

    def cpu_seconds_at(self, word: bytes) -> float:
        """Of all its processes, once it says the word."""
        if not self.process.stdout or self.process.stdout.readline().strip() != word:
            raise RuntimeError(f"{self.process.args!r} did not say {word!r}")
        seconds = 0.0
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with contextlib.suppress(ProcessLookupError):
                if os.getpgid(pid) == self.process.pid:
                    seconds += time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid gives it
        return seconds

    def go_on(self) -> None:
        if self.process.stdin:
            self.process.stdin.write(b"\n")

    def finish(self) -> float:
        _, status, usage = os.wait4(self.process.pid, 0)
        self.process.returncode = os.waitstatus_to_exitcode(status)
        if self.process.returncode != 0:
            raise RuntimeError(f"{self.process.args!r} ended with {self.process.returncode}")
        return usage.ru_utime + usage.ru_stime


def check_whole(trace: Path) -> None:
    summary = json.loads(run([FEEDSCOPE, "summary", trace, "--json", "--include", IMAGES]).output)
    size = sum(path.stat().st_size for path in IMAGES.glob("train/*/*"))
    if summary["bytes_read"] < EPOCHS * size or not summary["complete"] or not summary["steps"]:
        raise RuntimeError(f"the trace is not whole: {summary}")
    shutil.rmtree(trace)


def run_rounds(command: list[object], rounds: int, core: int) -> list[tuple[float, ...]]:
    """Each has the times of the loop, its last epoch and the command, traced and untraced."""
    trace = SCRATCH / f"training-{core}.trace"
    results = []
    for _ in range(rounds):
        jobs = [Job([FEEDSCOPE, "run", "--force", "-o", trace, "--", *command], core)]
        jobs.append(Job(command, core))
        marks = []
        for word in [b"epoch"] * EPOCHS + [b"done"]:
            with ThreadPoolExecutor(2) as pool:
                marks.append(list(pool.map(partial(Job.cpu_seconds_at, word=word), jobs)))
            for job in jobs:
                job.go_on()
        spans = [end - start for since in (0, -2) for start, end in zip(marks[since], marks[-1])]
        results.append((*spans, *(job.finish() for job in jobs)))
        check_whole(trace)
    return results


def measure(name: str, script: Path) -> None:
    command: list[object] = [sys.executable, script, IMAGES / "train", EPOCHS]
    cores = sorted(os.sched_getaffinity(0))[:2]
    with ThreadPoolExecutor(len(cores)) as pool:
        parts = pool.map(partial(run_rounds, command, ROUNDS // len(cores)), cores)
        times = list(zip(*(result for part in parts for result in part)))
    (traced, untraced), last, whole = times[:2], times[2:4], times[4:]
    slowdown = ratio(traced, untraced)
    measured = f"{slowdown:.3f}x of {estimate(untraced).median:.1f} s"
    report(f"{name} training loop", measured, "1.02x", slowdown.median <= 1.02)
    report(f"{name}, its last epoch", f"{ratio(*last):.3f}x")
    report(f"{name}, with imports and the report", f"{ratio(*whole):.3f}x")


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
