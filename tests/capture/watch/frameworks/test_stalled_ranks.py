"""Stalls in real DataLoaders, and among ranks of DistributedDataParallel on loopback."""

import re
import subprocess
import sys

import pytest

from harness import JOB_SCRIPTS, feedscope_json
from stalled_jobs import RunningJob

JOB = [sys.executable, JOB_SCRIPTS / "stalling_ranks.py"]
WORKER = r"orker 1 \(pid \d+\) "


def start(job, command, rank=0, ranks=1, under=()):
    variables = {"RANK": str(rank), "WORLD_SIZE": str(ranks), "GLOO_SOCKET_IFNAME": "lo"}
    options = ["--job-id", "test"]
    return RunningJob(
        job, command, options, "record", f"errors{rank}", patience=120, under=under, **variables
    )


def test_only_the_rank_that_the_others_wait_for_tells_of_the_stall(job):
    with start(job, [*JOB, "worker"], 0, 2) as first, start(job, [*JOB, "worker"], 1, 2) as last:
        assert re.fullmatch(
            rf"Rank 1: w{WORKER}is asleep in fetch_label \(stalling_ranks.py:\d+\)\. "
            r"1 other rank waits in a collective\.",
            last.notice(),
        )
        assert last.notice() in last.finding()["evidence"]
        status = feedscope_json("top", job.trace)
        assert first.notices() == []
    assert status["stall"]["rank"] == 1
    assert [rank["doing"] for rank in status["ranks"]] == ["in a collective", "waiting for a batch"]
    assert [(worker["worker"], worker["doing"]) for worker in status["ranks"][1]["workers"]] == [
        (0, "idle"),
        (1, "asleep in fetch_label"),
    ]


def test_a_worker_that_is_killed_is_named_though_the_job_ends_at_once(job):
    with start(job, [*JOB, "killed"]) as running:
        assert running.process.wait(120) == 1
    finding = running.finding()
    assert re.search(f"W{WORKER}was killed by signal 9", finding["evidence"])
    assert finding["severity"] == "error"


def test_a_full_shared_memory_is_named(job):
    script = 'mount -t tmpfs -o size=8m tmpfs /dev/shm && exec "$@"'
    small = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*small, "true"], capture_output=True).returncode != 0:
        pytest.skip("the kernel refuses to mount a tmpfs")
    with start(job, [*JOB, "large"], under=small) as running:
        finding = running.finding()
    assert re.search(f"W{WORKER}made a batch that never arrived", finding["evidence"])
    assert re.search(r"/dev/shm, .* free of 8.00 MiB", finding["evidence"])
    assert "--shm-size" in finding["fix"]
