"""`export` and `input-pipeline`. tests/frameworks has the clocks of real profilers."""

import csv
import gzip
import json
import resource
import signal
import struct
from collections import Counter, defaultdict
from decimal import Decimal
from itertools import pairwise

import pytest

from darshan_logs import Log
from dataset_files import field, varint
from harness import ROOT, feedscope, feedscope_json
from reports import made_up_trace

DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.exists(), reason="the public files are absent")
ORIGIN_NS = 1_700_000_000 * 10**9  # of a made-up trace


@pytest.fixture
def trace(tmp_path):
    return made_up_trace(tmp_path, ranks=2, threads=2, files=5, reads=40)


def load(path):
    content = path.read_bytes()
    content = gzip.decompress(content) if path.suffix == ".gz" else content
    return json.loads(content, parse_float=Decimal)["traceEvents"]


def export(directory, *words):
    result = feedscope("export", *words, "--format", "chrome", "-o", directory / "out.json")
    return load(directory / "out.json"), result.stderr


def named(events, name):
    return [event for event in events if event["name"] == name]


def check_tracks(events):
    """Every slice is on a named track, and those of a track do not overlap."""
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    assert set(tracks) <= {(e["pid"], e["tid"]) for e in named(events, "thread_name")}
    assert {pid for pid, _ in tracks} <= {e["pid"] for e in named(events, "process_name")}
    for slices in tracks.values():
        assert all(first[1] <= second[0] for first, second in pairwise(sorted(slices)))


def number(key, value):
    return varint(key << 3) + varint(value)


def real(key, value):
    return varint(key << 3 | 1) + struct.pack("<d", value)


def xplane(start_ns, pid):
    """One event of 2 ms, 1.5 ms after the start, with a stat that names another."""

    def kind(table, key, name):
        return field(table, number(1, key) + field(2, field(2, name)))

    event = number(1, 7) + number(2, 500_000_000) + number(3, 2_000_000_000)
    event += field(4, number(1, 1) + number(7, 2))
    line = number(1, 9) + field(2, b"worker") + number(3, 1_000_000) + field(4, event)
    host = field(2, b"/host:CPU") + field(3, line) + kind(4, 7, b"MatMul")
    host += kind(5, 1, b"shape") + kind(5, 2, b"2x2") + kind(5, 3, b"process_id")
    host += field(6, number(1, 3) + number(4, pid))
    dates = kind(5, 1, b"profile_start_time") + field(6, number(1, 1) + number(3, start_ns))
    return field(1, host) + field(1, dates)


def torch_profile(rank, base_ns=ORIGIN_NS - 10**9):
    events = [
        {
            "ph": "X",
            "cat": "cpu_op",
            "name": "mm",
            "pid": 100 + rank,
            "tid": 1,
            "ts": 3e6,
            "dur": 5,
        },
        {"ph": "s", "name": "arrow", "id": 1, "pid": 100 + rank, "tid": 1, "ts": 3e6},
        {"ph": "X", "name": "kernel", "pid": 0, "tid": "stream 7", "ts": 3000001.5, "dur": 2},
    ]
    return json.dumps({"traceEvents": events, "baseTimeNanoseconds": base_ns}).encode()


def test_a_chrome_trace_has_calls_marks_and_samples(trace, tmp_path):
    events, _ = export(tmp_path, trace)
    check_tracks(events)
    reads = named(events, "read")
    assert [(e["ts"], e["dur"]) for e in reads] == [(i * 200_000, 200_000) for i in range(40)]
    assert reads[2]["pid"] == 101
    assert reads[2]["args"]["path"] == "/data/2.jpg"
    assert sum(e["args"]["bytes"] for e in reads) == feedscope_json("summary", trace)["bytes_read"]
    assert Counter(e["dur"] for e in named(events, "wait for a batch")) == {25_000: 160}
    assert [(e["dur"], e["args"]["steps"]) for e in named(events, "pass")] == [(8e6, 80)] * 2
    assert {e["args"]["value"] for e in named(events, "process_cpu_share")} == {0.5}
    assert named(events, "gpu_busy_percent gpu1")[0]["args"]["value"] == 40

    events, _ = export(tmp_path, trace, "--rank", 1, "--from", 2, "--to", 4, "--shift", 1)
    slices = [event for event in events if event["ph"] == "X"]
    assert {event["pid"] for event in slices} == {101}
    assert Counter(event["name"] for event in slices) == {"read": 6, "wait for a batch": 20}
    assert min(event["ts"] for event in slices) == 3e6


