"""Each finding has a real job that gets it and a fixed twin that does not. Healthy jobs get no
warning. The jobs that the chosen tests need are recorded once, two at a time."""

import os
import re
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from findings_data import SAMPLES_PER_SHARD, SHARDS, make_datasets, slow_mount

from harness import feedscope, feedscope_json
from tracing import require_storage_accounting

JOBS = Path(__file__).parent / "jobs"
# Job, the finding that it must get, and words that the fix must have.
FAULTS = [
    ("unbuffered_records", "small-reads", "buffer"),
    ("tiny_files", "many-small-files", "shards"),
    ("random_rows", "random-reads", "shuffle"),
    ("hdf5_rows", "read-amplification", "chunk"),
    ("evicted_between_epochs", "cache-thrash", "memory"),
    ("cache_then_take", "cache-discarded", "take"),
    ("one_reader", "serial-reader", "num_workers"),
    ("no_workers", "no-prefetch", "num_workers"),
    ("no_prefetch_stage", "no-prefetch", "prefetch("),
    ("heavy_transform", "preprocessing-bound", "workers"),
    ("restarted_workers", "worker-startup", "persistent_workers"),
    ("remade_loader", "worker-startup", "outside the loop"),
    ("blocking_checkpoint", "checkpoint-stall", "save"),
    ("blocking_tf_checkpoint", "checkpoint-stall", "enable_async"),
    ("uneven_workers", "straggler", "share"),
    ("one_slow_shard", "straggler", "storage"),
    ("no_set_epoch", "same-order-every-epoch", "set_epoch"),
    ("no_shuffle", "same-order-every-epoch", "shuffle=True"),
    ("shuffle_then_cache", "same-order-every-epoch", "cache"),
    ("unsplit_iterable", "duplicate-reads", "get_worker_info"),
    ("shard_after_reading", "duplicate-reads", "shard"),
    ("skipped_shards", "unread-data", "add up"),
    ("copied_validation", "train-eval-overlap", "split"),
    ("greedy_pattern", "train-eval-overlap", "split"),
    ("rewritten_shard", "content-changed", "copy"),
]
HEALTHY = [
    "healthy_validation",
    "healthy_drop_last",
    "healthy_stopped 10",
    "healthy_stopped 22 --killed",
    "healthy_buffer_shuffle",
    "healthy_keras",
    "healthy_weighted",
    "healthy_validation_within_epochs",
    "healthy_tf_worker",
]
VERDICTS = [
    ("one_reader", "storage"),
    ("tiny_files", "storage"),
    ("one_slow_shard", "storage"),
    ("heavy_transform", "preprocessing"),
    ("restarted_workers", "startup"),
    ("healthy_drop_last", "not-input-bound"),
    ("healthy_keras", "not-input-bound"),
]
# These are made from times alone, so on a busy machine a twin may keep one as a note.
MADE_FROM_TIMES = {"preprocessing-bound", "checkpoint-stall"}
DATA_FINDINGS = {
    "same-order-every-epoch",
    "duplicate-reads",
    "unread-data",
    "train-eval-overlap",
    "content-changed",
}
TWO_RANKS = {"no_set_epoch", "shard_after_reading"}
OWN_COPIES = {"evicted_between_epochs": "volumes", "rewritten_shard": "shards"}
ON_SLOW_STORAGE = {
    "unbuffered_records",
    "tiny_files",
    "random_rows",
    "one_reader",
    "one_slow_shard",
}
LAUNCHER = 'export WORLD_SIZE=2; RANK=0 "$@" & RANK=1 "$@" && wait $!'


def record(root, job):
    name, *arguments = job.split()
    directory = root / "runs" / job.replace(" ", "")
    directory.mkdir(parents=True)
    for link in ("data", "remote", "far"):
        (directory / link).symlink_to(root / link)
    if name in OWN_COPIES:
        shutil.copytree(root / "data" / OWN_COPIES[name], directory / OWN_COPIES[name])
    command = [sys.executable, JOBS / f"{name}.py", *arguments]
    if name in TWO_RANKS:
        command = ["sh", "-c", LAUNCHER, "launcher", *command]
    feedscope(
        *("record", "-o", directory / "trace", "--", *command),
        status=-signal.SIGTERM if "--killed" in arguments else 0,
        cwd=directory,
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        start_new_session=True,
        timeout=300,
    )
    return directory / "trace"


