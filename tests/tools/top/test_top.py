"""`feedscope top` on a job that runs, on one that has ended, and in a real terminal."""

import shlex
import subprocess

import pytest

from golden.cases import GOLDEN
from harness import FEEDSCOPE, feedscope, feedscope_json
from stalled_jobs import STALLING, RunningJob
from tracing import Job, wait_until


@pytest.fixture(scope="module")
def stalled(tmp_path_factory):
    root = tmp_path_factory.mktemp("top") / "naïve \x1b[31m"
    root.mkdir()
    with RunningJob(Job(root), [*STALLING, "pause"]) as running:
        running.finding()
        wait_until(lambda: ids_in(feedscope_json("top", running.trace)))
        yield running


def ids_in(status):
    return [finding["id"] for finding in status["findings"] if finding["severity"] == "error"]


def test_json_has_the_steps_the_wait_and_the_stall(stalled):
    status = feedscope_json("top", stalled.trace)
    assert (status["state"], ids_in(status)) == ("running", ["stalled"])
    assert status["stall"]["description"] == stalled.notice()
    run = status["whole_run"]
    assert run["steps"] == 10
    assert run["steps_per_second"] == pytest.approx(10 / run["loop_seconds"])
    assert 1 <= run["input_wait_seconds"] <= run["loop_seconds"]
    parts = run["wait_parts"]
    assert sum(part["seconds"] for part in parts) == pytest.approx(run["input_wait_seconds"])
    (rank,) = status["ranks"]
    assert (rank["rank"], rank["whole_run"]["steps"]) == (None, 10)
    assert rank["seconds_since_batch"] >= 1


def test_a_snapshot_fits_80_columns_and_shows_control_characters_as_text(stalled):
    text = feedscope("top", stalled.trace, "--once").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert "naïve \\x1b[31m/trace: running for" in text
    assert "error: Batches stopped coming (stalled)" in text
    assert feedscope("top", stalled.trace).stdout.splitlines()[1].startswith("No batch for")


def test_report_works_on_a_job_that_runs(stalled, tmp_path):
    feedscope("report", stalled.trace, "-o", tmp_path / "page.html")
    assert "Batches stopped coming" in (tmp_path / "page.html").read_text()


def test_a_terminal_follows_the_job_to_its_end(stalled, tmp_path):
    def tmux(*words):
        command = ["tmux", "-u", "-f", "/dev/null", "-L", "test", *map(str, words)]
        environment = {"TMUX_TMPDIR": str(tmp_path), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    def shows(text):
        wait_until(lambda: text in tmux("capture-pane", "-p"))

    top = shlex.join([str(FEEDSCOPE), "top", str(stalled.trace)])
    tmux("new-session", "-d", "-x", 80, "-y", 8, "sh", "-c", f"{top}; echo status $?; read line")
    try:
        shows("naïve \\x1b[31m/trace: running for")
        shows("the arrows scroll (1 to 7 of")
        tmux("send-keys", "PageDown", "PageDown", "PageDown", "PageDown")
        shows("Rank Worker")
        tmux("resize-window", "-x", 100, "-y", 40)
        shows("No batch for")
        (stalled.directory / "go").touch()
        shows("trace: ended after")
        tmux("send-keys", "q")
        shows("status 0")
    finally:
        tmux("kill-server")


def test_after_the_end_it_agrees_with_the_other_commands(job):
    with RunningJob(job, [*STALLING, "read_slowly"], HOLD_SECONDS="0.1") as running:
        assert running.process.wait(60) == 0
    status, summary = feedscope_json("top", job.trace), job.summary()
    run = status["whole_run"]
    assert (status["state"], status["stall"]) == ("ended", None)
    assert run["bytes_read"] == job.summary("--category", "dataset")["bytes_read"] >= 5 << 16
    for key in ("steps", "input_wait_seconds", "loop_seconds"):
        assert run[key] == summary[key]
    diagnosis = feedscope_json("diagnose", job.trace)
    assert status["headline"] == diagnosis["headline"]


def test_a_job_without_steps_has_unknown_figures(job):
    job.record("cat", "input", "text", errors="replace")
    run = feedscope_json("top", job.trace)["whole_run"]
    assert [run[key] for key in ("steps", "input_wait_seconds", "wait_parts")] == [None] * 3
    assert run["bytes_read"] >= 1 << 20


def test_what_has_no_status_gets_a_reason(tmp_path):
    released = next(path for path in sorted((GOLDEN / "released").iterdir()) if path.is_dir())
    assert "feedscope diagnose reads it" in feedscope("top", released, status=1).stderr
    assert "No such file" in feedscope("top", tmp_path / "absent", status=1).stderr
    assert "not a feedscope trace" in feedscope("top", tmp_path, status=1).stderr
    assert "name one trace" in feedscope("top", status=2).stderr
