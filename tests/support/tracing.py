"""Recording jobs from a test, and reading their traces back."""

import csv
import io
import json
import os
import random
import socket
import subprocess
import time
from collections import Counter

import pytest
import xxhash

from harness import BUILD, FEEDSCOPE, feedscope, feedscope_json
from kernel_facts import counts_fetches, file_system, lets_us_attach, why_no_bpf, why_no_ptrace

WORKLOADS = BUILD / "tests"
WORKLOAD = WORKLOADS / "workload"
STATIC_READER = WORKLOADS / "static_reader"
INPUT_BYTES = 1 << 20
NUMBERS = {"pid", "tid", "rank", "offset", "bytes", "bytes_asked", "result", "storage_bytes"}
COPIES = {"sendfile", "copy_file_range", "splice"}


def describe(event):
    """As the workloads print an event."""
    offset = -1 if event["offset"] in (None, "") else event["offset"]
    fields = (event["pid"], event["tid"], event["call"], event["name"], offset, event["result"])
    return " ".join(map(str, fields))


class Job:
    """A directory with the files that the workloads use, and the trace of what ran there."""

    def __init__(self, root, tracer=None):
        self.tracer = tracer
        self.content_limit = 4096 if tracer == "bpf" else 1 << 62
        self.directory = root.resolve() / "job"
        self.directory.mkdir()
        self.trace = root / "trace"
        (self.directory / "input").write_bytes(random.Random(1).randbytes(INPUT_BYTES))
        (self.directory / "text").write_text("".join(f"{i:05}\n" for i in range(50_000)))

    def words(self, command, options=(), verb="record"):
        tracer = ["--tracer", self.tracer] if self.tracer else []
        tracer += ["--buffer-size", "4M"] * (self.tracer == "bpf")  # much quicker to set up
        return [verb, "--force", "-o", self.trace, *tracer, *options, "--", *command]

    def record(self, *command, options=(), verb="record", **keywords):
        return feedscope(*self.words(command, options, verb), cwd=self.directory, **keywords)

    def start(self, *command, options=(), **keywords):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [str(word) for word in (FEEDSCOPE, *self.words(command, options))]
        return subprocess.Popen(words, cwd=self.directory, text=True, **{**pipes, **keywords})

    def attach(self, pid, *options):
        """Gives the recorder, once it has attached."""
        if "ptrace" in " ".join(map(str, (self.tracer, *options))) and not lets_us_attach():
            pytest.skip("Yama does not let this user attach")
        recorder = self.start(options=["--pid", pid, *options])
        line = recorder.stderr.readline()
        assert "Ctrl-C stops the recording" in line
        return recorder

    def summary(self, *options):
        return feedscope_json("summary", self.trace, *options, cwd=self.directory)

    def cpu_seconds(self):
        samples = feedscope_json("monitors", self.trace)["samples"]
        return sum(row["value"] for row in samples if row["metric"] == "process_cpu_ns") / 1e9

    def causes(self):
        return [gap["cause"] for gap in self.summary()["gaps"]]

    def files(self, *options):
        """The rows of the job's own files, by their names in its directory."""
        rows = feedscope_json("files", self.trace, *options, cwd=self.directory)["files"]
        return {self.name(row["path"]): row for row in rows if self.name(row["path"])}

    def events(self, *options):
        """The events on the job's own files."""
        text = feedscope("events", self.trace, "--csv", *options, cwd=self.directory).stdout
        rows = [row for row in csv.DictReader(io.StringIO(text)) if self.name(row["path"])]
        for row in rows:
            row.update({key: int(row[key]) if row[key] else None for key in NUMBERS})
            row["name"] = self.name(row["path"])
        return rows

    def transfers(self, name=None):
        events = self.events()
        return [e for e in events if e["op"] in ("read", "write") and name in (None, e["name"])]

    def name(self, path):
        prefix = f"{self.directory}/"
        return path[len(prefix) :] if path.startswith(prefix) else None

    def check_fingerprints(self, events):
        """Each must be that of the bytes which the file holds at the event's offset."""
        contents = {
            name: (self.directory / name).read_bytes() for name in {e["name"] for e in events}
        }
        for event in events:
            if event["bytes"] == 0 or event["call"] in COPIES:
                assert event["fingerprint"] == "", event
            else:
                covered = min(event["bytes"], self.content_limit)
                moved = contents[event["name"]][event["offset"] : event["offset"] + covered]
                assert event["fingerprint_bytes"] == str(covered), event
                assert event["fingerprint"] == xxhash.xxh3_64_hexdigest(moved), event

    def check_workload(self, *arguments, launcher=(), **keywords):
        """The trace must have all that the workload expects, and no other read or write."""
        lines = self.record(*launcher, WORKLOAD, *arguments, **keywords).stdout.splitlines()
        assert lines

        events = self.events()
        transfers = [event for event in events if event["op"] in ("read", "write")]
        assert Counter(lines) - Counter(map(describe, events)) == Counter()
        assert Counter(map(describe, transfers)) - Counter(lines) == Counter()
        self.check_fingerprints(transfers)
        starts = [float(event["start"]) for event in events]
        assert starts == sorted(starts)
        return events

    def check_beyond_files(self, layer, *arguments, program=WORKLOAD, **keywords):
        """The layer must have just the events that the workload expects of it."""
        lines = self.record(program, *arguments, **keywords).stdout.splitlines()
        text = feedscope("events", self.trace, "--csv", "--layer", layer).stdout
        events = [{**row, "name": row["path"]} for row in csv.DictReader(io.StringIO(text))]
        expected = [line for line in lines if ":" in line]
        assert expected
        assert sorted(map(describe, events)) == sorted(expected)
        data = (self.directory / "input").read_bytes()
        for event in events:
            by_sendfile = (event["op"], event["bytes"]) == ("send", "50")
            if by_sendfile or event["bytes"] == "0":
                assert event["fingerprint"] == "", event
            else:
                moved = data[: int(event["bytes"])]
                assert event["fingerprint"] == xxhash.xxh3_64_hexdigest(moved), event
        return events

    def contents_with(self, text):
        """How many of the texts that the trace keeps have this in them."""
        kept = subprocess.check_output([WORKLOADS / "list_marks", self.trace, "--contents"])
        return sum(text in start for start in json.loads(kept))


