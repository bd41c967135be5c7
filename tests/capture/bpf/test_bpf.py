"""What only the bpf tracer sees, and how it fails. test_conformance.py has the rest."""

import csv
import io
import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import xxhash

from harness import BUILD, FEEDSCOPE, feedscope, feedscope_json
from tracing import (
    INPUT_BYTES,
    STATIC_READER,
    WORKLOAD,
    Job,
    describe,
    require_storage_accounting,
    require_tracer,
)

BPF = ["--tracer", "bpf", "--buffer-size", "4M"]
MINIMAL = {**os.environ, "FEEDSCOPE_BPF_MINIMAL": "1"}
REFUSED_BY_KERNEL = 77
KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))


@pytest.fixture(scope="module", autouse=True)
def require_bpf():
    require_tracer("bpf")


def require_root():
    if os.geteuid() != 0:
        pytest.skip("the kernel lets only root change users and make namespaces")


def require_kernel(major, minor):
    if (major, minor) > KERNEL:
        pytest.skip(f"the tracepoint came with Linux {major}.{minor}")


def record_unless_refused(job, workload, **keywords):
    keywords.setdefault("options", BPF)
    result = job.record(WORKLOAD, workload, status=None, **keywords)
    has_no_32_bit_calls = (workload, result.returncode) == ("32_bit_call", -signal.SIGSEGV)
    if result.returncode == REFUSED_BY_KERNEL or has_no_32_bit_calls:
        pytest.skip(f"the kernel refuses the calls of {workload}")
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def listed(job, *options):
    text = feedscope("events", job.trace, "--csv", *options).stdout
    return list(csv.DictReader(io.StringIO(text)))


def summary_text(job):
    return " ".join(feedscope("summary", job.trace).stdout.split())


def check_covered_bytes(job, events):
    for event in events:
        data = (job.directory / event["name"]).read_bytes()[event["offset"] :]
        covered = data[: int(event["fingerprint_bytes"])]
        assert event["fingerprint"] == xxhash.xxh3_64_hexdigest(covered), event


def go_on(process):
    process.stdin.write("\n")
    process.stdin.flush()


def test_static_programs_and_direct_calls_are_seen_with_their_ranks(job):
    script = f"RANK=3 {STATIC_READER}; env -i SLURM_PROCID=5 {WORKLOAD} raw_reads 2; exit 7"
    job.record("sh", "-c", script, options=BPF, status=7)
    reads = job.transfers("input")
    assert [(e["rank"], e["bytes"]) for e in reads] == [(3, 4096), *[(5, INPUT_BYTES)] * 2]
    assert {e["fingerprint_bytes"] for e in reads} == {"4096"}
    check_covered_bytes(job, reads)
    assert job.summary()["complete"]


def test_only_whole_fingerprints_prove_a_copy_but_a_prefix_proves_a_change(job):
    data = (job.directory / "input").read_bytes()
    files = {"copy": data[:9000], "original": data[:9000], "twin": data[:8999] + b"?"}
    files["changing"] = data[20000:29000]
    script = (
        "cat copy.tar original.tar twin.tar changing.tar | cat > /dev/null;"
        "printf changed | dd of=changing.tar conv=notrunc 2> /dev/null; cat changing.tar"
    )
    findings = {}
    for limit in ("4K", "all"):
        for name, content in files.items():
            (job.directory / f"{name}.tar").write_bytes(content)
        job.record("sh", "-c", script, options=[*BPF, "--content-bytes", limit], errors="replace")
        rows = feedscope_json("diagnose", job.trace)["findings"]
        findings[limit] = {row["id"]: row["evidence"] for row in rows}
        assert "changing.tar" in findings[limit]["content-changed"]
    assert "duplicate-content" not in findings["4K"]
    assert findings["all"]["duplicate-content"].startswith("1 file ")
    assert "twin" not in findings["all"]["duplicate-content"]


def test_io_uring(job):
    require_kernel(6, 0)
    require_storage_accounting(job.directory)
    lines = record_unless_refused(job, "ring_transfers", options=[*BPF, "--cold", "input"])
    events = [event for event in job.events() if event["call"] == "io_uring"]
    assert list(map(describe, events)) == lines
    assert [event["op"] for event in events] == ["read"] * 5 + ["write", "write", "sync"]
    assert [event["bytes_asked"] for event in events[:5]] == [5000, 100, 200, 1000, 300]
    assert [int(event["fingerprint_bytes"]) for event in events[:5]] == [4096, 100, 200, 300, 50]
    check_covered_bytes(job, events[:-1])
    assert events[0]["storage_bytes"] >= 5000
    assert events[4]["storage_bytes"] >= 4096, "a worker of the kernel's fetched it"
    assert job.summary()["complete"]


