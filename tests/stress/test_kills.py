"""The job, a worker or the recorder is killed at a random moment, 200 times in all."""

import contextlib
import os
import random
import signal
import sys
import time
import zlib
from pathlib import Path

import pytest

from tracing import Job, require_tracer, wait_until

ROUNDS = 60
# A worker tells its sum in one write, so that a kill leaves a whole line or none.
JOB = f"""
import os, time, zlib
def work():
    total = 0
    for _ in range({ROUNDS}):
        with open("input", "rb", buffering=0) as file:
            while block := file.read(4096):
                total = zlib.crc32(block, total)
        time.sleep(0.001)
    os.write(1, b"%d\\n" % total)
    os._exit(0)
gate, release = os.pipe()
workers = [os.fork() or (os.read(gate, 1), work()) for _ in range(2)]
print(os.getpid(), *workers, flush=True)
input()
os.write(release, b"go")
for worker in workers:
    os.waitpid(worker, 0)
print("done")
"""
KILLS = [
    ("preload", "recorder", 45),
    ("preload", "job", 20),
    ("preload", "worker", 20),
    ("bpf", "recorder", 45),
    ("bpf", "job", 15),
    ("bpf", "worker", 15),
    ("ptrace", "recorder", 20),
    ("ptrace", "job", 10),
    ("ptrace", "worker", 10),
]


def shared_memory():
    return sorted(os.listdir("/dev/shm")), Path("/proc/sysvipc/shm").read_text()


def living_in_session(session):
    """With none, nothing holds the recorder's memfd, and the kernel has freed it."""
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, its_session = path.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(its_session) == session and state != "Z":
            yield path


def run(job, victim, delay):
    """Gives what the job printed, the recorder's status, and the time from the start signal."""
    recorder = job.start(sys.executable, "-c", JOB, start_new_session=True)
    parent, worker, _ = map(int, recorder.stdout.readline().split())
    handle = os.pidfd_open({"job": parent, "worker": worker}.get(victim, recorder.pid))
    recorder.stdin.write("\n")
    recorder.stdin.flush()
    start = time.monotonic()
    if victim:
        time.sleep(delay)
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, signal.SIGKILL)
    os.close(handle)
    printed = recorder.communicate(timeout=60)[0].split()
    seconds = time.monotonic() - start
    wait_until(lambda: not any(living_in_session(recorder.pid)))
    return printed, recorder.returncode, seconds


@pytest.mark.parametrize(("tracer", "victim", "times"), KILLS)
def test_only_the_victim_is_harmed_and_the_trace_opens(tmp_path, tracer, victim, times):
    require_tracer(tracer)
    job = Job(tmp_path, tracer)
    data = (job.directory / "input").read_bytes()
    total = str(zlib.crc32(data * ROUNDS))
    before = shared_memory()
    printed, status, seconds = run(job, None, 0)
    assert (printed, status) == ([total, total, "done"], 0)

    moments, struck = random.Random(f"{tracer}{victim}"), 0
    for _ in range(times):
        printed, status, _ = run(job, victim, moments.uniform(0, seconds))
        summary = job.summary("--include", "input")
        assert summary["bytes_read"] <= 2 * ROUNDS * len(data)
        if victim == "recorder":
            assert printed == [total, total, "done"]
            assert not summary["complete"] or summary["bytes_read"] == 2 * ROUNDS * len(data)
        elif victim == "job":
            assert printed[:2] == [total, total]
            assert status in (0, -signal.SIGKILL)
        else:
            assert (printed[0], printed[-1], status) == (total, "done", 0)
            assert summary["bytes_read"] >= (len(printed) - 1) * ROUNDS * len(data)
        struck += status != 0 or len(printed) < 3
        assert shared_memory() == before
    assert struck >= times / 4
