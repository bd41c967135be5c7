"""`feedscope problems assess`: each technique's rule, the tables, and going on after a stop."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import FEEDSCOPE, feedscope
from problem_folders import claims, diary, environment, problems, rows, write_problem

# Two workers each read all the data in one epoch. That finding rests on counts, not on times.
READS_TWICE = """
import glob, os
from feedscope import marks
def batches():
    for worker in range(2):
        if os.fork() == 0:
            [open(path, 'rb').read() for path in sorted(glob.glob('data/*'))]
            os._exit(0)
    yield os.wait()
    yield os.wait()
list(marks.Loader(workers=2, dataset_kind='iterable').epoch(batches()))
"""
MAKE_DATA = """
import os
os.mkdir('data')
for number in range(20):
    open(f'data/{number}.jpg', 'wb').write(os.urandom(50_000))
"""


def saves_profile(*events):
    """A program that saves a profile of one second, as TensorFlow 2.2 would."""
    events = [("main", 1e6, {}), *events]
    trace = [
        {"ph": "X", "pid": 1, "tid": 1, "ts": 0, "name": n, "dur": d, "args": a}
        for n, d, a in events
    ]
    text = json.dumps({"traceEvents": trace}).encode()
    return {
        "profile/buggy_profile.py": f"""
            import gzip, os
            os.makedirs('logs/plugins/profile/run')
            open('logs/plugins/profile/run/host.trace.json.gz', 'wb').write(gzip.compress({text}))
        """
    }


def statuses(found, technique):
    return {name: row[f"{technique}_status"] for name, row in found.items()}


def test_feedscope_needs_the_right_cause_on_the_buggy_program_alone(tmp_path):
    for name, fixed in {
        "API_IAU_hit": None,
        "API_IAU_both": READS_TWICE,
        "Model_IMS_x": None,
    }.items():
        settings = {"prepare": "make.py", "held_out": name == "API_IAU_both"}
        write_problem(
            tmp_path / "all" / name, READS_TWICE, fixed, {"make.py": MAKE_DATA}, **settings
        )
    write_problem(tmp_path / "all/API_IAU_broken", "import absent")
    found = rows(tmp_path, "assess", "all", "--technique", "feedscope", status=1)
    expected = {"API_IAU_hit": 1, "API_IAU_both": 0, "Model_IMS_x": 0, "API_IAU_broken": None}
    assert statuses(found, "feedscope") == expected
    assert "duplicate-reads (API_IAU)" in found["Model_IMS_x"]["feedscope_evidence"]
    assert "No module named 'absent'" in found["API_IAU_broken"]["failure"]
    totals = json.loads((tmp_path / "assessment/assessment.json").read_text())
    assert totals["all"]["feedscope"] == {"assessed": 3, "applied": 3, "solved": 1}
    assert totals["by_cause"]["API_IAU"]["feedscope"]["solved"] == 1
    quiet = [totals[part]["fixed_without_warning"] for part in ("held_out", "not_held_out")]
    assert quiet == [0, 2]
    page = (tmp_path / "assessment/assessment.html").read_text()
    assert "<td>1 of 4 (25%)</td><td>2 of 4 (50%)</td>" in page


def test_the_line_and_the_fix_are_held_against_the_labels(tmp_path):
    def assess(**labels):
        folder = tmp_path / "Model_IMS_x"
        write_problem(
            folder, READS_TWICE, None, {"make.py": MAKE_DATA}, prepare="make.py", **labels
        )
        row = rows(tmp_path, "assess", folder, "--technique=feedscope", status=None)[folder.name]
        return row["line_status"], row["fix_status"], row["failure"]

    assert assess() == (None, None, None)
    # The kept diagnosis is scored again whenever the labels change.
    kept = tmp_path / "assessment/Model_IMS_x/buggy.diagnosis.json"
    findings = [
        {"severity": "warning", "evidence": "At my_job.py:2.", "fix": "At job.py:11: Use Vmap."},
        {"severity": "info", "evidence": "At job.py:4.", "fix": "Use scan."},
    ]
    kept.write_text(json.dumps({"findings": findings}))
    assert assess(faulty_lines=["glob, os", "marks.Loader("], fix_words=["jit", "vmap"])[:2] == (
        1,
        1,
    )
    assert assess(faulty_lines=["marks.Loader("], fix_words=["scan"])[:2] == (1, 0)
    assert assess(faulty_lines=["glob, os", "def batches"], fix_words=["vmap"])[:2] == (0, 0)
    totals = json.loads((tmp_path / "assessment/assessment.json").read_text())["all"]
    assert totals["line"] == totals["fix"] == {"labelled": 1, "right": 0}
    assert "'absent', which is on no line" in assess(faulty_lines=["absent"])[2]


def test_a_traced_program_sees_nothing_of_its_problem_and_may_be_killed(tmp_path):
    looks = """
        import os, sys, time
        print(__file__, sys.argv, os.listdir(), os.environ, os.readlink('/proc/self/fd/1'))
        print(open(f'/proc/{os.getppid()}/cmdline').read(), flush=True)
    """
    files = {"README.md": "", "tf_xla.py": "", "profile/buggy_profile.py": "", "helper.py": ""}
    hoards = looks + "    kept = b'x' * (70 << 20); time.sleep(600)"
    write_problem(tmp_path / "API_NUB_secret", hoards, looks, files, memory_limit="64M")
    found = rows(tmp_path, "assess", "API_NUB_secret", "--technique", "feedscope")
    assert found["API_NUB_secret"]["feedscope_status"] is not None
    kept = tmp_path / "assessment/API_NUB_secret"
    trials = json.loads((kept / "feedscope.json").read_text())["trials"]
    assert [trial["end"] for trial in trials] == ["out-of-memory", "finished"]
    for program in ("buggy", "fixed"):
        seen = (kept / f"{program}-traced.out").read_text()
        assert "helper.py" in seen
        for word in ("API_NUB", "secret", "buggy", "fixed", "README", "xla", "problem.json"):
            assert word not in seen
        assert list((kept / f"{program}.trace").iterdir())


def test_xla_is_held_to_the_rule_of_the_fixed_program(tmp_path):
    log = tmp_path / "log"
    variants = {
        "faster": claims(4),
        "same": claims(7.9),
        "slower": diary(log, "xla") + claims(30),
        "refuses": "raise RuntimeError('unsupported op')",
        "absent": None,
    }
    for name, text in variants.items():
        write_problem(tmp_path / "all" / name, fixed="1 / 0", files={"tf_xla.py": text})
    found = rows(tmp_path, "assess", "all", "--technique", "xla")
    assert statuses(found, "xla") == {
        "faster": 1,
        "same": 0,
        "slower": 0,
        "refuses": 0,
        "absent": -1,
    }
    assert "unsupported op" in found["refuses"]["xla_evidence"]
    assert log.read_text() == "xla "


def test_the_profiler_needs_a_sign_that_fits_the_cause(tmp_path):
    waits = saves_profile(("IteratorGetNextOp::DoCompute", 3e5, {}))
    traced = ("step", 1e5, {"tf_function_call": "traced-nonXla"})
    eager = ("EagerExecute", 10, {"eager_op": "AddV2", "is_func": "0"})
    cases = {
        "Data_IDP_waits": (waits, 1),
        "Model_CCG_waits": (waits, 0),
        "Data_IDP_hardly": (saves_profile(("IteratorGetNextOp::DoCompute", 1e5, {})), 0),
        "Model_CCG_traces": (saves_profile(*[traced] * 3), 1),
        "Model_IMP_conv": (saves_profile(("Conv2D", 5e5, {"long_name": "net/c:Conv2D"})), 1),
        "API_NUE_flood": (saves_profile(*[eager] * 100), 1),
        "API_NUE_saves_none": ({"profile/buggy_profile.py": ""}, None),
        "API_NUE_absent": ({}, -1),
    }
    for name, (files, _) in cases.items():
        write_problem(tmp_path / "all" / name, files=files)
    found = rows(tmp_path, "assess", "all", "--technique", "profiler", status=1)
    assert statuses(found, "profiler") == {name: status for name, (_, status) in cases.items()}
    assert found["Data_IDP_waits"]["profiler_evidence"] == "waiting for input takes 30%"
    assert (tmp_path / "assessment/Data_IDP_waits/logs/plugins/profile/run").is_dir()


def test_documentation_is_cited_and_users_text_stays_text(tmp_path):
    url = 'https://example.org/guide?a="><script>'
    write_problem(tmp_path / "all/=<b>\x1b", doc_status=1, doc_url=url)
    output = problems(tmp_path, "assess", "all", "--technique", "doc").stdout
    assert "=<b>\\x1b" in output
    (row,) = csv.DictReader((tmp_path / "assessment/assessment.csv").open())
    assert (row["name"], row["doc_status"], row["doc_url"]) == ("'=<b>\\x1b", "1", url)
    assert "model-labelled" in row["doc_evidence"]
    page = (tmp_path / "assessment/assessment.html").read_text()
    assert "https://example.org/guide" in page
    assert "<script>" not in page
    assert "<b>" not in page


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_an_interruption_leaves_nothing_and_keeps_what_was_finished(tmp_path, send):
    log, pid = tmp_path / "log", tmp_path / "pid"
    write_problem(tmp_path / "all/a", diary(log, "a") + claims(8))
    waits = f"""
        import os, signal, time
        if not os.path.exists({str(pid)!r}):
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            os.symlink(str(os.getpid()), {str(tmp_path / "link")!r})
            open({str(pid)!r}, 'w')
            time.sleep(600)
        {claims(8)}
    """
    write_problem(tmp_path / "all/b", waits)
    options = ["all", "--reproduce", "--technique", "doc", "--repeats", "1"]
    with subprocess.Popen(
        [FEEDSCOPE, "problems", "assess", "--python", sys.executable, *options],
        cwd=tmp_path,
        env=environment(tmp_path),
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while not pid.exists() and process.poll() is None:
                time.sleep(0.02)
            second = feedscope("problems", "assess", *options, cwd=tmp_path, status=1)
            assert "another feedscope is using" in second.stderr
        finally:
            send(process.pid, signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert not Path("/proc", os.readlink(tmp_path / "link")).exists()
    assert not list((tmp_path / "scratch").iterdir())
    assert [
        row["name"] for row in csv.DictReader((tmp_path / "assessment/assessment.csv").open())
    ] == ["a"]

    assert list(rows(tmp_path, "assess", *options)) == ["a", "b"]
    assert log.read_text() == "a "


def test_kept_work_is_not_used_once_it_is_stale_or_damaged(tmp_path):
    log = tmp_path / "log"
    folder = write_problem(tmp_path / "a", diary(log, "a") + claims(8))
    options = ("a", "--repeats", 1, "--results", "kept")
    problems(tmp_path, "run", *options)
    assessed = rows(tmp_path, "assess", *options, "--technique", "doc")
    assert "8.00x" in assessed["a"]["reproduction_evidence"]
    (folder / "fixed.py").write_text(claims(2))
    assert "4.00x" in problems(tmp_path, "run", *options).stdout
    (tmp_path / "kept/a/reproduction.json").write_text('{"key": ')
    assert "4.00x" in problems(tmp_path, "run", *options).stdout
    assert log.read_text() == "a a a "