def test_what_is_not_decoded_is_named(job):
    require_kernel(6, 0)
    lines = record_unless_refused(job, "undecoded")
    assert list(map(describe, job.transfers())) == lines
    text = summary_text(job)
    assert "workload used Linux AIO" in text
    assert "workload used io_uring" in text


def test_a_32_bit_call_is_not_taken_for_the_64_bit_one_with_its_number(job):
    record_unless_refused(job, "32_bit_call")
    assert [event["call"] for event in job.events()] == ["open", "read"]
    assert "32-bit" in summary_text(job)


@pytest.mark.parametrize("is_minimal", [False, True], ids=["timed", "minimal"])
def test_page_faults_have_their_file_range_and_storage_bytes(job, is_minimal):
    require_storage_accounting(job.directory)
    if not is_minimal:
        require_kernel(6, 12)
    environment = MINIMAL if is_minimal else None
    job.record(WORKLOAD, "mapping", options=[*BPF, "--cold", "input"], env=environment)
    faults = [event for event in job.events() if event["op"] == "fault"]
    assert {event["name"] for event in faults} == {"input"}
    assert sum(event["storage_bytes"] for event in faults) == INPUT_BYTES
    assert job.files()["input"]["storage_bytes_read"] == INPUT_BYTES
    assert job.files()["input"]["bytes_read"] == 0
    assert (faults[0]["offset"], faults[0]["end"] == faults[0]["start"]) == (0, is_minimal)
    if not is_minimal:
        pages = {
            at for e in faults for at in range(e["offset"], e["offset"] + e["bytes_asked"], 4096)
        }
        assert pages == set(range(0, INPUT_BYTES, 4096))
    assert job.summary()["page_fault_source"] == "bpf"


def test_what_faults_fetch_is_not_blamed_on_the_reads_beside_them(job):
    require_storage_accounting(job.directory)
    (job.directory / "rows.npy").write_bytes(bytes(16 << 20))
    # It rests afterwards, or on a slow disk it would truly be a serial reader.
    script = (
        "import mmap, time; start = time.monotonic(); "
        "stream = open('rows.npy', 'rb'); stream.read(128); "
        "mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ)[::4096]; "
        "time.sleep(2 * (time.monotonic() - start))"
    )
    job.record(sys.executable, "-S", "-c", script, options=[*BPF, "--cold", "rows.npy"])
    assert job.files()["rows.npy"]["storage_bytes_read"] >= 15 << 20
    assert feedscope_json("diagnose", job.trace)["findings"] == []
    assert re.search(r"Page faults .* fetched 1[56]\.\d MiB", summary_text(job))


def test_the_oldest_kernels_features_are_enough(job):
    options = [*BPF, "--content-bytes", "all"]
    job.check_workload("copies", options=options, env=MINIMAL)
    job.check_beyond_files("socket", "tcp", 4, options=options, env=MINIMAL)


def test_shared_memory_is_no_file_and_an_open_file_keeps_its_name(job):
    """Enough keys come and go for the recorder to start a new generation of them."""
    job.check_workload("shared_memory", 140_000, options=["--tracer", "bpf"])
    rows = listed(job, "--layer", "posix")
    others = [row for row in rows if row["path"].startswith(("/memfd", "/dev/shm", "/["))]
    assert [(row["op"], row["path"]) for row in others] == [("write", "/memfd:written")]


def test_paths_are_real_across_mounts_links_and_odd_names(job):
    deep = job.directory.joinpath(*["a b\n" + "é" * 100] * 12)
    deep.mkdir(parents=True)
    (deep / "file").write_text("deep")
    (job.directory / "link").symlink_to(deep)
    job.record("cat", "link/file", "/proc/version", options=BPF)
    paths = {row["path"] for row in feedscope_json("files", job.trace)["files"]}
    assert {str(deep / "file"), "/proc/version"} <= paths
    assert [row["bytes_read"] for row in job.files("--include", "link/*").values()] == [4]


