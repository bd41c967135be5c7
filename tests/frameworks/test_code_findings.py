"""Each finding on a job's code has a real job that gets it and a fixed twin that gets no warning
of that kind."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from sampled import check_recordings

from harness import FEEDSCOPE, feedscope, feedscope_json

JOBS = Path(__file__).parent / "code_jobs"
ENVIRONMENT = {
    **os.environ,
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"), "1"),
    "TF_NUM_INTEROP_THREADS": "1",
}
# The job's file and function, and its findings with their root causes.
FAULTS = [
    ("tensorflow", "python_scalars", {"retracing": "Model_CCG"}),
    ("tensorflow", "nodes_in_loop", {"growing-graph": "Model_CCG"}),
    ("tensorflow", "long_python_range", {"unrolled-loop": "Model_CCG"}),
    ("tensorflow", "eager_rows", {"python-loop": "API_NUE"}),
    ("tensorflow", "map_fn_in_graph", {"graph-loop": "API_NUE"}),
    ("tensorflow", "eager_steps", {"eager-training": "API_NUE"}),
    ("tensorflow", "numpy_in_map", {"python-in-pipeline": "API_NUE"}),
    (
        "tensorflow",
        "predict_per_row",
        {"per-sample-calls": "API_NUB", "predict-in-loop": "API_IAU"},
    ),
    ("tensorflow", "batches_of_one", {"small-batches": "Model_IHP"}),
    ("tensorflow", "map_before_batch", {"per-element-map": "API_IAU"}),
    ("tensorflow", "refilled_shuffle", {"preprocessing-bound": "Data_IDP"}),
    ("tensorflow", "iterator_per_step", {"pipeline-rebuilt": "API_IAU"}),
    ("tensorflow", "array_per_step", {"repeated-copies": "Data_IDT"}),
    ("tensorflow", "large_kernel", {"oversized-layer": "Model_IMP"}),
    ("tensorflow", "flattened_map", {"wide-input": "Model_IMS"}),
    ("torch", "module_per_row", {"per-sample-calls": "API_NUB"}),
    ("torch", "wide_layer", {"oversized-layer": "Model_IMP"}),
    ("torch", "lists_per_step", {"repeated-copies": "Data_IDT"}),
    ("torch", "outputs_with_graphs", {"kept-graphs": "Model_CCG"}),
    ("numpy", "per_pixel", {"python-preprocessing": "Data_IDP", "python-loop": "API_NUE"}),
    ("numpy", "growing_array", {"repeated-joining": "API_IAU"}),
    ("numpy", "huge_photos", {"oversized-images": "Data_IDI"}),
    (
        "numpy",
        "text_table",
        {"text-input": "Data_IDI", "rereading": "Data_IDT", "repeated-decoding": "Data_IDP"},
    ),
    ("numpy", "whole_dataset", {"all-at-once": "API_NUB"}),
]
NEEDS_MONITORS = {"outputs_with_graphs"}


@pytest.fixture(scope="module")
def trace_of(tmp_path_factory):
    traces = {}
    command = [sys.executable, JOBS / "forking.py", FEEDSCOPE]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, env=ENVIRONMENT) as forking:

        def record(framework, *job, anew=False):
            if job in traces and not anew:
                return traces[job]
            trace = traces[job] = tmp_path_factory.mktemp("".join(job)) / "trace"
            if framework != "numpy" and job[0] not in NEEDS_MONITORS:
                print(trace, *job, file=forking.stdin, flush=True)
                assert forking.stdout.readline() == "0\n"
            else:
                words = ["record", "-o", trace, "--", sys.executable, JOBS / f"{framework}_jobs.py"]
                status = 1 if job == ("whole_dataset",) else 0
                feedscope(*words, *job, cwd=trace.parent, env=ENVIRONMENT, status=status)
            return trace

        yield record


def warnings(trace):
    findings = feedscope_json("diagnose", trace)["findings"]
    return {finding["id"]: finding for finding in findings if finding["severity"] != "info"}


@pytest.mark.parametrize(
    ("framework", "job", "expected"), FAULTS, ids=[job for _, job, _ in FAULTS]
)
def test_a_fault_is_found_in_its_file_and_its_twin_is_cleared(trace_of, framework, job, expected):
    def check(attempt):
        found = warnings(trace_of(framework, job, anew=attempt > 0))
        cleared = warnings(trace_of(framework, job, "--fixed", anew=attempt > 0))
        assert (
            expected.items() <= {id: finding["root_cause"] for id, finding in found.items()}.items()
        )
        for id in expected:
            assert found[id]["fix"].startswith(f"At {JOBS / framework}_jobs.py:")
        assert not cleared.keys() & expected.keys()

    check_recordings(check)


def test_the_costliest_line_is_named(trace_of):
    trace = trace_of("numpy", "per_pixel")
    lines = (JOBS / "numpy_jobs.py").read_text().splitlines()
    number = next(i for i, line in enumerate(lines, 1) if "# the hot line" in line)
    first = feedscope_json("diagnose", trace)["hot_lines"][0]
    # Python lets go of the interpreter at a loop's jump, which is on its last line or its first.
    assert first["site"] in [f"{JOBS / 'numpy_jobs.py'}:{n}" for n in (number - 1, number)]
    assert (first["function"], first["share"] > 0.4) == ("per_pixel", True)
    assert f"{Path(first['site']).name} in per_pixel" in feedscope("diagnose", trace).stdout


def test_a_job_that_ran_out_of_memory_gets_an_error(trace_of):
    finding = warnings(trace_of("numpy", "whole_dataset"))["all-at-once"]
    assert (finding["severity"], "ran out" in finding["evidence"]) == ("error", True)
