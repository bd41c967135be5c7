"""What the probe captures of a real job's code. tests/golden has the findings made from that."""

import sys
from importlib.metadata import version

import pytest

from harness import JOB_SCRIPTS
from profile_records import JOB, OUT_OF_MEMORY, profile_records_of
from tracing import Job

SCRIPT = JOB_SCRIPTS / "probe_jobs" / "measured_code.py"


@pytest.fixture(scope="module")
def measures(tmp_path_factory):
    """The fields of each measure, by its name."""
    job = Job(tmp_path_factory.mktemp("code"))
    result = job.record(sys.executable, SCRIPT, status=1, timeout=600)
    assert "MemoryError" in result.stderr
    return {"stdout": result.stdout, "probe_error": [], **profile_records_of(job)}


def site(comment):
    lines = SCRIPT.read_text().splitlines()
    return f"{SCRIPT}:{next(i for i, line in enumerate(lines, 1) if line.endswith(comment))}"


def having(found, **wanted):
    return [row for row in found if wanted.items() <= row.items()]


def test_no_measure_failed_and_the_libraries_are_named(measures):
    assert measures["probe_error"] == []
    versions = {row["name"]: row["version"] for row in measures["library"]}
    for name in ("numpy", "tensorflow", "keras", "torch"):
        assert versions[name] == version({"tensorflow": "tensorflow-cpu"}.get(name, name))


def test_each_trace_and_each_loop_in_a_graph_is_captured(measures):
    traces = having(measures["graph_trace"], name="scale", site=site("# retraced"))
    assert [trace["arguments"].endswith("int") for trace in traces] == [True] * 6
    assert all(trace["duration_ns"] > 0 and trace["nodes"] > 0 for trace in traces)
    maker = "tensorflow.map_fn.map_fn_v2"
    assert len(having(measures["graph_loop"], name="row_sums", updates=0, maker=maker)) == 1


def test_the_layers_of_keras_and_pytorch_are_captured(measures):
    for family, inputs, units in [
        ("convolution", 3, 4),
        ("dense", 6 * 6 * 4, 2),
        ("dense", 16, 32),
        ("dense", 32, 7),
    ]:
        assert having(measures["layer"], family=family, inputs=inputs, units=units)
    assert having(measures["layer"], family="convolution", kernel=9, positions=64)


def test_arrays_resizes_and_cleared_sessions_are_captured(measures):
    assert len(having(measures["arrays"], rows=64, bytes=64 * 192 * 4)) == 1
    resizes = [(row["pixels_before"], row["pixels_after"]) for row in measures["resize"]]
    assert resizes == [(120 * 100, 12 * 10), (90 * 80, 9 * 8)]
    assert len(measures["cleared_session"]) == 1


def calls_at(measures, comment):
    calls = having(measures["model_call"], site=site(comment))
    return [(call["callee"], call["rows"], call["tracks_gradients"]) for call in calls]


def test_the_outermost_call_is_captured_with_its_rows_ever_less_often(measures):
    assert calls_at(measures, "# in a function") == [("outer", 5, 0)] * 7
    assert calls_at(measures, "# in a session") == [("Session", 7, 0)] * 4
    assert calls_at(measures, "# predicts") == [("Sequential", 64, 0)]
    assert calls_at(measures, "# in Keras") == [("Sequential", 2, 0)]
    assert calls_at(measures, "# in PyTorch") == [("Sequential", 3, 0), ("", 0, 1)]


def test_pytorchs_modules_are_left_alone_after_a_while_until_the_next_eval(measures):
    assert measures["stdout"] == "None\n"
    assert calls_at(measures, "# too late") == []
    assert calls_at(measures, "# after eval") == [("Sequential", 1, 0)]


def test_only_the_runs_that_have_new_nodes_are_captured(measures):
    runs = having(measures["graph_growth"], site=site("# in a session"))
    assert [(run["nodes_before"], run["nodes"]) for run in runs] == [(0, 3), (3, 5), (5, 7), (7, 9)]
    assert all(run["duration_ns"] > 0 for run in runs)


def test_only_large_arrays_count_as_copied(measures):
    copies = [(row["site"], row["bytes"]) for row in measures["conversion"]]
    assert copies == [(site("# copied"), 2000 * 2000 * 4)]


def test_the_line_that_ran_out_of_memory_is_captured(measures):
    (last,) = having(measures["stack_sample"], flags=OUT_OF_MEMORY)
    (own,) = having(last["frames"], owner=JOB)
    assert f"{own['file']}:{own['line']}" == site("# too large")
    assert last["frames"][0]["function"] == "ones"


def test_each_program_that_jax_compiles_is_captured(job):
    (job.directory / "job.py").write_text(
        "import jax, numpy\n"
        "def double(rows): return rows + rows\n"
        "for count in (2, 3, 2): jax.jit(double)(numpy.ones((count, 5), 'float32'))\n"
    )
    job.record(sys.executable, "job.py", timeout=600)
    found = profile_records_of(job)
    assert found["probe_error"] == []
    assert [(row["name"], row["arguments"], row["nodes"]) for row in found["graph_trace"]] == [
        ("jit(double)", f"Array[{count},5]", 1) for count in (2, 3)
    ]
    assert all(row["site"].endswith("job.py:3") for row in found["graph_trace"])
