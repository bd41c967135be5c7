"""Recording jobs from a test, and reading their traces back."""

import csv
import io
import json
import random
import subprocess
from collections import Counter

import pytest
import xxhash

from harness import BUILD, FEEDSCOPE, feedscope, feedscope_json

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

    def __init__(self, root):
        self.directory = root.resolve() / "job"
        self.directory.mkdir()
        self.trace = root / "trace"
        (self.directory / "input").write_bytes(random.Random(1).randbytes(INPUT_BYTES))
        (self.directory / "text").write_text("".join(f"{i:05}\n" for i in range(50_000)))

    def words(self, command, options=(), verb="record"):
        return [verb, "--force", "-o", self.trace, *options, "--", *command]

    def record(self, *command, options=(), verb="record", **keywords):
        return feedscope(*self.words(command, options, verb), cwd=self.directory, **keywords)

    def start(self, *command, options=(), **keywords):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [str(word) for word in (FEEDSCOPE, *self.words(command, options))]
        return subprocess.Popen(words, cwd=self.directory, text=True, **{**pipes, **keywords})

    def summary(self, *options):
        return feedscope_json("summary", self.trace, *options, cwd=self.directory)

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
                moved = contents[event["name"]][event["offset"] : event["offset"] + event["bytes"]]
                assert event["fingerprint"] == xxhash.xxh3_64_hexdigest(moved), event

    def check_workload(self, *arguments, **keywords):
        """The trace must have all that the workload expects, and no other read or write."""
        lines = self.record(WORKLOAD, *arguments, **keywords).stdout.splitlines()
        assert lines

        events = self.events()
        transfers = [event for event in events if event["op"] in ("read", "write")]
        assert Counter(lines) - Counter(map(describe, events)) == Counter()
        assert Counter(map(describe, transfers)) - Counter(lines) == Counter()
        self.check_fingerprints(transfers)
        starts = [float(event["start"]) for event in events]
        assert starts == sorted(starts)
        return events

    def check_beyond_files(self, layer, *arguments, **keywords):
        """The layer must have just the events that the workload expects of it."""
        lines = self.record(WORKLOAD, *arguments, **keywords).stdout.splitlines()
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


def require_storage_accounting(directory):
    """Skip unless files there come from a disk whose fetches the kernel counts."""
    checks = {check["name"]: check for check in feedscope_json("doctor", directory)["checks"]}
    if not checks["storage"]["available"]:
        pytest.skip(checks["storage"]["detail"])
    kind = subprocess.check_output(["stat", "-f", "-c", "%T", directory], text=True).strip()
    if kind in ("tmpfs", "ramfs"):
        pytest.skip(f"{directory} is in memory, with no storage behind it")
