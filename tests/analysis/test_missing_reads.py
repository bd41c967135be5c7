"""Reads that a trace or a filter lacks make figures unknown. They never look like an idle disk."""

import struct
import sys

from epoch_jobs import (
    ENVIRONMENT,
    EPOCH_BYTES,
    FILES,
    epochs_of,
    findings_of,
    make_files,
    record_script,
)
from harness import feedscope, feedscope_json

READ_FIGURES = ("bytes_read", "storage_bytes_read", "samples_read", "coverage", "repeated_share")
UNKNOWN = (None,) * len(READ_FIGURES)
# Each step is one long call, and waits exactly as long as that takes.
READER = """
import os, random
from feedscope import marks
data, buffer = os.open("data.bin", os.O_RDONLY), bytearray(32 << 20)
script = os.open("reader.py", os.O_RDONLY)
def batches():
    for _ in range(10):
        yield os.preadv(data, [buffer], 0)
loader = marks.Loader(role="training")
for epoch in range(4):
    for step, _ in enumerate(loader.epoch(batches())):
        for _ in range(20_000 if (epoch, step) == (0, 9) else 0):
            os.lseek(script, random.getrandbits(30), os.SEEK_SET)  # these do not compress
"""


def record_reader(job, *options):
    """With no stack samples, only the calls can say what the wait was."""
    (job.directory / "data.bin").write_bytes(bytes(32 << 20))
    (job.directory / "reader.py").write_text(READER)
    options = ["--content", "none", "--no-probe", *options]
    job.record(sys.executable, "reader.py", options=options, env=ENVIRONMENT)


def verdict_of(trace, *options):
    return feedscope_json("diagnose", trace, *options)["verdict"]


def test_past_the_size_limit_only_totals_are_known_and_the_verdict_stays(job):
    record_reader(job, "--max-size", "24K")
    assert "size-limit" in job.causes()
    later = epochs_of(job.trace, "steps", "bytes_read", *READ_FIGURES[2:])[1:]
    assert later == [(10, 10 * 32 << 20, *UNKNOWN[2:])] * 3
    assert verdict_of(job.trace) == "storage"
    assert "preprocessing-bound" not in findings_of(job.trace)
    compared = feedscope_json("compare", job.trace, job.trace)["epochs"]
    assert compared[-1]["after"]["bytes_read"] == 10 * 32 << 20
    intervals = feedscope_json("timeline", job.trace, "--bins", 50)["intervals"]
    assert (intervals[-1]["bytes_read"], intervals[-1]["complete"]) == (None, False)
    assert "lacks calls from" in feedscope("timeline", job.trace).stdout


def test_a_filter_that_leaves_the_dataset_out_gives_no_verdict(job):
    record_reader(job)
    assert verdict_of(job.trace) == "storage"
    for options in (["--exclude", "*.bin"], ["--include", "*.py"]):
        assert epochs_of(job.trace, *READ_FIGURES, options=options) == [UNKNOWN] * 4
        assert verdict_of(job.trace, *options) == "unknown"
    record_reader(job, "--exclude", "*.bin")
    assert epochs_of(job.trace, *READ_FIGURES) == [UNKNOWN] * 4
    assert verdict_of(job.trace) == "unknown"


def test_a_damaged_chunk_gives_no_verdict(job):
    record_reader(job)
    (path,) = job.trace.glob("*.feed")
    content, offset = bytearray(path.read_bytes()), 48
    while offset < len(content):
        records_bytes, operations_bytes = struct.unpack_from("<II", content, offset + 8)
        offset += 72 + records_bytes + operations_bytes
        content[offset - 1] ^= operations_bytes > 0
    path.write_bytes(content)
    assert epochs_of(job.trace, "steps", *READ_FIGURES) == [(10, *UNKNOWN)] * 4
    assert verdict_of(job.trace) == "unknown"


def test_a_killed_recorder_leaves_the_next_attempt_whole(job):
    make_files(job.directory / "data/train")
    record_script(job, "train")
    (path,) = job.trace.glob("*.feed")
    content = path.read_bytes()
    ends = [48]
    while ends[-1] < len(content):
        ends.append(ends[-1] + 72 + sum(struct.unpack_from("<II", content, ends[-1] + 8)))
    record_script(job, "train")
    (job.trace / "killed.feed").write_bytes(content[: ends[-3]])  # without the end and the survey
    assert "unfinished" in job.causes()
    assert (
        epochs_of(job.trace, "run", "steps", "bytes_read", "coverage")[-2:]
        == [(2, FILES, EPOCH_BYTES, 1)] * 2
    )