@pytest.fixture(scope="module")
def trace_of(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("findings")
    make_datasets(root / "data")
    with (
        slow_mount(root / "data", root / "remote", 2) as has_fuse,
        slow_mount(root / "data", root / "far", 300),
        ThreadPoolExecutor(2) as pool,
    ):
        traces = {}

        def start(job):
            if job not in traces and (has_fuse or job.split()[0] not in ON_SLOW_STORAGE):
                traces[job] = pool.submit(record, root, job)
            return traces.get(job)

        def wait_for(job):
            if job.startswith("evicted"):
                require_storage_accounting(root / "data")
            return (start(job) or pytest.skip("FUSE is not allowed here")).result()

        for item in request.session.items:
            if item.module is request.module and hasattr(item, "callspec"):
                start(item.callspec.params["run"])
        yield wait_for
        pool.shutdown(cancel_futures=True)


def findings(trace):
    return feedscope_json("diagnose", trace)["findings"]


def warnings(trace):
    return [finding for finding in findings(trace) if finding["severity"] != "info"]


@pytest.mark.parametrize(("run", "expected", "advice"), FAULTS)
def test_a_fault_is_found(trace_of, run, expected, advice):
    found = {finding["id"]: finding for finding in warnings(trace_of(run))}
    assert expected in found
    assert re.search(r"\d", found[expected]["evidence"])
    assert advice in found[expected]["fix"]


@pytest.mark.parametrize(("run", "fixed"), [(f"{job} --fixed", fault) for job, fault, _ in FAULTS])
def test_a_fixed_twin_is_cleared(trace_of, run, fixed):
    trace = trace_of(run)
    assert not {finding["id"] for finding in warnings(trace)} & {fixed, *DATA_FINDINGS}
    assert fixed in MADE_FROM_TIMES or fixed not in [finding["id"] for finding in findings(trace)]


@pytest.mark.parametrize("run", HEALTHY)
def test_a_healthy_job_gets_no_warning(trace_of, run):
    assert warnings(trace_of(run)) == []
    feedscope("diagnose", trace_of(run), "--fail-on", "warning")


@pytest.mark.parametrize(("run", "verdict"), VERDICTS)
def test_the_verdict_names_what_training_waited_for(trace_of, run, verdict):
    diagnosis = feedscope_json("diagnose", trace_of(run))
    assert diagnosis["verdict"] == verdict
    lost = [finding["seconds_lost"] for finding in warnings(trace_of(run))]
    assert lost == sorted(lost, reverse=True)
    assert max(lost, default=0) <= feedscope_json("summary", trace_of(run))["job_seconds"]


@pytest.mark.parametrize("run", ["unsplit_iterable", "shard_after_reading"])
def test_duplicate_reads_are_counted_from_the_reads(trace_of, run):
    (finding,) = [f for f in warnings(trace_of(run)) if f["id"] == "duplicate-reads"]
    assert "read by 2.0 processes" in finding["evidence"]


def test_fail_on_gates_at_a_severity_and_above(trace_of):
    trace = trace_of("restarted_workers")
    assert {finding["severity"] for finding in warnings(trace)} == {"warning"}
    feedscope("diagnose", trace)
    for severity, status in (("info", 1), ("warning", 1), ("error", 0)):
        result = feedscope("diagnose", trace, "--fail-on", severity, status=status)
        assert "worker-startup" in result.stdout


@pytest.mark.parametrize(
    ("run", "passes"),
    [
        ("unsplit_iterable --fixed", [1, 1]),
        ("unsplit_iterable", [2, 2]),
        ("skipped_shards", [0.5, 0.5]),
    ],
)
def test_epochs_count_what_was_read(trace_of, run, passes):
    trace = trace_of(run)
    size = sum(path.stat().st_size for path in trace.parent.glob("data/shards/train-*"))
    epochs = feedscope_json("epochs", trace)["epochs"]
    assert [epoch["bytes_read"] for epoch in epochs] == [size * share for share in passes]
    for epoch, share in zip(epochs, passes):
        assert epoch["samples_read"] == SHARDS * SAMPLES_PER_SHARD * min(share, 1)
        assert epoch["repeated_share"] == pytest.approx(0.5 if share == 2 else 0, abs=0.02)


def test_epochs_tell_storage_from_the_page_cache(trace_of):
    def fetched(run):
        epochs = feedscope_json("epochs", trace_of(run))["epochs"]
        return [round(epoch["storage_bytes_read"] / epoch["bytes_read"]) for epoch in epochs]

    assert fetched("evicted_between_epochs") == [1] * 16
    assert fetched("evicted_between_epochs --fixed") == [1] + [0] * 15


def test_epochs_tell_a_repeated_order_from_a_shuffled_one(trace_of):
    def similarity(run):
        return [e["order_similarity"] for e in feedscope_json("epochs", trace_of(run))["epochs"]]

    first, *later = similarity("no_shuffle")
    assert first is None
    assert min(later) > 0.9
    assert max(similarity("no_shuffle --fixed")[1:]) < 0.3


def test_compare_shows_the_change_and_the_finding_that_went(trace_of):
    traces = trace_of("cache_then_take"), trace_of("cache_then_take --fixed")
    comparison = feedscope_json("compare", *traces)
    assert ("cache-discarded", "gone") in [(f["id"], f["change"]) for f in comparison["findings"]]
    (pipeline,) = comparison["settings"]
    assert re.search("cache .* take", pipeline["before"])
    assert re.search("take .* cache", pipeline["after"])
    assert comparison["totals"]["dataset_bytes_read"]["ratio"] == pytest.approx(0.25, abs=0.02)
