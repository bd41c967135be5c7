"""Jobs that stall, each in a process group of its own, which a test ends with SIGKILL."""

import contextlib
import os
import signal
import subprocess
import sys

from epoch_jobs import ENVIRONMENT
from harness import FEEDSCOPE, JOB_SCRIPTS, feedscope_json
from tracing import wait_until

STALLING = [sys.executable, JOB_SCRIPTS / "stalling.py"]


class RunningJob:
    def __init__(
        self,
        job,
        command,
        options=(),
        verb="run",
        name="errors",
        patience=30,
        under=(),
        **variables,
    ):
        self.patience = patience
        self.trace, self.directory = job.trace, job.directory
        self.errors = job.directory.parent / name
        words = [
            *under,
            FEEDSCOPE,
            verb,
            "-o",
            job.trace,
            "--stall-after",
            1,
            *options,
            "--",
            *command,
        ]
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                [str(word) for word in words],
                cwd=job.directory,
                env={**ENVIRONMENT, **variables},
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
            )

    def notices(self):
        lines = self.errors.read_text().splitlines(keepends=True)
        return [line for line in lines if line.startswith("feedscope: No batch") and "\n" in line]

    def notice(self):
        """What the first notice says after how long the stall has lasted."""
        wait_until(self.notices, self.patience)
        return self.notices()[0].strip().split(". ", 1)[1]

    def finding(self):
        """The finding `stalled`, once the recorder has noted the stall."""

        def noted():
            findings = feedscope_json("diagnose", self.trace)["findings"]
            return [row for row in findings if row["id"] == "stalled" and "(pid" in row["evidence"]]

        wait_until(lambda: list(self.trace.glob("*.feed")) and noted(), self.patience, 0.2)
        return noted()[0]

    def kill(self):
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()