def test_every_drop_is_counted_and_content_goes_first(job):
    options = ["--tracer", "bpf", "--buffer-size", "64K"]
    with job.start(WORKLOAD, "flood", 20_000, options=options) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
        go_on(recorder)
        assert recorder.stdout.readline() == "done\n"
        recorder.send_signal(signal.SIGCONT)
        assert "lost" in recorder.communicate()[1]
    reads = job.transfers("input")
    lost = job.summary()["lost_events"]
    has_exit = len(listed(job, "--op", "exit"))
    assert len(reads) + has_exit + lost == 20_001
    bare = sum(event["fingerprint"] == "" for event in reads)
    assert 0 < bare < len(reads) < lost
    assert f"for {20_000 - (len(reads) - bare):,} transfers the content" in summary_text(job)


def test_the_job_outlives_a_killed_recorder(job):
    with job.start(WORKLOAD, "flood", 1000, options=BPF) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.kill()
        recorder.wait()
        assert recorder.communicate("\n\n")[0] == "done\n"
    assert "unfinished" in job.causes()


RUNNING_TREE = """
import mmap, os, sys, threading
early = os.open("input", os.O_RDONLY)
os.lseek(early, 500, 0)
mapped = mmap.mmap(early, 0, prot=mmap.PROT_READ)
gate, opener = os.pipe()
def read_when_told(size):
    os.read(gate, 1)
    os.pread(early, size, 0)
if not (child := os.fork()):
    if not (grandchild := os.fork()):
        read_when_told(1)
        os._exit(0)
    os._exit(os.waitpid(grandchild, 0)[1])
thread = threading.Thread(target=read_when_told, args=(2,))
thread.start()
print("ready", flush=True)
input()
os.write(opener, b"go")
thread.join()
os.waitpid(child, 0)
os.read(early, 3)
mapped[700_000]
os.system("head -c 4 input > /dev/null")
print("done", flush=True)
input()
os.read(early, 5)
print("alone")
"""


def test_attaching_to_a_running_tree_and_leaving_it(job):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-S", "-c", RUNNING_TREE]
    environment = {**os.environ, "RANK": "2"}
    with subprocess.Popen(command, cwd=job.directory, env=environment, **pipes) as running:
        assert running.stdout.readline() == "ready\n"
        words = [FEEDSCOPE, "record", "-o", job.trace, *BPF, "--pid", str(running.pid)]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as recorder:
            assert "recording" in recorder.stderr.readline()
            (job.directory / "text").read_bytes()
            go_on(running)
            assert running.stdout.readline() == "done\n"
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait() == 0, recorder.stderr.read()
        assert running.communicate("\n")[0] == "alone\n"
    reads = sorted(job.transfers(), key=lambda event: event["bytes"])
    assert [(e["name"], e["offset"], e["bytes"], e["rank"]) for e in reads] == [
        ("input", offset, size, 2) for offset, size in ((0, 1), (0, 2), (500, 3), (0, 4))
    ]
    assert [event["pid"] == running.pid for event in reads] == [False, True, True, False]
    assert reads[1]["tid"] != reads[2]["tid"]
    if KERNEL >= (6, 12):
        (fault,) = (event for event in job.events() if event["op"] == "fault")
        assert fault["offset"] <= 700_000 < fault["offset"] + fault["bytes_asked"]


def test_faults_on_overlayfs_name_the_file_that_was_mapped(job):
    require_root()
    require_kernel(6, 12)
    for name in ("upper", "work", "merged"):
        (job.trace.parent / name).mkdir()
    layers = f"lowerdir={job.directory},upperdir=upper,workdir=work"
    mount = f'mount -t overlay overlay -o {layers} merged || exit 77; cd merged; exec "$@"'
    words = map(str, job.words([WORKLOAD, "mapping"], BPF))
    command = ["unshare", "--mount", "sh", "-c", mount, "sh", FEEDSCOPE, *words]
    status = subprocess.run(command, cwd=job.trace.parent, check=False).returncode
    if status == REFUSED_BY_KERNEL:
        pytest.skip("the kernel refuses overlayfs here")
    paths = {row["path"] for row in listed(job, "--op", "fault")}
    assert (status, str(job.directory.parent / "merged" / "input") in paths) == (0, True)


def test_in_pid_and_time_namespaces(job):
    require_root()
    unshare = ["unshare", "--pid", "--fork", "--mount-proc", "--time", "--monotonic", "5000"]
    if subprocess.run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("the kernel refuses a pid or time namespace")
    script = f"{WORKLOAD} read_once; unshare --pid --fork sh -c '(exit 3); exit 0'"
    words = map(str, job.words(["sh", "-c", script], BPF))
    output = subprocess.check_output([*unshare, FEEDSCOPE, *words], cwd=job.directory, text=True)
    (read,) = job.transfers("input")
    assert [describe(read)] == output.splitlines()
    assert 0 < float(read["start"]) < job.summary()["job_seconds"]
    children = {
        op: sorted(row["path"] for row in listed(job, "--op", op)) for op in ("fork", "wait")
    }
    assert children["fork"] == children["wait"]
    assert len(children["fork"]) >= 3


