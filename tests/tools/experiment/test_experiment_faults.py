"""What is missing is found first, and a run that goes wrong leaves a folder and no process."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from experiments import experiment, info, only, runs, table
from harness import FEEDSCOPE, feedscope

# Leaves a daemon and a child, names them and itself, and waits.
FAMILY = """
echo $(setsid sleep 99 >/dev/null & echo $!) $$ >pids.new
sleep 99 & echo $! >>pids.new
mv pids.new pids
"""


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "shards").mkdir()
    (tmp_path / "shards" / "train-00000-of-00001").touch()
    return tmp_path / "shards"


def refusal(tmp_path, *arguments, status=1, **options):
    result = experiment(tmp_path / "results", *arguments, status=status, **options)
    assert not (tmp_path / "results").exists()
    assert result.stdout == ""
    return result.stderr


def test_with_no_dataset_it_offers_one_and_says_where_to_get_others(tmp_path):
    message = refusal(tmp_path)
    for remedy in ("--synthetic", "imagenette2.tgz", "ILSVRC2012", "feedscope dataset pack"):
        assert remedy in message


@pytest.mark.parametrize(
    ("folder", "flags", "cause"),
    [
        (None, [], "No such file or directory"),
        ("train/n01", [], "its images must be packed first"),
        ("imagenette2/tf_records", [], "for its Imagenette, add -s"),
        ("imagenet2012/tf_records", ["-s"], "for its ImageNet, leave out -s"),
        ("imagenet2012/tf_records", [], "tf_records has no train-* shards"),
    ],
)
def test_a_dataset_that_is_not_there(tmp_path, folder, flags, cause):
    if folder:
        (tmp_path / "data" / folder).mkdir(parents=True)
    assert cause in refusal(tmp_path, *flags, "--data-dir", tmp_path / "data")


def test_a_whitelist_is_checked_before_the_first_run(tmp_path):
    listing = tmp_path / "list.txt"
    command = ("-d", "vanilla,preload", "--", "true")
    assert "No such file" in refusal(tmp_path, "--whitelist", listing, *command)
    listing.write_text("\n")
    assert "names no path" in refusal(tmp_path, "--whitelist", listing, *command)
    assert "a regular file" in refusal(tmp_path, "--whitelist", tmp_path, *command)


def test_a_python_without_tensorflow(tmp_path, shards):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec {sys.executable} -S -E -B "$@"\n')
    python.chmod(0o755)
    message = refusal(tmp_path, "--data-dir", shards, "--python", python)
    assert "cannot import TensorFlow" in message
    assert "-m pip install tensorflow" in message
    small = refusal(tmp_path, "--data-dir", shards, "--python", python, "--image_size", 8)
    assert "error: lenet needs --image_size 25 or more" in small


@pytest.mark.parametrize("python", ["no-such-python", "true", "false", "/"])
def test_a_python_that_is_none(tmp_path, shards, python):
    assert "--python" in refusal(tmp_path, "--data-dir", shards, "--python", python)


def test_a_missing_command_gpu_or_results_folder(tmp_path):
    assert "cannot run no-such-job: No such file" in refusal(tmp_path, "--", "no-such-job")
    assert "-g 999 asks for more GPUs" in refusal(tmp_path, "-g", 999, "--", "true")
    (tmp_path / "file").touch()
    assert "Not a directory" in experiment(tmp_path / "file", "--", "true", status=1).stderr


def test_a_missing_privilege_stops_the_vanilla_run_too(tmp_path):
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    words = [FEEDSCOPE, "experiment", "-d", "vanilla,bpf", "--", "touch", "ran"]
    result = subprocess.run([*powerless, *words], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "-d bpf cannot run here: " in result.stderr
    assert "CAP_BPF" in result.stderr or "build" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-d", "vanilla,strace"], "not 'strace'"),
        (["-d", ""], "not ''"),
        (["-d", "vanilla", "-d", "vanilla"], "twice"),
        (["-m", "vgg"], "lenet|alexnet|resnet"),
        (["--synthetic", "--data-dir", "."], "takes the place of"),
        (["--steps", "1", "--", "true"], "--steps is for the built-in workload"),
    ],
)
def test_wrong_usage(tmp_path, arguments, cause):
    assert cause in refusal(tmp_path, *arguments, status=2)


@pytest.mark.parametrize("deployment", ["vanilla", "preload"])
def test_a_failed_run_is_kept_marked_and_left_out(tmp_path, deployment):
    job = "echo x >>n; case $(wc -l <n) in 1) exit 3;; 2) kill -9 $$;; esac"
    arguments = ["-d", deployment, "--runs", 3, "--", "sh", "-c", job]
    result = experiment(tmp_path / "r", *arguments, status=1, cwd=tmp_path)
    assert "2 runs failed" in result.stderr
    values = [info(folder) for folder in runs(tmp_path / "r")]
    assert [each["Status"] for each in values] == [
        "failed: the job exited with status 3",
        "failed: the job was ended by signal 9 (Killed)",
        "finished",
    ]
    row = table(tmp_path / "r")[deployment]
    assert (row["runs"], row["failed_runs"]) == ("1", "2")
    assert row["elapsed_seconds"] == values[2]["Elapsed seconds"]
    assert result.stdout.count("Left out: ") == 2


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def living(tmp_path):
    """The job's processes, and all others that work in its directory, as feedscope's own do."""
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 3
    others = [
        path.parent.name for path in Path("/proc").glob("[0-9]*/cwd") if leads_to(path, tmp_path)
    ]
    return [pid for pid in pids if Path("/proc", pid).exists()] + others


def leads_to(link, folder):
    try:
        return link.readlink() == folder.resolve()
    except OSError:
        return False


def start(tmp_path, deployment, job):
    words = [FEEDSCOPE, "experiment", "-d", deployment, "--runs", "2", "--", "sh", "-c", job]
    process = subprocess.Popen(
        words,
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until((tmp_path / "pids").exists)
    return process


def test_what_a_job_leaves_running_is_ended(tmp_path):
    result = experiment(tmp_path / "r", "--", "sh", "-c", FAMILY, cwd=tmp_path)
    assert "killed 2 processes that the job left running" in result.stderr
    assert living(tmp_path) == []


@pytest.mark.parametrize(
    ("deployment", "send", "number", "trap"),
    [
        ("vanilla", os.kill, signal.SIGINT, ""),
        ("vanilla", os.killpg, signal.SIGTERM, "trap 'exit 0' TERM; "),
        ("preload", os.killpg, signal.SIGINT, ""),
        ("preload", os.kill, signal.SIGTERM, "trap '' TERM; "),
        ("ptrace", os.kill, signal.SIGHUP, ""),
    ],
)
def test_an_interrupted_run_leaves_its_folder_and_no_process(
    tmp_path, deployment, send, number, trap
):
    process = start(tmp_path, deployment, f"{trap}{FAMILY}wait")
    send(process.pid, number)
    assert process.wait(60) == -number
    assert living(tmp_path) == []
    (folder,) = runs(tmp_path / "results")
    assert info(folder)["Status"].startswith(f"failed: interrupted by signal {number:d}")
    assert "0 of 1" in only(tmp_path / "results", "evaluation-*.txt").read_text()
    if deployment != "vanilla":
        summary = feedscope("summary", only(folder, "*.trace"), "--json").stdout
        assert "unfinished" not in summary


def test_a_killed_experiment_takes_its_job_along(tmp_path):
    process = start(tmp_path, "preload", f"{FAMILY}wait")
    process.kill()
    process.wait()
    wait_until(lambda: not living(tmp_path))
    assert table(tmp_path / "results")["preload"]["failed_runs"] == "1"
