"""Each row of `doctor` agrees with a source that is not feedscope."""

import ctypes
import ctypes.util
import os
import re
import subprocess
from pathlib import Path

import pytest

from bench_data import slow_view
from harness import feedscope_json
from kernel_facts import keeps_time_by_the_counter, succeeds
from tracing import require_storage_accounting, why_no_tracer


def doctor(*arguments, **keywords):
    checks = feedscope_json("doctor", *arguments, **keywords)["checks"]
    return {row["name"]: (row["available"], row["detail"]) for row in checks}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    """For a process that may use one core, with its data in a temporary folder."""
    data = tmp_path_factory.mktemp("data")
    (data / "sample").write_bytes(bytes(8192))
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    return doctor(data, under=one_core, env={**os.environ, "FEEDSCOPE_PYTHON": "/bin/false"})


def output(*command):
    return subprocess.check_output(command, text=True).strip()


def group_limits(*names):
    """The first numbers in these files of this process's control groups and those above them."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path("/sys/fs/cgroup", controllers, path.lstrip("/"))
        files = [folder / name for folder in (group, *group.parents) for name in names]
        words = [file.read_text().split()[0] for file in files if file.exists()]
        yield from (int(word) for word in words if word.isdigit())


def test_every_row_has_a_test_here(rows):
    tracers = {"preload", "ptrace", "bpf"}
    machine = {"stacks", "fingerprints", "clock", "counters", "storage", "monitors", "gpus"}
    libraries = {"hdf5", "images", "parquet", "zarr", "mpi", "cblas"}
    assert set(rows) == tracers | machine | libraries


@pytest.mark.parametrize("tracer", ["preload", "ptrace", "bpf"])
def test_a_tracer_works_if_the_kernel_allows_it(rows, tracer):
    assert rows[tracer][0] == (why_no_tracer(tracer) is None), rows[tracer]


def test_fingerprints_use_the_widest_instructions(rows):
    flags = Path("/proc/cpuinfo").read_text().split()
    unit = next((name for name in ("avx512f", "avx2") if name in flags), "baseline")
    assert rows["fingerprints"] == (True, f"XXH3 with {unit} instructions")


def test_the_clock_follows_the_kernels_clock_source(rows):
    assert (rows["clock"][1] == "the CPU's counter") == keeps_time_by_the_counter()


def test_counters(rows):
    assert rows["counters"][0] == succeeds("grep", "rchar", "/proc/self/io")


def test_storage_is_measured_on_a_disk_and_not_on_fuse(rows, job):
    require_storage_accounting(job.directory)
    assert rows["storage"][0]
    with slow_view(job.directory, 0) as view:
        assert not doctor(view)["storage"][0]


def test_cores_and_memory(rows):
    works, detail = rows["monitors"]
    sources = ["self/stat", "self/schedstat", "diskstats", "net/dev"]
    assert works == succeeds("cat", *(f"/proc/{name}" for name in sources))
    if not works:
        return
    cores, size, unit = re.search(r"use (\S+) of .* and (\S+) (.)iB", detail).groups()
    has_quota = any(True for _ in group_limits("cpu.max", "cpu.cfs_quota_us"))
    assert float(cores) == 1 or (has_quota and float(cores) < 1)
    host = int(Path("/proc/meminfo").read_text().split()[1]) << 10
    memory = min([host, *group_limits("memory.max", "memory.limit_in_bytes")])
    assert float(size) * 1024 ** " KMGT".index(unit) == pytest.approx(memory, rel=0.01)


def test_gpus(rows):
    try:
        has_driver = ctypes.CDLL("libnvidia-ml.so.1").nvmlInit_v2() == 0
    except OSError:
        has_driver = False
    assert rows["gpus"][0] == has_driver


def test_hdf5_has_the_installed_version(rows):
    assert rows["hdf5"][0]
    assert f"libhdf5 {output('pkg-config', '--modversion', 'hdf5')}," in rows["hdf5"][1]


def test_images_are_read_where_their_libraries_are_installed(rows):
    assert rows["images"][0] == succeeds("pkg-config", "libwebp", "libtiff-4", "stb")


def test_a_python_that_lacks_a_library_gets_the_remedy(rows):
    for row, library in {"parquet": "pyarrow", "zarr": "zarr"}.items():
        assert not rows[row][0]
        assert f"pip install '{library}>=" in rows[row][1]


def test_mpi_has_the_launchers_version(rows):
    assert rows["mpi"][0]
    assert re.search(r"\d+\.\d+\.\d+", output("mpirun", "--version")).group() in rows["mpi"][1]


def test_cblas(rows):
    libraries = filter(None, map(ctypes.util.find_library, ("openblas", "cblas", "blas")))
    assert rows["cblas"][0] == any(hasattr(ctypes.CDLL(name), "cblas_sgemm") for name in libraries)
