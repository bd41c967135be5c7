"""The dstat, iostat and nvidia-smi files of an experiment."""

import csv
import json
import os
import re
import statistics
import time

import pytest

from experiments import experiment, info, only, runs
from tracing import WORKLOADS, require_storage_accounting

MOCK_GPUS = {
    **os.environ,
    "LD_LIBRARY_PATH": str(WORKLOADS / "mock_nvml"),
    "CUDA_VISIBLE_DEVICES": "0,2",
}
SECONDS = 2
DISK_COLUMNS = ["Device", "r/s", "rkB/s", "r_await", "w/s", "wkB/s", "w_await", "aqu-sz", "%util"]
# The load keeps clear of the interval's ends, where the two tools start a few milliseconds apart.
LOADED = f"""
iostat -c -d -x -k -y -o JSON {SECONDS} 1 >iostat.json &
sar -r -S 1 1 >sar.txt &
sleep 0.3
dd if=/dev/zero of=load bs=64k count=400 oflag=direct
dd if=load of=/dev/null bs=32k iflag=direct
wait
sleep 0.1
"""


def rows_of(folder, pattern):
    return list(csv.reader(only(folder, pattern).read_text().splitlines()))


def compare_disks(rows, theirs):
    for at in range(8, len(rows[0]), len(DISK_COLUMNS)):
        disk = next(each for each in theirs if each["disk_device"] == rows[0][at])
        ours = {
            name: [float(row[at + i]) for row in rows] for i, name in enumerate(DISK_COLUMNS) if i
        }
        for name in ("r/s", "rkB/s", "w/s", "wkB/s", "aqu-sz", "%util"):
            slack = 0.02 if name == "aqu-sz" else 1
            expected = pytest.approx(disk[name.lstrip("%")], rel=0.05, abs=slack)
            assert statistics.mean(ours[name]) == expected, name
        for kind in "rw":
            spent = sum(a * n for a, n in zip(ours[f"{kind}_await"], ours[f"{kind}/s"]))
            await_ms = spent / (sum(ours[f"{kind}/s"]) or 1)
            assert await_ms == pytest.approx(disk[f"{kind}_await"], rel=0.05, abs=0.03)


def compare_with_sysstat(root, results):
    environment = {**os.environ, "LC_ALL": "C"}
    experiment(results, "--", "sh", "-c", LOADED, cwd=root, env=environment)
    (folder,) = runs(results)
    (theirs,) = json.loads((root / "iostat.json").read_text())["sysstat"]["hosts"][0]["statistics"]
    heading, *rows = rows_of(folder, "iostat-*")
    rows = rows[:SECONDS]
    assert heading[:8] == [
        "Date",
        "Time",
        "%user",
        "%nice",
        "%system",
        "%iowait",
        "%steal",
        "%idle",
    ]
    assert heading[8:] == DISK_COLUMNS * (len(rows[0]) // len(DISK_COLUMNS))
    time.strptime(" ".join(rows[0][:2]), "%m/%d/%y %H:%M:%S")
    for i in range(2, 8):
        mean = statistics.mean(float(row[i]) for row in rows)
        assert mean == pytest.approx(theirs["avg-cpu"][heading[i][1:]], abs=3), heading[i]
    compare_disks(rows, theirs["disk"])

    groups, names, *lines = rows_of(folder, "dstat-*")
    assert ",".join(groups) == (
        "system,total cpu usage,,,,,memory usage,,,,net/total,,dsk/total,,swp/total,"
    )
    assert (
        " ".join(names)
        == "time usr sys idl wai stl used free buff cach recv send read writ used free"
    )
    time.strptime(f"2024 {lines[0][0]}", "%Y %d-%m %H:%M:%S")
    for line, row in zip(lines, rows):
        assert sum(map(float, line[1:6])) == pytest.approx(100, abs=0.01)
        assert float(line[3]) == pytest.approx(float(row[7]), abs=0.01)
        for ours, column in ((line[12], 10), (line[13], 13)):
            kilobytes = sum(map(float, row[column :: len(DISK_COLUMNS)]))
            assert float(ours) / 1024 == pytest.approx(kilobytes, abs=1)
    assert sum(float(line[12]) for line in lines[:SECONDS]) > 0.9 * 400 * 65536

    words = [line.split()[1:] for line in (root / "sar.txt").read_text().splitlines()]
    sar = {k: v for a, b in zip(words, words[1:]) if a and a[0][:2] == "kb" for k, v in zip(a, b)}
    levels = {7: "kbmemfree", 8: "kbbuffers", 9: "kbcached", 14: "kbswpused", 15: "kbswpfree"}
    for column, name in levels.items():
        assert int(lines[0][column]) / 1024 == pytest.approx(int(sar[name]), rel=0.05, abs=4096), (
            name
        )


def test_the_figures_agree_with_sysstats_over_the_same_interval(tmp_path):
    require_storage_accounting(tmp_path)
    if not any(os.path.exists(f"/sys/block/{name}/device") for name in os.listdir("/sys/block")):
        pytest.skip("no disk here is hardware")
    # Other work on the machine may fall into the moment that only one of the two sees. A wrong
    # formula fails every time.
    for attempt in range(4):
        try:
            return compare_with_sysstat(tmp_path, tmp_path / f"results-{attempt}")
        except AssertionError:
            continue
    compare_with_sysstat(tmp_path, tmp_path / "results")


def test_each_visible_gpu_has_a_row_a_second_in_every_deployment(tmp_path):
    # It waits until each run so far has a heading and two rows for each GPU.
    written, wanted = "$(cat */nvidia-smi-* | wc -l)", "$((5 * $(ls -d */ | wc -l)))"
    job = f"until [ {written} -ge {wanted} ]; do sleep 0.2; done"
    arguments = ["-g", 2, "-d", "vanilla,preload", "--runs", 1, "--", "sh", "-c", job]
    experiment(tmp_path, *arguments, env=MOCK_GPUS, cwd=tmp_path)
    assert len(runs(tmp_path)) == 2
    for folder in runs(tmp_path):
        values = info(folder)
        assert values["GPU hardware"] == "Mock 0, Mock 2 (driver 1.2)"
        heading, *lines = only(folder, "nvidia-smi-*").read_text().splitlines()
        assert heading == (
            "utilization.gpu [%], utilization.memory [%], memory.total [MiB], memory.free [MiB], "
            "memory.used [MiB]"
        )
        assert 2 <= len(lines) / 2 <= float(values["Elapsed seconds"]) + 2
        assert lines == [
            "10 %, 99 %, 81920 MiB, 80896 MiB, 1024 MiB",
            "[N/A], [N/A], 81920 MiB, 78848 MiB, 3072 MiB",
        ] * (len(lines) // 2)


def test_without_a_driver_the_information_file_says_why(tmp_path):
    experiment(tmp_path, "--", "true", env={**MOCK_GPUS, "MOCK_NVML": "no-driver"})
    (folder,) = runs(tmp_path)
    assert re.match(
        "none, so there is no nvidia-smi file: .*Driver Not Loaded", info(folder)["GPU hardware"]
    )
    assert not list(folder.glob("nvidia-smi-*"))
    assert len(rows_of(folder, "iostat-*")) >= 2
