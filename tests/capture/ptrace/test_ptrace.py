"""Under ptrace the job behaves as it does untraced, whatever becomes of the tracer."""

import os
import platform
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import FEEDSCOPE, feedscope, feedscope_json
from tracing import (
    INPUT_BYTES,
    WORKLOAD,
    WORKLOADS,
    Job,
    require_ip,
    require_storage_accounting,
    require_tracer,
    start_running_job,
    wait_until,
)

on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has this")
# LeakSanitizer needs ptrace itself.
WITHOUT_LEAK_CHECK = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


@pytest.fixture
def job(tmp_path):
    require_tracer("ptrace")
    return Job(tmp_path, "ptrace")


def status_of(pid, field):
    """None once the process has gone."""
    try:
        return re.search(rf"^{field}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]
    except (FileNotFoundError, ProcessLookupError):
        return None


def has_ended(pid):
    return status_of(pid, "State") in (None, "Z", "X")


def start_shell(job, script, **keywords):
    """Gives the recorder, and the pids of the shell and of its tracer."""
    recorder = job.start("sh", "-c", f"echo $$; {script}", **keywords)
    pid = int(recorder.stdout.readline())
    return recorder, pid, int(status_of(pid, "TracerPid"))


def test_the_job_inherits_descriptors_signals_and_limits_unchanged(job):
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.close(0)

    for command in (
        ["grep", "-hE", "^(Sig[BI]|Cpus_all|Max)", "/proc/self/status", "/proc/self/limits"],
        ["ls", "/proc/self/fd"],
    ):
        untraced = subprocess.check_output(command, preexec_fn=prepare, text=True)
        assert job.record(*command, preexec_fn=prepare).stdout == untraced


def test_a_command_that_cannot_run_ends_as_in_a_shell(job):
    assert "no-such-program" in job.record("no-such-program", status=127).stderr
    assert not job.trace.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGUSR1])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_job_once(job, number, send):
    script = f"trap 'echo got' {int(number)}; echo ready; until read line; do :; done; exit 4"
    recorder, _, keeper = start_shell(job, script, start_new_session=True)
    assert recorder.stdout.readline() == "ready\n"
    os.kill(keeper, number)
    send(recorder.pid, number)
    assert recorder.stdout.readline() == "got\n"
    assert recorder.communicate("\n")[0] == ""
    assert (recorder.returncode, job.causes()) == (4, [])


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGSTOP])
def test_a_stop_holds_the_job_until_it_is_continued(job, number):
    script = "read line; echo > woke"
    recorder, pid, _ = start_shell(job, script, preexec_fn=os.setpgrp)
    os.killpg(recorder.pid, number)
    assert os.WSTOPSIG(os.waitpid(recorder.pid, os.WUNTRACED)[1]) == number
    wait_until(lambda: status_of(pid, "State") == "t")
    recorder.stdin.write("\n")
    recorder.stdin.flush()
    with pytest.raises(subprocess.TimeoutExpired):
        recorder.wait(0.1)
    assert not (job.directory / "woke").exists()
    os.killpg(recorder.pid, signal.SIGCONT)
    recorder.communicate()
    assert (recorder.returncode, job.files()["woke"]["writes"]) == (0, 1)


@on_x86_64
def test_an_ignored_signal_does_not_interrupt_epoll_wait(job):
    job.check_workload("ignored_signals")


def test_signal_handlers_that_do_io_lose_nothing(job):
    reads, interruptions = map(int, job.record(WORKLOAD, "slow_handlers", 30).stdout.split())
    files = job.files()
    assert (files["input"]["reads"], files["text"]["reads"]) == (reads, interruptions)


def test_a_stalled_recorder_makes_the_job_wait_and_loses_nothing(job):
    with job.start(WORKLOAD, "flood", 3000, options=["--buffer-size", "64K"]) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdin.write("\n")
        recorder.stdin.flush()
        with pytest.raises(subprocess.TimeoutExpired):
            recorder.wait(0.3)
        recorder.send_signal(signal.SIGCONT)
        assert recorder.communicate()[0] == "done\n"
    assert (job.files()["input"]["reads"], job.causes()) == (3000, [])


def test_a_job_that_tracing_slows_much_is_told_so(job):
    assert "longer than untraced" not in job.record(WORKLOAD, "flood", 10, input="").stderr
    result = job.record(WORKLOAD, "flood", 10_000, input="")
    was_much = job.summary()["job_seconds"] / 9 <= 10_000 * 20e-6
    assert "longer than untraced" in result.stderr or not was_much


def test_the_job_finishes_when_the_recorder_is_killed(job):
    script = f"read line; {WORKLOAD} flood 2000; {WORKLOAD} read_once"
    recorder, _, keeper = start_shell(job, script, options=["--buffer-size", "64K"])
    assert "feedscope" not in Path(f"/proc/{keeper}/cmdline").read_text()
    recorder.kill()
    os.kill(keeper, signal.SIGTERM)
    output, errors = recorder.communicate("\n")
    assert re.fullmatch(r"ready\ndone\n.* pread input 0 1\n", output)
    assert errors == ""
    assert job.causes() == ["unfinished"]
    wait_until(lambda: has_ended(keeper))


