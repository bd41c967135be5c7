"""The notice of a stall, and what the trace keeps of it. The jobs run side by side."""

import contextlib
import re

import pytest

from bench_data import slow_view
from harness import feedscope_json
from stalled_jobs import STALLING, RunningJob
from tracing import Job, wait_until

WHO = r"A child process \(pid \d+\) "
# How the worker is held up, what the notice says of it, and some words of the fix.
STALLS = {
    "take_inherited_lock": (
        r"is waiting for a lock in take_inherited_lock \(stalling.py:\d+\)\. .* held at the fork\.",
        "spawn or forkserver",
    ),
    "sleep_with_the_gil": (
        r"is asleep in sleep_with_the_gil \(stalling.py:\d+\), with text open\.",
        "time limit",
    ),
    "lock_a_file": (r"is waiting for a lock in lock_a_file \(.*\), on input\.", "time limit"),
    "ask_a_silent_server": (
        r"is waiting for the network in ask_a_silent_server .* to 127.0.0.1:\d+ open\.",
        "each request",
    ),
    "die": (r"was killed by signal 9 \(Killed\)\.", "why it ended"),
    "stop": (r"has been stopped by a signal\.", "SIGCONT"),
}
# Each takes three times as long as a stall must.
NO_STALLS = ("spin --first", "read_slowly", "saving", "idle_afterwards")


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    with contextlib.ExitStack() as stack:

        def start(how, **variables):
            job = Job(tmp_path_factory.mktemp("stall"))
            command = [*STALLING, *how.split()]
            return stack.enter_context(RunningJob(job, command, verb="record", **variables))

        started = {how: start(how) for how in (*STALLS, "pause")}
        yield started | {how: start(how, HOLD_SECONDS="3") for how in NO_STALLS}


@pytest.mark.parametrize("how", STALLS)
def test_the_notice_names_the_cause_and_the_trace_keeps_it_through_a_kill(jobs, how):
    job, (words, fix) = jobs[how], STALLS[how]
    assert re.fullmatch(WHO + words, job.notice())
    job.finding()
    assert job.process.poll() is None
    job.kill()
    assert len(job.notices()) == 1
    finding = job.finding()
    assert finding["severity"] == "error"
    assert job.notice() in finding["evidence"]
    assert fix in finding["fix"]
    summary = feedscope_json("summary", job.trace)
    assert summary["steps"] == 10
    assert summary["input_wait_seconds"] >= 0.9


@pytest.mark.parametrize("how", NO_STALLS)
def test_slow_work_and_the_time_after_training_are_no_stall(jobs, how):
    assert jobs[how].process.wait(60) == 0
    assert jobs[how].notices() == []
    assert feedscope_json("summary", jobs[how].trace)["job_seconds"] >= 3


def test_a_stall_that_ends_is_no_error_and_leaves_no_side_files(jobs):
    job = jobs["pause"]
    assert "is asleep in pause" in job.notice()
    (job.directory / "go").touch()
    assert job.process.wait(60) == 0
    finding = job.finding()
    assert finding["evidence"].startswith("No batch came for")
    assert finding["severity"] != "error"
    assert [path.suffix for path in job.trace.iterdir()] == [".feed"]


def test_an_endless_loop_in_the_middle_of_a_pass_is_a_stall(job):
    with RunningJob(job, [*STALLING, "spin"], verb="record") as running:
        assert re.fullmatch(WHO + r"is computing in spin \(stalling.py:\d+\)\.", running.notice())


def test_a_read_that_never_returns_is_named_with_its_file(job):
    with slow_view(job.directory, 4000, "input") as mount:
        (job.directory / "slow").symlink_to(mount)
        with RunningJob(job, [*STALLING, "read_a_slow_file"], verb="record") as running:
            assert re.fullmatch(WHO + r"is in a file call in read_a_slow_file .*", running.notice())
            assert "file server" in running.finding()["fix"]


def test_a_full_trace_keeps_the_stall_and_a_report_through_a_kill(job):
    with RunningJob(job, [*STALLING, "pause"], ["--max-size", "8K"]) as running:
        running.finding()
        report = job.trace / "report.html"
        wait_until(lambda: report.exists() and "Batches stopped coming" in report.read_text())
    assert "size-limit" in job.causes()
    assert "is asleep in pause" in running.finding()["evidence"]
    assert job.summary()["steps"] == 10
