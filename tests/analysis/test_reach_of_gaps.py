"""A gap counts only for what it can have touched."""

import ctypes.util
import os
import shutil
import sys

import pytest

from harness import feedscope_json
from tracing import WORKLOAD, WORKLOADS, require_storage_accounting

TOOL = WORKLOADS / "static_tool"
FILES, FILE_BYTES = 20, 200_000
PRELUDE = f"""
import glob, mmap, os, subprocess, time
from feedscope import marks
paths = sorted(glob.glob("data/train/*"))
def tool(*words):
    subprocess.run([{str(TOOL)!r}, *map(str, words)], stdout=subprocess.PIPE, check=True)
def read(path):
    with open(path, "rb") as file:
        return file.read()
def map_file(path):
    with open(path) as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)[0]
def train(load=read, passes=2):
    loader = marks.Loader(role="training")
    for epoch in range(passes):
        for batch in loader.epoch(load(path) for path in paths[: len(paths) // 2]):
            pass
"""


def record(job, source):
    folder = job.directory / "data" / "train"
    folder.mkdir(parents=True)
    for i in range(FILES):
        (folder / f"{i:03}.dat").write_bytes(os.urandom(FILE_BYTES))
    job.record(sys.executable, "-c", PRELUDE + source)


def unread_data(job):
    findings = feedscope_json("diagnose", job.trace)["findings"]
    return next((row["evidence"] for row in findings if row["id"] == "unread-data"), None)


def test_looking_for_libraries_leaves_a_trace_complete(job):
    """Each search runs ldconfig, which is static. Together they print more than is overlooked."""
    assert ctypes.util.find_library("m")
    record(job, "import ctypes.util\nfor _ in range(40): ctypes.util.find_library('m')\ntrain()")
    summary = job.summary()
    assert (summary["complete"], summary["gaps"]) == (True, [])
    runs = [(run["bytes_read"], run["is_gap"]) for run in summary["untraced_programs"]]
    assert runs == [(0, False)] * 40
    assert "epochs, 50% of the dataset was never read" in unread_data(job)


@pytest.mark.parametrize(
    "script",
    ["{} print 9 -; true", "env LANG=C.UTF-8 {} print 9 - | wc", "sh -c 'exec {} print 9 -'; true"],
)
def test_what_a_process_read_before_it_ran_the_program_is_not_the_programs(job, script):
    job.record("sh", "-c", script.format(TOOL))
    summary = job.summary()
    assert summary["complete"]
    assert [(r["bytes_read"], r["bytes_written"]) for r in summary["untraced_programs"]] == [(0, 9)]


@pytest.mark.parametrize("start", ["os.spawnv(os.P_NOWAIT, *words)", "os.posix_spawn(*words, {})"])
def test_the_memory_of_the_parent_is_not_the_programs(job, start):
    words = (str(TOOL), ["tool", "print", "9", "-"])
    job.record(sys.executable, "-c", f"import os; words = {words}; os.waitpid({start}, 0)")
    assert [run["is_gap"] for run in job.summary()["untraced_programs"]] == [False]


@pytest.mark.parametrize(
    "words", ["read 1 input", "map 4000000 large", "write 100000 output$run", "print 2000000 -"]
)
def test_a_program_that_touches_data_is_a_gap_whatever_its_name(job, words):
    if "write" in words:
        require_storage_accounting(job.directory)
    (job.directory / "large").write_bytes(bytes(4_000_000))
    shutil.copy(TOOL, job.directory / "ldconfig")
    job.record("sh", "-c", f"for run in 1 2; do ./ldconfig {words} >/dev/null; done; true")
    (gap,) = job.summary()["gaps"]
    assert (gap["cause"], "(2 processes)" in gap["message"]) == ("static-program", True)


@pytest.mark.parametrize(
    ("source", "causes", "evidence"),
    [
        ("tool('read', 200000, *paths[10:])", ["static-program"], None),
        ("tool('map', 200000, *paths[10:], *paths[10:])", ["static-program"], None),
        ("tool('read', 200000, *paths[10:12])", ["static-program"], "at least 40% of"),
        ("tool('print', 2000000, '-')", ["static-program"], ", 50% of"),
        (f"os.system('exec {TOOL} print 1 -')", ["static-program"], None),  # it has no counts
        (f"os.system('{WORKLOAD} raw_reads 3')", ["unseen-reads"], None),
        (
            "os.link('input', 'model.safetensors'); map_file('model.safetensors')",
            [],
            ", 50%",
        ),
        ("for path in paths[10:]: map_file(path)", [], None),
    ],
)
def test_unread_data_allows_for_what_a_gap_can_hide(job, source, causes, evidence):
    record(job, source + "\ntrain()")
    assert job.causes() == causes
    found = unread_data(job)
    assert found is None if evidence is None else evidence in found


def test_a_survivor_hides_nothing_of_the_training(job):
    os.mkfifo(job.directory / "gate")
    record(job, "train(); os.system('cat gate >/dev/null 2>&1 &')")
    (job.directory / "gate").write_text("")
    assert job.causes() == ["survivor"]
    assert ", 50% of" in unread_data(job)


@pytest.mark.parametrize(
    ("source", "verdict"),
    [("fetch(); train(slowly, 1)", "preprocessing"), ("train(fetching, 1)", "unknown")],
)
def test_untraced_fetches_cloud_the_verdict_only_during_the_loop(job, source, verdict):
    require_storage_accounting(job.directory)
    with open(job.directory / "large", "wb") as file:
        file.write(bytes(20 << 20))
        file.flush()
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    helpers = """
def fetch():
    tool("read", 20 << 20, "large")
def slowly(path):
    return subprocess.run(["sleep", "0.1"]), read(path)
def fetching(path):
    return path == paths[5] and fetch(), slowly(path)
"""
    record(job, helpers + source)
    assert feedscope_json("diagnose", job.trace)["verdict"] == verdict
