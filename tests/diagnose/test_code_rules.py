"""The rules on a job's code, on made-up measures, and the hot lines of a job that is killed."""

import json
import signal
import sys

import pytest

from harness import feedscope, feedscope_json

SENDER = """
import json, time
from _feedscope.probe import measures
from feedscope import marks
for name, fields in json.load(open("measures.json")):
    if name == "sleep":
        time.sleep(fields)
    elif name == "calling":
        measures.send("frame", id=10**9, owner=1, line=1, file="a.py", callee=fields)
        measures.send("stack", id=10**9, frame=10**9)
        measures.send("stack_sample", stack=10**9, interval_ns=60 * 10**9)
    elif name == "loader":
        loader = marks.new_loader(fields)
        marks.client.feedscope_mark_pass_begin(loader, *[time.monotonic_ns()] * 2)
    elif name == "step":
        marks.client.feedscope_mark_step(loader, *[time.monotonic_ns()] * 2)
    else:
        marks.send_setting(0, f"python_{name}", "\\t".join(f"{k}={v}" for k, v in fields.items()))
"""
GRAPH = "tensorflow.execute.quick_execute tensorflow.polymorphic_function.__call__ @"
DIES = ["stack", {"out_of_memory": 1, "site": "a.py:9", "frames": GRAPH}]
TRACES = [["trace", {"ns": 10**10, "name": "f"}]] * 6 + [["stack", {"ns": 10**11, "frames": GRAPH}]]


def stack(frames="@", seconds=60, **fields):
    return ["stack", {"ns": int(seconds * 1e9), "site": "a.py:1", **fields, "frames": frames}]


def layers(*each):
    keys = ("family", "positions", "inputs", "units", "kernel")
    return [["layer", {"number": i, **dict(zip(keys, one))}] for i, one in enumerate(each, 1)]


def convolutions(*positions):
    return layers(*(("convolution", p, 32, 32, 9) for p in positions), ("dense", 1, 32, 10))


def numpy_at(version, callee="numpy.ufunc.at"):
    return [["library", {"name": "numpy", "version": version}], ["calling", callee]]


def protobuf(frames):
    return [["library", {"name": "google.protobuf", "version": "3.20.3"}], stack(frames)]


def batch(size):
    loader = [["loader", {"batch_size": size}], ["step", 0]]
    return [*loader, *convolutions(4096, 1024, 256), stack(GRAPH, 0.01), DIES]


def shuffling(size):
    fetch = "tensorflow.iterator_ops._next_internal @"
    dies = ["stack", {"out_of_memory": 1, "frames": fetch}]
    return [["loader", {"stage": f"shuffle buffer={size}"}], stack(fetch, 0.01), dies]


def diagnose(job, measures):
    (job.directory / "measures.json").write_text(json.dumps(measures))
    # With monitors, the rules would allow for other work on this machine.
    job.record(sys.executable, "-c", SENDER, options=["--no-monitors"])
    findings = feedscope_json("diagnose", job.trace)["findings"]
    return {f["id"]: f["root_cause"] for f in findings if f["severity"] != "info"}


CASES = {
    "release": ("slow-library", "Library_LB", numpy_at("1.24.4"), numpy_at("1.25.0")),
    "unused path": (
        "slow-library",
        "Library_LB",
        numpy_at("1.9.0"),
        numpy_at("1.9.0", "numpy.dot"),
    ),
    "backend": ("slow-library", "Library_LB", protobuf("google.decoder.Decode @"), protobuf("@")),
    "deep model": (
        *("oversized-layer", "Model_IMP"),
        [*layers(*[("dense", 1, 4096, 4096)] * 3), stack(GRAPH)],
        [*layers(*[("dense", 1, 4096, 4096)] * 24), stack(GRAPH)],
    ),
    "share": (
        *("text-input", "Data_IDI"),
        [stack("numpy.npyio.loadtxt @")],
        [stack("numpy.npyio.loadtxt @"), stack(GRAPH, 600)],
    ),
    "search": ("retracing", "Model_CCG", TRACES, [*TRACES, *[["clear_session", {}]] * 2]),
    "batch": ("large-batches", "Model_IHP", batch(8192), batch(32)),
    "buffer": ("full-buffer", "API_IAU", shuffling(100_000), shuffling(10)),
    "no cause": ("out-of-memory", None, batch(32), batch(8192)),
}


@pytest.mark.parametrize(("id", "cause", "faulty", "twin"), CASES.values(), ids=CASES)
def test_a_fault_is_found_and_its_twin_is_not(job, id, cause, faulty, twin):
    assert diagnose(job, faulty) == {id: cause}
    assert id not in diagnose(job, twin)


@pytest.mark.parametrize(("loops", "expected"), [(1, {"model-rebuilt": "Model_CCG"}), (0, {})])
def test_a_model_is_rebuilt_only_in_a_loop(job, loops, expected):
    building = stack("keras.saving_api.load_model @", 0.8, loops=loops)
    assert diagnose(job, [building, ["sleep", 3], building]) == expected


def test_damaged_measures_stay_text(job):
    site = "<b>\x1b[31m.py:1"
    huge = dict.fromkeys(("positions", "inputs", "units", "kernel"), 10**30)
    layer = ["layer", {"number": 7, "family": "convolution", **huge}]
    diagnose(job, [layer, stack(GRAPH, 10**15, site=site, rows=-1), ["trace", {"ns": "x"}]])
    assert feedscope_json("diagnose", job.trace)["hot_lines"][0]["site"] == site
    assert "\x1b" not in feedscope("diagnose", job.trace).stdout


def test_the_job_has_no_thread_of_feedscopes_and_its_samples_outlive_the_job(job):
    (job.directory / "numpy.py").write_text("")
    (job.directory / "train.py").write_text(
        "import os, time, numpy\n"
        "print(len(os.listdir('/proc/self/task')), flush=True)\n"
        "time.sleep(0.6)\n"
        "os.kill(os.getpid(), 9)\n"
    )
    result = job.record(sys.executable, "train.py", status=-signal.SIGKILL)
    assert result.stdout == "1\n"
    first = feedscope_json("diagnose", job.trace)["hot_lines"][0]
    assert (first["site"], first["calls"]) == (f"{job.directory}/train.py:3", "time: sleep")


def test_compiling_for_each_shape_of_a_models_weights_is_no_retracing(job):
    def compiling(name):
        traces = [["trace", {"ns": 10**10, "name": name, "site": "a.py:1"}]] * 6
        return diagnose(job, [*traces, stack("jax.compiler.compile_or_get_cached @")])

    assert compiling("jit(_normal)") == {}
    assert compiling("f") == {"retracing": "Model_CCG"}
