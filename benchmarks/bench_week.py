"""A long job: a generated week, and `top` and the recorder beside a real job of the same shape."""

from __future__ import annotations

import json
import os
import pty
import re
import select
import shutil
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import BUILD, FEEDSCOPE, ROOT, SCRATCH, report, run

RANKS, WORKERS, FILES = 8, 8, 1_280_000
# Each step of a rank opens, reads and closes 32 files, so these make a billion operations.
STEPS = int(os.environ.get("WEEK_STEPS", "1302084"))
MB = 1_000_000
MAX_BYTES = 256 << 20
WATCH_SECONDS = 60


def start_top(trace: Path, awaited: bytes) -> tuple[subprocess.Popen[bytes], int, float]:
    """Gives the process, its terminal, and how long it took to show the text."""
    terminal, screen = pty.openpty()
    start = time.perf_counter()
    top = subprocess.Popen(
        [FEEDSCOPE, "top", trace],
        stdin=screen,
        stdout=screen,
        env={**os.environ, "TERM": "xterm", "LINES": "100", "COLUMNS": "80"},
    )
    drawn = b""
    while awaited not in drawn:
        if not select.select([terminal], [], [], 30)[0]:
            raise RuntimeError("top drew nothing")
        drawn += os.read(terminal, 1 << 16)
    return top, terminal, time.perf_counter() - start


def measure_week(trace: Path) -> None:
    """The writer gets less room than the week needs, so the last days are only in summaries."""
    shape = [RANKS, RANKS, WORKERS, FILES, STEPS, MAX_BYTES]
    truth = json.loads(run([BUILD / "tests/made_up_job", trace, *shape]).output)
    largest = max(path.stat().st_size for path in trace.iterdir())
    report(
        f"The largest file of {truth['seconds'] / 86400:.1f} days, with `--max-size 256M`",
        f"{largest / 2**20:.0f} MiB",
        "256 MiB",
        largest <= MAX_BYTES,
    )
    memory = ", ".join(f"{size / MB:.0f}" for size in truth["memory"])
    is_small = max(truth["memory"]) < 128 * MB
    report("A recorder's writer and sums after each quarter", f"{memory} MB", "128 MB", is_small)

    result = run([FEEDSCOPE, "diagnose", "--json", trace])
    diagnosis = json.loads(result.output)
    if abs(diagnosis["input_wait_seconds"] / truth["wait_seconds"] - 1) > 1e-6:
        raise RuntimeError("the wait is wrong")
    error = diagnosis["input_cost_seconds"] / truth["cost_seconds"] - 1
    report("The error in what the wait cost", f"{error:+.1%}")
    result = run([FEEDSCOPE, "report", "--force", "-o", trace / "report.html", trace])
    report(
        "Its verdict and report",
        f"{result.seconds:.1f} s, {result.cpu_seconds:.1f} s CPU, {result.peak_bytes / MB:.0f} MB",
        "5 s",
        result.seconds <= 5,
    )
    top, _, up = start_top(trace, b"ended after")
    top.kill()
    top.wait()
    report("`top` of it: its first screen", f"{up:.3f} s", "1 s", up <= 1)


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def resident_bytes(pid: int, field: str) -> int:
    found = re.search(rf"{field}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024


def lag_seconds(trace: Path, log: Path) -> float:
    """How long ago the job, by its own log, took the first step that `top` does not show yet."""
    shown = json.loads(run([FEEDSCOPE, "top", "--json", trace]).output)
    now = time.time()
    (steps,) = [rank["whole_run"]["steps"] for rank in shown["ranks"] if rank["rank"] == 0]
    later = log.read_text().split()[steps:]
    return max(now - float(later[0]), 0) if later else 0


def watch(trace: Path, log: Path, recorder: int) -> None:
    start = time.perf_counter()
    top, terminal, up = start_top(trace, b"running for")
    lags, memory = [], []
    recorder_cpu = cpu_seconds(recorder)
    while time.perf_counter() - start < WATCH_SECONDS:
        time.sleep(0.7)
        while select.select([terminal], [], [], 0)[0]:
            os.read(terminal, 1 << 16)
        lags.append(lag_seconds(trace, log))
        memory.append(resident_bytes(recorder, "VmRSS"))
    seconds = time.perf_counter() - start
    share = cpu_seconds(top.pid) / seconds
    os.write(terminal, b"q")
    top.wait()
    report("`top` of a real job: its first screen", f"{up:.3f} s", "1 s", up <= 1)
    # The screen is drawn twice a second, so it can be that much older than a snapshot.
    most = max(lags) + 0.5
    lag = f"{statistics.median(lags):.1f} s as a median, and on the screen at most {most:.1f} s"
    report("How far it is behind", lag, "3 s", most <= 3)
    report("Its share of a core", f"{share:.2%}", "2%", share < 0.02)
    peak = resident_bytes(recorder, "VmHWM")
    course = f"{memory[len(memory) // 2] / MB:.0f} MB halfway, {memory[-1] / MB:.0f} MB at the end"
    report(
        "That job's one recorder",
        f"{course}, at most {peak / MB:.0f} MB",
        "128 MB",
        peak < 128 * MB,
    )
    report("Its share of a core", f"{(cpu_seconds(recorder) - recorder_cpu) / seconds:.1%}")


def measure_real_job(folder: Path) -> None:
    trace, log = folder / "trace", folder / "steps.log"
    job = [sys.executable, ROOT / "benchmarks/endless_job.py", folder, RANKS, WORKERS]
    recorder = subprocess.Popen(
        [str(word) for word in [FEEDSCOPE, "run", "-o", trace, "--", *job]], start_new_session=True
    )
    try:
        while not log.exists() or len(log.read_text().split()) < 20:
            if recorder.poll() is not None:
                raise RuntimeError("the job ended")
            time.sleep(0.5)
        watch(trace, log, recorder.pid)
    finally:
        if recorder.poll() is None:
            os.killpg(recorder.pid, signal.SIGKILL)
        recorder.wait()


if __name__ == "__main__":
    for measure in (measure_real_job, measure_week):
        scratch = SCRATCH / "week"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        measure(scratch)
        shutil.rmtree(scratch)
