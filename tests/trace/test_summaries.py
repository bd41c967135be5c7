"""A trace's summaries give the answers that its single records would."""

import json
import shutil
import subprocess
import sys

import pytest

from epoch_jobs import EPOCH_BYTES, FILES, epochs_of, make_files, record_script
from harness import BUILD, feedscope, feedscope_json
from tracing import require_storage_accounting

RANKS, BATCH, FILE_BYTES = 4, 32, 110_000
DATASET_FILES = 12_800
EPOCH_STEPS = DATASET_FILES // RANKS // BATCH
MB = 1_000_000


def make_job(folder, steps, max_bytes, *more, recorders=RANKS):
    folder.mkdir(exist_ok=True)
    numbers = (RANKS, recorders, 2, DATASET_FILES, steps, max_bytes)
    command = [BUILD / "tests/made_up_job", folder, *map(str, numbers), *more]
    return json.loads(subprocess.check_output(command)) | {"steps": steps}


def check_answers(trace, truth, *options):
    """Returns the warnings of `diagnose`, which needs no option to take summaries."""
    result = feedscope("diagnose", trace, "--json")
    diagnosis = json.loads(result.stdout)
    assert diagnosis["input_wait_seconds"] == pytest.approx(truth["wait_seconds"])
    assert diagnosis["loop_seconds"] == pytest.approx(truth["seconds"])
    assert diagnosis["input_cost_seconds"] == pytest.approx(truth["cost_seconds"], rel=0.05)
    shares = {part["function"]: part["seconds"] for part in diagnosis["wait_parts"]}
    assert shares["augment"] / truth["wait_seconds"] == pytest.approx(0.75, abs=0.03)
    assert shares["read"] / truth["wait_seconds"] == pytest.approx(0.25, abs=0.03)
    (line,) = diagnosis["hot_lines"]
    assert line["seconds"] == pytest.approx(truth["seconds"], rel=0.001)
    (changed,) = [row for row in diagnosis["findings"] if row["id"] == "slowed-down"]
    assert changed["evidence"].startswith(f"From epoch {truth['first_slow_epoch']}, ")
    assert "reads come from storage again" in changed["evidence"]

    epoch_bytes = DATASET_FILES * FILE_BYTES
    rows = epochs_of(trace, "steps", "bytes_read", "storage_bytes_read", options=options)
    fetched = [
        epoch_bytes * (epoch == 1 or epoch >= truth["first_slow_epoch"])
        for epoch in range(1, truth["steps"] // EPOCH_STEPS + 1)
    ]
    assert rows[:-1] == [(EPOCH_STEPS, epoch_bytes, storage) for storage in fetched[:-1]]
    summary = feedscope_json("summary", trace, *options)
    assert (summary["steps"], summary["files"]) == (truth["steps"], DATASET_FILES)
    assert summary["bytes_read"] == truth["steps"] * RANKS * BATCH * FILE_BYTES
    assert summary["storage_bytes_read"] == sum(fetched)
    return result.stderr


@pytest.mark.parametrize(("recorders", "ending"), [(RANKS, ()), (1, ()), (RANKS, ("killed",))])
def test_a_full_trace_stays_within_its_size_and_keeps_every_total(tmp_path, recorders, ending):
    max_bytes = 2 * MB // recorders
    truth = make_job(tmp_path, 3000, max_bytes, *ending, recorders=recorders)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 2 * MB
    assert feedscope_json("summary", tmp_path)["counted_only_events"] > 500_000
    check_answers(tmp_path, truth)
    files = feedscope_json("files", tmp_path, "--limit", 0)["files"]
    assert (len(files), {row["reads"] for row in files}) == (DATASET_FILES, {3000 // EPOCH_STEPS})


def test_a_tail_that_is_out_of_date_or_cut_off_counts_nothing_twice(tmp_path):
    make_job(tmp_path / "early", 2000, MB, "killed")
    make_job(tmp_path / "late", 4000, MB, "killed")
    tails = list((tmp_path / "late").glob(".*.tail"))
    for tail in tails:
        tail.write_bytes(tail.read_bytes()[:100])
    without = feedscope_json("summary", tmp_path / "late")
    assert 2000 < without["steps"] < 4000
    for tail in tails:
        shutil.copy(tmp_path / "early" / tail.name, tail)
    assert feedscope_json("summary", tmp_path / "late") == without


def test_a_large_trace_is_answered_from_its_summaries(tmp_path):
    truth = make_job(tmp_path, 21_000, 1 << 32)
    assert "only its summaries were read" in check_answers(tmp_path, truth, "--summaries")
    whole = feedscope("summary", tmp_path, "--json")
    assert whole.stderr == ""
    assert json.loads(whole.stdout)["bytes_read"] == 21_000 * RANKS * BATCH * FILE_BYTES


def test_evidence_says_when_its_counts_are_of_the_first_part_only(tmp_path):
    make_job(tmp_path, 3000, 2 * MB // RANKS)
    findings = {row["id"]: row for row in feedscope_json("diagnose", tmp_path)["findings"]}
    assert findings["many-small-files"]["evidence"].endswith("only in the first part of the run.")


def test_a_real_job_keeps_its_epochs_past_the_size_limit(job):
    make_files(job.directory / "data/train")
    record_script(job, "train --epochs 5", options=["--max-size", "8K"])
    assert "size-limit" in job.causes()
    assert epochs_of(job.trace, "steps", "bytes_read") == [(FILES, EPOCH_BYTES)] * 5
    assert epochs_of(job.trace, "bytes_read", options=["--include", "*/1*"])[-1] == (None,)


EVICTING = """
import glob, os
from feedscope import marks

def batches():
    for path in glob.glob("data/train/*"):
        with open(path, "rb") as stream:
            os.fsync(stream.fileno())
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            yield stream.read()

loader = marks.Loader(role="training")
for epoch in range(4):
    list(loader.epoch(batches()))
"""


def test_a_cache_that_keeps_nothing_is_found_past_the_size_limit(job):
    require_storage_accounting(job.directory)
    make_files(job.directory / "data/train", size=1 << 16)
    job.record(sys.executable, "-c", EVICTING, options=["--max-size", "8K"])
    assert epochs_of(job.trace, "samples_read")[1:] == [(None,)] * 3
    findings = {row["id"]: row for row in feedscope_json("diagnose", job.trace)["findings"]}
    assert "still sent 7.50 MiB for reads of 7.50 MiB" in findings["cache-thrash"]["evidence"]
