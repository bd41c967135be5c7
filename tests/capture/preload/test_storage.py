"""Bytes from storage are told from bytes from the page cache, and never guessed."""

import subprocess

import pytest

from bench_data import slow_view
from harness import FEEDSCOPE, feedscope
from kernel_facts import succeeds
from tracing import INPUT_BYTES, WORKLOAD, require_storage_accounting

READ_BOTH = ["sha256sum", "input", "text"]


@pytest.fixture(autouse=True)
def _on_a_disk(job):
    require_storage_accounting(job.directory)


@pytest.mark.parametrize("cold", ["input", "in*"])
def test_cold_evicts_only_what_it_names_and_a_warm_run_fetches_nothing(job, cold):
    job.record(*READ_BOTH, options=["--cold", cold])
    files = job.files()
    assert files["input"]["storage_bytes_read"] == INPUT_BYTES
    assert files["text"]["storage_bytes_read"] == 0
    job.record(*READ_BOTH)
    assert job.summary("--include", job.directory)["storage_bytes_read"] == 0


def test_storage_over_time_shows_the_first_pass_only(job):
    job.record("sh", "-c", "cat input | wc; sleep 0.3; cat input | wc", options=["--cold", "."])
    bins = job.summary("--include", "input")["over_time"]
    assert sum(b["storage_bytes_read"] for b in bins) == INPUT_BYTES
    assert sum(b["bytes_read"] for b in bins) == 2 * INPUT_BYTES
    assert bins[0]["storage_bytes_read"] > 0
    assert bins[-1]["storage_bytes_read"] == 0
    assert sum(event["storage_bytes"] for event in job.transfers()) == INPUT_BYTES


@pytest.mark.parametrize("sends", [0, 3])
def test_the_faults_of_a_brief_program_are_its_mapped_files_and_not_the_next_ones(job, sends):
    job.record(WORKLOAD, "mapping", sends, options=["--cold", "input"])
    assert job.causes() == []
    assert job.files()["text"]["storage_bytes_read"] == 0
    assert job.files()["input"]["storage_bytes_read"] >= INPUT_BYTES


def test_fuse_gives_unknown(job):
    with slow_view(job.directory, 1) as view:
        job.record("sha256sum", view / "input", "text")
    assert job.summary("--include", view)["storage_bytes_read"] is None
    assert job.summary("--include", view)["bytes_read"] == INPUT_BYTES
    assert job.summary("--include", job.directory / "text")["storage_bytes_read"] == 0


def test_an_unconfirmed_file_system_gives_unknown_and_never_zero(job):
    """A direct read through an overlay over memory moves no counter, so nothing vouches for it."""
    script = f"""
        mkdir base && mount -t tmpfs none base && mkdir base/a base/b && cp input base/a &&
            mount -t overlay -o lowerdir=base/a:base/b none base || exit 77
        {FEEDSCOPE} record -o {job.trace} -- sha256sum base/input
    """
    result = subprocess.run(["unshare", "-rm", "sh", "-c", script], cwd=job.directory)
    if result.returncode == 77 or not succeeds("unshare", "-rm", "true"):
        pytest.skip(f"the kernel refuses an overlay mount (status {result.returncode})")
    assert job.files()["base/input"]["storage_bytes_read"] is None
    assert job.summary()["storage_bytes_read"] is None
    assert {event["storage_bytes"] for event in job.transfers()} == {None}
    assert "unknown" in feedscope("summary", job.trace).stdout
