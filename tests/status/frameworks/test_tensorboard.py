"""--tensorboard, checked with TensorBoard's own reader."""

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from harness import feedscope_json
from stalled_jobs import STALLING, RunningJob
from tracing import wait_until


def scalars_in(folder):
    events = EventAccumulator(str(folder)).Reload()
    return {
        tag: {event.step: event.value for event in events.Scalars(tag)}
        for tag in events.Tags()["scalars"]
    }


def test_scalars_are_written_by_step_as_the_job_goes(job):
    folder = job.directory / "runs" / "first"
    with RunningJob(job, [*STALLING, "pause"], ["--tensorboard", folder]) as running:
        wait_until(
            lambda: folder.exists() and 10 in scalars_in(folder).get("feedscope/wait_share", ())
        )
        (job.directory / "go").touch()
        assert running.process.wait(60) == 0
    last = {tag: values.get(20) for tag, values in scalars_in(folder).items()}
    minute = feedscope_json("top", job.trace)["last_minute"]
    assert last["feedscope/steps_per_second"] == pytest.approx(minute["steps_per_second"])
    share = minute["input_wait_seconds"] / minute["loop_seconds"]
    assert last["feedscope/wait_share"] == pytest.approx(share)
    kinds = [value for tag, value in last.items() if tag.startswith("feedscope/wait_share/")]
    assert sum(kinds) == pytest.approx(share, rel=1e-4)
    assert last["feedscope/bytes_per_second/network"] == 0