@pytest.fixture
def public():
    """A copy of the program, and a job, that any user can reach."""
    require_root()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "bin").mkdir()
        shutil.copy(FEEDSCOPE, root / "bin")
        shutil.copytree(BUILD / "lib" / "feedscope" / "python", root / "lib/feedscope/python")
        shutil.copy(BUILD / "lib" / "libfeedscope-marks.so.0", root / "lib")
        shutil.copy(BUILD / "lib/feedscope/libfeedscope-probe.so", root / "lib/feedscope")
        job = Job(root)
        subprocess.run(["chmod", "-R", "a+rwX", root], check=True)
        yield job, root / "bin" / "feedscope"


MARKING_JOB = """
import os, time
from feedscope import marks
print(os.getresuid(), os.getresgid(), os.getgroups(), os.environ["HOME"], "SUDO_UID" in os.environ)
for process in ("self", os.getppid()):
    print(*(line.split()[1] for line in open(f"/proc/{process}/status") if "CapPrm" in line))
for _ in marks.Loader().epoch(range(3)):
    time.sleep(0.01)
"""


def test_under_sudo_all_is_the_callers_and_marks_arrive(public):
    job, program = public
    user = pwd.getpwnam("nobody")
    environment = {**os.environ, "SUDO_UID": str(user.pw_uid), "SUDO_GID": str(user.pw_gid)}
    words = [program, "run", *BPF, "--", "/usr/bin/python3", "-c", MARKING_JOB]
    result = subprocess.run(
        words, cwd=job.directory, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    groups = os.getgrouplist("nobody", user.pw_gid)
    identity = f"{(user.pw_uid,) * 3} {(user.pw_gid,) * 3} {groups} {user.pw_dir} False"
    assert result.stdout.splitlines() == [identity, "0" * 16, "0" * 16]
    (job.trace,) = job.directory.glob("*.trace")
    made = [job.trace, *job.trace.iterdir()]
    assert {path.suffix for path in made} == {".trace", ".feed", ".html"}
    assert {path.stat().st_uid for path in made} == {user.pw_uid}
    assert job.summary()["steps"] == 3


def test_under_sudo_every_run_of_an_experiment_is_the_callers(public):
    job, program = public
    shutil.copy(
        BUILD / "lib/feedscope/libfeedscope-preload.so", program.parents[1] / "lib/feedscope"
    )
    user = pwd.getpwnam("nobody")
    environment = {**os.environ, "SUDO_UID": str(user.pw_uid), "SUDO_GID": str(user.pw_gid)}
    words = [program, "experiment", "-d", "vanilla,preload,bpf", "--runs=1", "--buffer-size=4M"]
    words += ["--", "sh", "-c", "id -u; grep CapPrm /proc/self/status"]
    result = subprocess.run(
        words, cwd=job.directory, env=environment, capture_output=True, text=True, check=False
    )
    assert (result.returncode, "warning" in result.stderr) == (0, False), result.stderr
    results = job.directory / "results"
    logs = [path.read_text().split()[:3] for path in results.glob("*/log-*")]
    assert logs == [[str(user.pw_uid), "CapPrm:", "0" * 16]] * 3
    assert {path.stat().st_uid for path in (results, *results.rglob("*"))} == {user.pw_uid}


def test_without_privilege_the_message_and_the_doctor_say_so(public):
    job, program = public
    as_nobody = {"user": "nobody", "cwd": job.directory, "capture_output": True, "text": True}
    words = [program, "record", *BPF, "--", "touch", "ran"]
    result = subprocess.run(words, check=False, **as_nobody)
    assert (result.returncode, "CAP_BPF and CAP_PERFMON" in result.stderr) == (125, True)
    assert sorted(path.name for path in job.directory.iterdir()) == ["input", "text"]
    rows = subprocess.run([program, "doctor"], check=False, **as_nobody).stdout.splitlines()
    assert any(row.split()[:2] == ["bpf", "no"] and "needs root" in row for row in rows)


def test_a_sudo_variable_that_is_no_id_is_refused(job):
    require_root()
    environment = {**os.environ, "SUDO_UID": "12x", "SUDO_GID": "1"}
    result = job.record("true", options=BPF, env=environment, status=125)
    assert 'SUDO_UID is "12x"' in result.stderr