def wait_until(condition, patience=30, pause=0.01):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


def start_running_job(job, **variables):
    """The workload `running`, in a process group of its own, once it waits to be told to go on."""
    running = subprocess.Popen(
        [WORKLOAD, "running"],
        cwd=job.directory,
        env={**os.environ, **variables},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    assert running.stdout.readline() == "ready\n"
    return running


def why_no_tracer(name):
    """What the kernel or, outside CI, the build lacks for that tracer. None if it must work."""
    if name != "bpf":
        return why_no_ptrace() if name == "ptrace" else None
    is_built = any((BUILD / "src" / "capture" / "bpf").glob("*.o"))
    return why_no_bpf() if is_built or os.environ.get("CI") == "true" else "eBPF was not built"


def require_tracer(name):
    if why_no_tracer(name):
        pytest.skip(why_no_tracer(name))


def require_ip(version):
    try:
        with socket.socket(socket.AF_INET6 if version == 6 else socket.AF_INET) as probe:
            probe.bind(("::1" if version == 6 else "127.0.0.1", 0))
    except OSError as error:
        pytest.skip(f"no IPv{version} on loopback: {error}")


def require_storage_accounting(directory):
    """Skip unless files there come from a disk whose fetches the kernel counts."""
    kind = file_system(directory)
    if kind not in ("ext2/ext3", "xfs", "overlayfs") or not counts_fetches(directory):
        pytest.skip(f"fetches from storage are not counted on {kind}")
