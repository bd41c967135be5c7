"""--prometheus, checked with Prometheus's own parser and linter."""

import re
import stat
import subprocess

from harness import feedscope
from stalled_jobs import STALLING, RunningJob
from tracing import Job, wait_until


def values_in(path):
    text = path.read_text() if path.exists() else ""
    return {
        name: float(value) for name, value in re.findall(r"(?m)^feedscope_(\w+){.*} (.+)$", text)
    }


def lint(path):
    with path.open() as metrics:
        result = subprocess.run(
            ["promtool", "check", "metrics"], stdin=metrics, capture_output=True
        )
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_the_file_follows_the_job_and_passes_promtool(tmp_path):
    root = tmp_path / 'a "b" \\ \n\udcff'
    root.mkdir()
    job, path = Job(root), tmp_path / "job.prom"
    with RunningJob(job, [*STALLING, "pause"], ["--prometheus", path], verb="record") as running:
        wait_until(lambda: values_in(path).get("stalled") == 1)
        lint(path)
        assert (values_in(path)["running"], values_in(path)["steps_total"]) == (1, 10)
        assert path.stat().st_mode & stat.S_IROTH
        (job.directory / "go").touch()
        assert running.process.wait(60) == 0
    lint(path)
    values = values_in(path)
    assert (values["running"], values["stalled"], values["steps_total"]) == (0, 0, 20)
    assert abs(values["input_wait_seconds_total"] - job.summary()["input_wait_seconds"]) < 1e-6


def test_a_path_that_cannot_be_used_stops_the_job_from_starting(job):
    def refusal(*options):
        result = job.record("touch", "started", options=options, status=125)
        assert not (job.directory / "started").exists()
        return result.stderr

    assert "feedscope did not write it" in refusal("--prometheus", "text")
    assert "No such file or directory" in refusal("--prometheus", "absent/job.prom")
    assert "cannot write in text" in refusal("--tensorboard", "text")
    assert "need a path" in refusal("--tensorboard", "")
    for _ in range(2):
        feedscope(*job.words(["true"], ["--prometheus", "own.prom"]), cwd=job.directory)