def test_the_parts_of_a_split_make_the_whole(trace, tmp_path):
    def timed(events):
        return Counter((e["name"], e["pid"], e["ts"]) for e in events if e["ph"] == "X")

    whole = timed(export(tmp_path, trace)[0])
    feedscope("export", trace, "--split-by-rank", "-o", tmp_path / "a.json.gz")
    ranks = [load(tmp_path / f"a_r{rank}.json.gz") for rank in (0, 1)]
    assert [{pid for _, pid, _ in timed(part)} for part in ranks] == [{100}, {101}]
    assert all(named(part, "gpu_busy_percent gpu0") for part in ranks)
    # More parts than are open at once.
    feedscope("export", trace, "--split-by-time", 0.032, "-o", tmp_path / "b.json")
    times = [load(tmp_path / f"b_t{index}.json") for index in range(250)]
    assert not (tmp_path / "b_t250.json").exists()
    for index, part in enumerate(times):
        assert {time // 32_000 for _, _, time in timed(part)} <= {index}
        check_tracks(part)
    assert sum(map(timed, ranks), Counter()) == sum(map(timed, times), Counter()) == whole


def test_csv_gets_a_part_for_no_rank_only_if_it_has_calls(tmp_path):
    def parts(source, name):
        feedscope("export", source, "--format", "csv", "--split-by-rank", "-o", tmp_path / name)
        return {p.name: len(p.read_text().splitlines()) - 1 for p in tmp_path.glob(f"{name}_*")}

    log = Log(ranks=2).add("STDIO", "<STDOUT>", -1, WRITES=1, BYTES_WRITTEN=9)
    log.add_dxt("DXT_POSIX", "/data/a", 1, [(0, 10, 1.0, 2.0)])
    assert parts(log.write(tmp_path / "log"), "a") == {"a_r1": 1}
    log.add_dxt("DXT_POSIX", "/data/a", -1, [(0, 10, 1.0, 2.0)])
    assert parts(log.write(tmp_path / "log"), "b") == {"b_r1": 1, "b_other": 1}


def test_csv_has_the_events_and_no_formula(tmp_path):
    trace = made_up_trace(tmp_path, prefix='=HYPERLINK("x"),\n')
    text = feedscope("export", trace, "--format", "csv", "-o", "-").stdout
    assert text == feedscope("events", trace, "--csv").stdout
    feedscope("export", trace, "--format", "csv", "--split-by-rank", "-o", tmp_path / "e.csv")
    with open(tmp_path / "e_r1.csv", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert (len(rows), {row["rank"] for row in rows}) == (100, {"1"})
    assert rows[0]["path"] == '\'=HYPERLINK("x"),\n2.jpg'
    path = named(export(tmp_path, trace)[0], "read")[0]["args"]["path"]
    assert path == '=HYPERLINK("x"),\n0.jpg'


def test_profiles_join_the_jobs_clock_and_processes(trace, tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    (logs / "a.pt.trace.json").write_bytes(b"\xef\xbb\xbf" + torch_profile(0))
    (logs / "b.pt.trace.json.gz").write_bytes(gzip.compress(torch_profile(1)))
    (logs / ".hidden-notes.txt").write_text("no profile")
    (tmp_path / "tf.pb").write_bytes(xplane(ORIGIN_NS + 10**9, 101))
    words = (trace, "--profile", logs, "--profile", tmp_path / "tf.pb")
    events, warnings = export(tmp_path, *words)
    assert not warnings
    check_tracks(events)
    assert [(e["pid"], e["ts"]) for e in named(events, "mm")] == [(100, 2e6), (101, 2e6)]
    assert len({e["pid"] for e in named(events, "kernel")}) == 2
    assert len({e["id"] for e in named(events, "arrow")}) == 2
    [product] = named(events, "MatMul")
    assert (product["pid"], product["ts"], product["dur"]) == (101, 1_001_500, 2000)
    assert product["args"] == {"shape": "2x2"}

    feedscope("export", *words, "--split-by-rank", "-o", tmp_path / "r.json")
    parts = [load(tmp_path / f"r_r{rank}.json") for rank in (0, 1)]
    assert [(len(named(p, "kernel")), len(named(p, "MatMul"))) for p in parts] == [(1, 0), (1, 1)]

    # Exports merge again, with no job.
    again, _ = export(tmp_path, *(f"--profile={tmp_path}/r_r{rank}.json" for rank in (0, 1)))
    assert sorted((e["name"], e["ts"]) for e in again if e["ph"] == "X") == sorted(
        (e["name"], e["ts"]) for e in events if e["ph"] == "X"
    )


def test_a_folders_profiles_are_found_by_their_content(trace, tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    (logs / "config.json").write_text('{"ph": 7, "layers": [1]}')
    assert "holds no" in feedscope("export", "--profile", logs, "-o", "-", status=1).stderr
    (logs / "trace.json").write_bytes(torch_profile(0))
    (logs / "rank1.json.gz").write_bytes(gzip.compress(torch_profile(1)))
    for _ in range(2):  # the second export finds the first in the folder
        events, _ = export(logs, trace, "--profile", logs)
        assert sorted(event["pid"] for event in named(events, "mm")) == [100, 101]


@pytest.mark.parametrize("command", ["diagnose", "summary"])
def test_a_profile_in_place_of_a_trace_is_sent_to_export(tmp_path, command):
    (tmp_path / "trace.json").write_bytes(torch_profile(0))
    (tmp_path / "host.xplane.pb").write_bytes(xplane(ORIGIN_NS, 101))
    for path in (*tmp_path.iterdir(), tmp_path):
        assert "feedscope export --profile" in feedscope(command, path, status=1).stderr


def test_a_profile_on_another_clock_is_told(trace, tmp_path):
    old = {"traceEvents": [{"ph": "X", "name": "old", "pid": 100, "tid": 1, "ts": 7, "dur": 1}, {}]}
    (tmp_path / "h.trace.json.gz").write_bytes(gzip.compress(json.dumps(old).encode()))
    events, warnings = export(tmp_path, trace, "--profile", tmp_path / "h.trace.json.gz")
    assert "no clock in common" in warnings
    assert [(e["ts"], e["pid"] == 100) for e in named(events, "old")] == [(7, False)]
    events, _ = export(tmp_path, trace, "--profile", tmp_path / "h.trace.json.gz", "--shift", -2)
    assert (named(events, "read")[0]["ts"], named(events, "old")[0]["ts"]) == (0, 2_000_007)

    (tmp_path / "early.json").write_bytes(torch_profile(0, ORIGIN_NS - 13 * 10**9))
    events, warnings = export(tmp_path, trace, "--profile", tmp_path / "early.json")
    assert "10.0 s before the job" in warnings
    assert (named(events, "mm")[0]["ts"], named(events, "read")[0]["ts"]) == (0, 10e6)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.json", torch_profile(0)[:-70], "cut off"),
        ("other.json", b'{"a": 1}', "not a Chrome trace event"),
        ("time.json", b'[{"ph": "X", "ts": "soon"}]', 'element 1, line 1: "ts" is not a time'),
        ("cut.xplane.pb", xplane(1, 1)[:-5], "is damaged"),
        ("empty.xplane.pb", b"", "is damaged"),
    ],
)
def test_a_bad_profile_is_named_and_costs_nothing(trace, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "out.json").write_text("precious")
    words = ("export", trace, "--profile", tmp_path / name, "-o", tmp_path / "out.json")
    error = feedscope(*words, status=1).stderr
    assert name in error
    assert message in error
    assert (tmp_path / "out.json").read_text() == "precious"


def test_a_failed_export_leaves_things_as_they_were(trace, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    (tmp_path / "out_r0.json").write_text("precious")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    words = ("export", trace, "--split-by-rank", "--force", "-o", tmp_path / "out.json")
    assert "File too large" in feedscope(*words, status=1, preexec_fn=limit_files).stderr
    assert "is a trace" in feedscope("export", trace, "-o", trace, status=1).stderr
    assert "No such file" in feedscope("export", trace, "-o", tmp_path / "a/b", status=1).stderr
    assert "-o job.json" in feedscope("export", trace, status=2).stderr
    assert "holds no" in feedscope(*words, "--profile", tmp_path, status=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@needs_data
def test_a_log_shows_its_segments_and_its_counters(tmp_path):
    log = DATA / "darshan" / "nonmpi_dxt_anonymized.darshan"
    events, _ = export(tmp_path, log, "--layer", "posix")
    check_tracks(events)
    summary = feedscope_json("summary", log, "--layer", "posix")
    assert sum(e["args"]["bytes"] for e in named(events, "read")) == summary["bytes_read"]

    log = DATA / "darshan" / "mpi-io-test-x86_64-3.4.0.darshan"
    events, warnings = export(tmp_path, log)
    assert "only counters" in warnings
    assert {e["args"]["total_bytes"] for e in named(events, "reading")} == {2**26}
    assert {e["pid"] for e in named(events, "posix bytes read a second")} == {0, 1, 2, 3}


@needs_data
def test_tensorboards_analysis_of_two_hosts(tmp_path):
    result = feedscope_json("input-pipeline", DATA / "tensorboard")
    assert [(host["host"], host["steps"]) for host in result["hosts"]] == [
        ("nid03827", 451),
        ("nid03831", 451),
    ]
    for host in result["hosts"]:
        steps = [step for step in result["steps"] if step["host"] == host["host"]]
        assert max(step["seconds"] for step in steps) == host["step_max"]
        mean = sum(step["host_compute_seconds"] for step in steps) / len(steps)
        assert mean == pytest.approx(host["host_compute_seconds"])
    assert "NOT input-bound" in feedscope("input-pipeline", DATA / "tensorboard").stdout
    whole = (DATA / "tensorboard" / "nid03827.input_pipeline.pb").read_bytes()
    (tmp_path / "cut.input_pipeline.pb").write_bytes(whole[:20_000])
    assert "is damaged" in feedscope("input-pipeline", tmp_path, status=1).stderr


def test_input_times_and_operations(tmp_path):
    step = number(1, 4) + real(2, 10) + real(11, 3) + real(12, 0.5) + real(6, 6.5)
    wrapped = field(1, b"x/tensorflow.profiler.PerGenericStepDetails") + field(2, step)
    op = field(1, b"Iterator::Map") + number(2, 9) + real(3, 8) + real(5, 2) + real(6, 25)
    content = field(4, wrapped) + field(5, real(3, 1500)) + field(6, op) + field(9, b"GPU")
    (tmp_path / "a.b.input_pipeline.pb").write_bytes(content)
    result = feedscope_json("input-pipeline", tmp_path)
    [host], [step], [op] = result["hosts"], result["steps"], result["operations"]
    assert (host["host"], host["preprocessing_seconds"]) == ("a.b", 0.0015)
    assert (step["step"], step["input_seconds"]) == (4, 0.0035)
    assert step["device_compute_seconds"] == 0.0065
    assert (op["name"], op["count"], op["self_share"]) == ("Iterator::Map", 9, 0.25)
    assert "Iterator::Map" in feedscope("input-pipeline", tmp_path, "--by", "op", "--csv").stdout