def test_if_the_keeper_is_killed_so_is_the_job_and_the_trace_says_why(job):
    recorder, _, keeper = start_shell(job, "cat text | wc -l; sleep 100; echo ran on")
    assert recorder.stdout.readline() == "50000\n"
    os.kill(keeper, signal.SIGKILL)
    output, errors = recorder.communicate(timeout=30)
    assert (recorder.returncode, output) == (-signal.SIGKILL, "")
    assert "the job with it" in errors
    assert job.causes() == ["tracer-killed"]
    assert job.files()["text"]["bytes_read"] == 300_000


def test_a_child_that_outlives_the_command_is_named_and_runs_on(job):
    os.mkfifo(job.directory / "gate")
    recorder, _, keeper = start_shell(job, "read line; (cat gate; cat input) > copy 2>&1 &")
    assert re.search(r"cat \(pid \d+\) outlived", recorder.communicate("\n")[1])
    assert set(job.causes()) == {"survivor"}
    (job.directory / "gate").write_text("x")
    wait_until(lambda: has_ended(keeper))
    assert (job.directory / "copy").stat().st_size == 1 + INPUT_BYTES


@on_x86_64
def test_a_32_bit_program_runs_and_is_named_and_not_misread(job):
    program = WORKLOADS / "program32"
    try:
        assert subprocess.run(program, cwd=job.directory).returncode == 42
    except OSError as error:
        pytest.skip(f"the kernel refuses 32-bit programs: {error}")
    assert "program32 (1 process)" in job.record(program, status=42).stderr
    assert (job.causes(), job.events()) == (["unreadable-process"], [])


def test_io_uring_is_a_gap(job):
    if job.record(WORKLOAD, "io_uring", 1, status=None).returncode == 77:
        pytest.skip("the kernel refuses io_uring")
    (gap,) = job.summary()["gaps"]
    assert (gap["cause"], "--tracer bpf" in gap["message"]) == ("async-io", True)


def test_a_ring_that_cannot_be_looked_into_is_a_gap(job):
    under = [WORKLOADS / "refusing", "pidfd_getfd"]
    if job.record(WORKLOAD, "libuv_ring", 29, under=under, status=None).returncode == 77:
        pytest.skip("the kernel refuses io_uring")
    assert job.causes() == ["async-io"]


def test_page_faults_are_not_charged_to_the_next_file(job):
    require_storage_accounting(job.directory)
    job.record(WORKLOAD, "mapping", options=["--cold", "input"])
    assert job.causes() == []
    assert job.files()["text"]["storage_bytes_read"] == 0
    faulted = job.files()["input"]["storage_bytes_read"]
    assert faulted + job.summary()["unattributed_storage_bytes_read"] >= INPUT_BYTES


@pytest.mark.parametrize(("protocol", "version"), [("tcp", 4), ("udp", 6)])
def test_sockets_have_their_ends_where_pidfd_getfd_is_refused(job, protocol, version):
    require_ip(version)
    job.check_beyond_files(
        "socket", protocol, version, under=[WORKLOADS / "refusing", "pidfd_getfd"]
    )


@pytest.mark.parametrize("call", ["ptrace", "process_vm_readv", "seccomp"])
def test_a_refusal_is_explained_before_the_job_starts(job, call):
    under = [WORKLOADS / "refusing", call, *[WORKLOADS / "refusing", "prctl"] * (call == "seccomp")]
    result = job.record("echo", "ran", status=125, under=under, env=WITHOUT_LEAK_CHECK)
    assert (result.stdout, job.trace.exists()) == ("", False)
    assert re.search(f"the kernel refuses (a )?{call}", result.stderr)


