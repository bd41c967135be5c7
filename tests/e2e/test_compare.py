"""Two runs side by side."""

import os
import random
import shutil
import sys

import pytest

from harness import ROOT, feedscope, feedscope_json

FILES, FILE_BYTES = 20, 10_000
# Arguments: epochs, the seconds that a batch takes to make, and the loader's settings.
MARKED = """
import glob, json, random, sys, time
from feedscope import marks
epochs, delay, settings = int(sys.argv[1]), float(sys.argv[2]), json.loads(sys.argv[3])
paths = sorted(glob.glob("data/*"))
def batches(epoch):
    for path in random.Random(epoch * settings["shuffle"]).sample(paths, len(paths)):
        time.sleep(delay)
        yield open(path, "rb").read()
loader = marks.Loader(**settings)
for epoch in range(epochs):
    for batch in loader.epoch(batches(epoch)):
        time.sleep(0.015)
"""
SLOW = (2, 0.03, '{"shuffle": false, "batch_size": 1, "old": "a\\u001b[2Jb"}')
FAST = (3, 0, '{"shuffle": true, "batch_size": 1, "new": 4}')


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    (root / "data").mkdir()
    for i in range(FILES):
        (root / "data" / f"{i:02}.dat").write_bytes(random.Random(i).randbytes(FILE_BYTES))
    commands = {
        "slow": [sys.executable, "-c", MARKED, *SLOW],
        "fast": [sys.executable, "-c", MARKED, *FAST],
        "unmarked": ["sha256sum", "data/00.dat"],
    }
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    for name, command in commands.items():
        feedscope("record", "-o", name, "--", *command, cwd=root, env=environment)
    return root


def compare(traces, before, after):
    return feedscope_json("compare", before, after, cwd=traces)


def fates(comparison):
    return {finding["id"]: finding["change"] for finding in comparison["findings"]}


def test_totals_and_epochs_are_each_runs_own(traces):
    comparison = compare(traces, "slow", "fast")
    totals = comparison["totals"]
    size = FILES * FILE_BYTES
    assert totals["dataset_bytes_read"] == {"before": 2 * size, "after": 3 * size, "ratio": 1.5}
    assert totals["input_wait_seconds"]["ratio"] < 0.5
    for side, name in (("before", "slow"), ("after", "fast")):
        summary = feedscope_json("summary", traces / name)
        for key in ("job_seconds", "steps", "input_wait_seconds", "bytes_read", "bytes_written"):
            assert totals[key][side] == summary[key]
        epochs = feedscope_json("epochs", traces / name)["epochs"]
        shown = [row[side] for row in comparison["epochs"] if row[side]]
        assert shown == [{key: epoch[key] for key in shown[0]} for epoch in epochs]
    assert [row["before"] is None for row in comparison["epochs"]] == [False, False, True]
    verdicts = comparison["before"]["verdict"], comparison["after"]["verdict"]
    assert verdicts == ("preprocessing", "not-input-bound")


def test_findings_go_come_and_stay(traces):
    found = {f["id"]: f for f in feedscope_json("diagnose", traces / "slow")["findings"]}
    assert {"preprocessing-bound", "same-order-every-epoch"} <= set(found)
    assert fates(compare(traces, "slow", "fast")) == dict.fromkeys(found, "gone")
    assert fates(compare(traces, "fast", "slow")) == dict.fromkeys(found, "new")
    same = compare(traces, "slow", "slow")
    assert fates(same) == dict.fromkeys(found, "kept")
    assert same["settings"] == []
    for row in same["findings"]:
        assert row["after"]["seconds_lost"] == found[row["id"]]["seconds_lost"]


def test_only_changed_settings_are_listed(traces):
    assert compare(traces, "slow", "fast")["settings"] == [
        {"name": "shuffle", "before": "false", "after": "true"},
        {"name": "old", "before": "a\x1b[2Jb", "after": None},
        {"name": "new", "before": None, "after": "4"},
    ]


def test_the_text_fits_a_terminal_and_keeps_users_text_harmless(traces):
    shutil.copytree(traces / "fast", traces / "odd\x1b[0m")
    text = feedscope("compare", "slow", "odd\x1b[0m", cwd=traces).stdout
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80
    assert "gone  preprocessing-bound" in text
    assert "shuffle: false -> true" in text
    assert ["Steps", "40", "60", "+50%"] in [line.split() for line in text.splitlines()]
    assert "out of sight" not in text


def test_what_one_run_cannot_tell_is_null_and_no_improvement(traces):
    comparison = compare(traces, "slow", "unmarked")
    wait = comparison["totals"]["input_wait_seconds"]
    assert (wait["after"], wait["ratio"], comparison["settings"]) == (None, None, None)
    assert "out of sight" in feedscope("compare", "slow", "unmarked", cwd=traces).stdout


def test_bad_arguments_are_named(traces):
    assert "two traces" in feedscope("compare", "slow", status=2, cwd=traces).stderr
    result = feedscope("compare", "slow", "absent", status=1, cwd=traces)
    assert "absent" in result.stderr
    assert result.stdout == ""
