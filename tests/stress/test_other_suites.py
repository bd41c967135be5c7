"""Other people's tests and libraries give the same results under the preload tracer."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import BUILD
from tracing import INPUT_BYTES

ON_LOOPBACK = ("unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "")


def outcomes(report):
    cases = ElementTree.parse(report).iter("testcase")
    kinds = {"error", "failure", "skipped"}
    return {case.get("name"): sorted({child.tag for child in case} & kinds) for case in cases}


@pytest.mark.parametrize(
    "suite", ["test_io", "test_os", "test_subprocess", "test_multiprocessing_fork"]
)
def test_cpythons_suite(job, suite):
    if subprocess.run([*ON_LOOPBACK, "true"], capture_output=True).returncode != 0:
        pytest.skip("the kernel refuses a network namespace")
    command = (*ON_LOOPBACK, sys.executable, "-m", "test", suite, "--junit-xml")
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen([*command, job.directory / "plain.xml"], cwd=job.directory, **quiet):
        job.record(*command, job.directory / "traced.xml", status=None, timeout=900, input="")
    plain, traced = (outcomes(job.directory / f"{name}.xml") for name in ("plain", "traced"))
    assert sum(not faults for faults in plain.values()) > 200
    assert traced == plain
    assert job.summary()["reads"] > 1000


@pytest.mark.parametrize("threads", [0, 1])
@pytest.mark.parametrize("engine", ["sync", "psync", "vsync", "pvsync2", "mmap", "posixaio"])
def test_fio_verifies_what_it_wrote(job, engine, threads):
    options = "--name=v --numjobs=3 --size=16m --rw=randwrite --bsrange=4k-64k --verify=crc32c"
    options += f" --ioengine={engine} --output-format=json" + " --thread" * threads
    workers = json.loads(job.record("fio", *options.split()).stdout)["jobs"]
    assert [worker["error"] for worker in workers] == [0] * 3
    moved = [sum(worker[way]["io_bytes"] for worker in workers) for way in ("read", "write")]
    assert moved == [3 << 24] * 2
    summary = job.summary("--include", "v.*")
    if engine == "mmap":
        assert (summary["mapped_files"], summary["bytes_read"]) == (3, 0)
    elif engine == "posixaio":  # no call of the job's moves the bytes, so the trace says so
        assert not job.summary()["complete"]
    else:
        assert [summary["bytes_read"], summary["bytes_written"]] == moved


@pytest.mark.parametrize("first", [True, False], ids=["before", "after"])
@pytest.mark.parametrize(
    "name", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libeatmydata.so"]
)
def test_beside_another_preloaded_library(job, name, first):
    (library,) = Path("/usr/lib").glob(f"*/{name}")
    ours = BUILD / "lib" / "feedscope" / "libfeedscope-preload.so"
    order = f"{library}:{ours}" if first else f"{ours}:{library}"
    shell = ("sh", "-c", f'LD_PRELOAD={order} exec "$@"', "")
    for workload in ("transfers", "streams", "children"):
        job.check_workload(workload, launcher=shell)
    script = f"""
import multiprocessing, pathlib
assert "{name.split(".")[0]}" in open("/proc/self/maps").read()
with multiprocessing.Pool(4) as pool:
    print(sum(map(len, pool.map(pathlib.Path.read_bytes, [pathlib.Path("input")] * 100))))
"""
    assert int(job.record(*shell, sys.executable, "-c", script).stdout) == 100 * INPUT_BYTES
    assert job.files()["input"]["bytes_read"] == 100 * INPUT_BYTES