@pytest.mark.parametrize(("scope", "advice"), [(1, "set it to 0"), (2, "use sudo"), (3, "forbids")])
def test_yamas_refusals_are_explained(job, scope, advice):
    """The setting is made up, and the refusal comes from a user namespace or a filter."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("the kernel refuses a user namespace")
    script = f"""
        cd /proc/sys && mount -t tmpfs none kernel && mkdir kernel/yama || exit 77
        echo {scope} > kernel/yama/ptrace_scope; exec unshare --map-user=1000 "$@"
    """
    under = ["unshare", "-rm", "sh", "-c", script, "sh"]
    under += [WORKLOADS / "refusing", "ptrace"] if scope > 1 else []
    with start_running_job(job) as running:
        words = ["record", "-o", job.trace, "--tracer=ptrace", "--pid", running.pid]
        result = feedscope(*words, under=under, status=None, env=WITHOUT_LEAK_CHECK)
        running.communicate("\n\n")
    if result.returncode == 77:
        pytest.skip("the kernel refuses the mount")
    assert result.returncode == 125
    assert f"ptrace_scope is {scope}" in result.stderr
    assert advice in result.stderr


def test_doctor_says_the_same(job):
    under = [WORKLOADS / "refusing", "ptrace"]
    checks = feedscope_json("doctor", under=under, env=WITHOUT_LEAK_CHECK)["checks"]
    (check,) = (check for check in checks if check["name"] == "ptrace")
    assert not check["available"]
    assert "SYS_PTRACE" in check["detail"]


def test_an_unprivileged_user_records_and_is_told_what_is_closed_to_them(job, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for part in (FEEDSCOPE, WORKLOAD, job.directory / "input"):
        shutil.copy(part, home)
    home.chmod(0o777)
    for parent in list(home.parents)[:2] if NOBODY else []:
        parent.chmod(parent.stat().st_mode | 0o011)
    record = ["./feedscope", "record", "-o", "t", "--force", "--tracer", "ptrace"]

    def run(*words):
        return subprocess.run([*record, *words], cwd=home, capture_output=True, text=True, **NOBODY)

    result = run("--", "sh", "-c", "./workload read_once; ./workload undumpable")
    assert (result.returncode, result.stdout.count("pread")) == (0, 2), result.stderr
    summary = feedscope_json("summary", home / "t", "--include", home / "input")
    assert summary["reads"] == 1
    assert [gap["cause"] for gap in summary["gaps"]] == ["unreadable-process"]
    if NOBODY:
        with start_running_job(job) as running:
            assert "needs sudo" in run("--pid", str(running.pid)).stderr
            running.communicate("\n\n")


def test_an_attached_job_outlives_a_killed_keeper_and_takes_one_tracer_only(job):
    with start_running_job(job) as running:
        recorder = job.attach(running.pid)
        words = ["record", "-o", job.directory / "second", "--tracer=ptrace", "--pid", running.pid]
        assert "already traced by ptrace-keeper" in feedscope(*words, status=125).stderr
        os.kill(int(status_of(running.pid, "TracerPid")), signal.SIGKILL)
        assert "ran on unseen" in recorder.communicate(timeout=30)[1]
        running.communicate("\n\n")
    assert running.returncode == 3


def test_a_stopped_job_stays_stopped_through_attaching_and_leaving(job):
    with start_running_job(job) as running:
        running.send_signal(signal.SIGSTOP)
        os.waitpid(running.pid, os.WUNTRACED)
        job.attach(running.pid, "--duration=0.05").communicate()
        assert status_of(running.pid, "TracerPid") == "0"
        wait_until(lambda: status_of(running.pid, "State") == "T")
        os.killpg(running.pid, signal.SIGKILL)


def test_the_recorder_can_attach_to_its_own_parent(job):
    words = f"{FEEDSCOPE} record -o {job.trace} --tracer ptrace --duration 0.05 --pid $$"
    subprocess.run(["sh", "-c", f"{words}; true"], check=True, timeout=30, capture_output=True)
    assert (job.summary()["processes"], job.causes()) == (1, ["mid-run"])


MID_RUN = """
import os, random, sys, time
names = [f"data/{i}.jpg" for i in range(64)]
while time.process_time() < 0.2:
    pass
print("ready", flush=True)
input()
for epoch in range(3):
    random.Random(epoch).shuffle(names)
    for name in names[32 if epoch == 0 else 0 : 32 if epoch == 2 else 64]:
        os.read(os.open(name, os.O_RDONLY), 9999)
print("done", flush=True)
sys.stdin.read()
"""


def test_nothing_false_is_concluded_from_a_recording_that_began_mid_run(job):
    (job.directory / "data").mkdir()
    for i in range(64):
        (job.directory / "data" / f"{i}.jpg").write_bytes(os.urandom(5000))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", MID_RUN], cwd=job.directory, **pipes) as running:
        assert running.stdout.readline() == "ready\n"
        recorder = job.attach(running.pid)
        print(file=running.stdin, flush=True)
        assert running.stdout.readline() == "done\n"
        recorder.terminate()
        recorder.communicate()
    assert job.summary("--include", "data")["reads"] == 128
    assert "began mid-run" in feedscope("epochs", job.trace).stdout
    diagnosis = feedscope_json("diagnose", job.trace)
    assert (diagnosis["verdict"], diagnosis["findings"]) == ("unknown", [])
    assert 0 < job.cpu_seconds() < 0.15


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--pid 1", "use --tracer ptrace or --tracer bpf"),
        ("--tracer ptrace --pid 2000000000", "no such process"),
        ("--tracer ptrace --pid 1 -- true", "not both"),
        ("--duration 1 -- true", "needs --pid"),
        ("--content-bytes 4K -- true", "always hashes whole buffers"),
        ("--tracer ptrace --content-bytes 0 -- true", "above 0"),
        ("--tracer ptrace --content none --content-bytes 9 -- true", "no meaning"),
    ],
)
def test_options_that_cannot_work_are_refused(job, options, cause):
    assert cause in feedscope("record", *options.split(), status=125, cwd=job.directory).stderr
    assert sorted(path.name for path in job.directory.iterdir()) == ["input", "text"]
