"""VaniDL's interface: its published figures, its methods on a trace, and the worked example."""

import gzip
import importlib
import inspect
import json
import math
import runpy
import struct
import sys

import pandas as pd
import pytest

from binding import made_up_trace, package, public_log

VaniDL = importlib.import_module("feedscope.vanidl").VaniDL

SIGNATURES = {
    "Load": "darshan_file, preprocessed_dir='/tmp/temp_analysis', data_paths_include=[], "
    "tensorflow_logs_dir=None",
    "GetDXTAsDF": "",
    "GetTraceAsDF": "",
    "GetTFInputPipeline": "",
    "GetJobTime": "",
    "GetIOTime": "filepath=None, rank=None",
    "GetIOSize": "filepath=None, rank=None",
    "GetAccessPattern": "filepath=None",
    "GetFileSizes": "filepath=None",
    "CreateIOTimeline": "filepath=None, rank=None, time_step=None, save=True, is_print=True",
    "GetIORequestDistribution": "filepath=None, rank=None, operation=None, bins=100, threshold=-1",
    "GetSummary": "",
    "GetHDF5FileSummary": "filepath, only_special_summary=False",
    "GetTFRecordSummary": "filepath, features, only_special_summary=False",
    "GetFileSummary": "filepath, ext='', tf_record_features=[]",
    "CreateChromeTimeline": "location='/tmp/temp_analysis', filename='timeline.json', save=True, "
    "timeshift=0",
    "CreateMergedTimeline": "tensorboard_dir, merged_timeline_output_dir, "
    "merged_timeline_file_prefix, save=True, split_by_ranks=False, split_by_time=False, "
    "time_slice=None, timeshift=0",
    "MergeTimelines": "timeline_file1, timeline_file2, merged_timeline_file",
}
TRAIN = "/projects/datascience/dhari/datasets/cosmic_tagger/cosmic_tagging_train.h5"
JOB = """
import os
def read(path, *places):
    descriptor = os.open(path, os.O_RDONLY)
    for offset, size in places:
        os.pread(descriptor, size, offset)
    return descriptor
os.close(read("link/a.bin", (0, 100), (100, 100), (300, 50), (10, 10)))
os.close(read("val/a.bin", (0, 7)))
os.close(read("rows.h5", (0, 512)))
os.close(read("script.py", (0, 1)))
with open("out.ckpt", "wb", buffering=0) as file:
    file.write(bytes(4000))
    try:
        os.read(file.fileno(), 5)
    except OSError:
        pass
"""


def load(*arguments, **options):
    profile = VaniDL()
    assert profile.Load(*arguments, **options) is True
    return profile


@pytest.fixture(scope="module")
def cosmic():
    return load(public_log("cosmic-tagger.darshan"))


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    import h5py

    from tracing import Job

    job = Job(tmp_path_factory.mktemp("vanidl"))
    for name, size in ((".pyenv/a.bin", 1000), ("val/a.bin", 20), ("script.py", 1)):
        (job.directory / name).parent.mkdir(exist_ok=True)
        (job.directory / name).write_bytes(bytes(size))
    (job.directory / "link").symlink_to(".pyenv")
    with h5py.File(job.directory / "rows.h5", "w") as file:
        file["train/x"] = [[1, 2, 3], [4, 5, 6]]
        file["train/up"] = file["train"]
    job.record(sys.executable, "-c", JOB, options=["--include", job.directory])
    return job


def test_methods_take_what_vanidls_do():
    def spell(method):
        parameters = list(inspect.signature(method).parameters.values())[1:]
        return ", ".join(str(one.replace(annotation=one.empty)) for one in parameters)

    public = {name: spell(method) for name, method in vars(VaniDL).items() if name[0] != "_"}
    assert public == SIGNATURES


def test_the_published_figures_of_cosmic_tagger(cosmic):
    summary = cosmic.GetSummary()
    sizes, pattern = summary["data_transfer_size"], summary["access_pattern"]
    assert (summary["type"], summary["job_time"], summary["num_ranks"]) == ("full", 988, 8)
    assert [round(sizes[key]) for key in ("min", "max", "mean", "median")] == [
        0,
        6553600,
        5170,
        2529,
    ]
    assert (round(pattern["sequential"], 2), round(pattern["consecutive"], 2)) == (95.71, 88.18)
    assert round(summary["total_io_time"], 2) == round(cosmic.GetIOTime(), 2) == 16.12
    assert list(summary["io_interface_used"]) == ["X_POSIX"]
    assert set(summary["files_used"]) == set(cosmic.GetDXTAsDF()["Filename"])
    assert sum(cosmic.GetIOSize(rank=rank) for rank in range(8)) == summary["total_io_bytes"]


def test_frames_of_a_log_agree_with_each_other(cosmic):
    requests = cosmic.GetDXTAsDF()
    timeline = cosmic.CreateIOTimeline(time_step=0.05)
    assert timeline["time_step"].tolist() == list(range(988 * 20))
    assert timeline["io_bytes"].sum() == requests["Length"].sum()
    assert timeline["operation_count"].sum() == len(requests)
    part = requests[(requests["Filename"] == TRAIN) & (requests["Rank"] == 3)]
    assert cosmic.GetIOTime(TRAIN, 3) == pytest.approx(part["io_time"].sum(), rel=1e-4)
    counts = part["Length"].value_counts(bins=30).sort_index()
    for threshold, expected in ((0, counts), (-1, counts[counts > len(part) / 1000])):
        answer = cosmic.GetIORequestDistribution(TRAIN, 3, "read", 30, threshold)
        assert list(answer.items()) == list(expected.items())


def test_counters_have_a_row_for_each_file(cosmic):
    frame = cosmic.GetTraceAsDF()
    assert frame["Filename"].is_unique
    [row] = frame[frame["Filename"] == TRAIN].to_dict("records")
    expected = {"Module": "POSIX", "Rank": -1, "ext": "h5", "POSIX_READS": 302771, "STDIO_READS": 0}
    assert {key: row[key] for key in expected} == expected
    moved = frame.filter(regex="^(POSIX|STDIO)_BYTES_").to_numpy()
    assert moved.sum() == cosmic.GetIOSize()


def test_mpi_io_is_listed_but_not_counted_twice():
    profile = load(public_log("ior_hdf5_example.darshan"))
    assert profile.GetDXTAsDF()["Module"].value_counts().to_dict() == {"X_POSIX": 59, "X_MPIIO": 59}
    assert profile.GetIOSize() == 4202504 + 4195800


@pytest.mark.filterwarnings("ignore:there are only counters")
def test_a_log_without_dxt_gives_what_counters_can():
    profile = load(public_log("mpi-io-test-x86_64-3.0.0.darshan"))
    summary = profile.GetSummary()
    assert (summary["type"], summary["total_io_bytes"]) == ("basic", 2 * 67108864)
    assert list(summary["io_interface_used"]) == ["POSIX", "MPI-IO"]
    assert profile.GetDXTAsDF().empty
    with pytest.warns(package.JobWarning, match="estimated"):
        assert profile.CreateIOTimeline(time_step=0.1)["read_bytes"].sum() == 67108864
    with pytest.raises(package.Error, match="no DXT"):
        profile.GetIORequestDistribution()
    assert all(map(math.isnan, summary["file_used_summary"]["size"].values()))
    for method in (profile.GetIOSize, profile.GetIOTime):
        with pytest.raises(package.Error, match="for all ranks together"):
            method(rank=0)


def test_a_trace_gives_the_same_answers(job, monkeypatch):
    monkeypatch.chdir(job.directory)
    profile = load(job.trace)
    requests = profile.GetDXTAsDF()
    assert " ".join(requests) == (
        "Module Filename Rank Operation Segment Offset Length Start End io_time bandwidth ext"
    )
    rows = requests[["Operation", "Segment", "Offset", "Length", "ext"]].values.tolist()
    assert rows[2:] == [
        ["read", 2, 300, 50, "bin"],
        ["read", 3, 10, 10, "bin"],
        ["read", 0, 0, 7, "bin"],
        ["read", 0, 0, 512, "h5"],
        ["write", 0, 0, 4000, "ckpt"],
    ]
    assert profile.GetIOSize() == profile.GetIOSize(rank=0) == 4779
    assert (profile.GetIOSize("link/a.bin"), profile.GetIOTime("absent")) == (260, 0)
    assert profile.GetAccessPattern("link/a.bin") == {
        "read": {"total_ops": 4, "sequential": 2, "consecutive": 1},
        "write": {"total_ops": 0, "sequential": 0, "consecutive": 0},
    }
    assert profile.GetFileSizes() == {
        f"{job.directory}/.pyenv/a.bin": 1000,
        f"{job.directory}/val/a.bin": 20,
        "rows": (job.directory / "rows.h5").stat().st_size,
        "out": 4000,
    }
    assert profile.GetFileSizes("val/a.bin") == {"val/a.bin": 20}
    counters = profile.GetTraceAsDF().loc[f"{job.directory}/.pyenv/a.bin"]
    keys = ["POSIX_READS", "POSIX_BYTES_READ", "POSIX_SEQ_READS", "POSIX_SEQ_WRITES"]
    assert counters[keys].tolist() == [4, 260, 2, 0]
    assert profile.CreateIOTimeline()[["read_count", "write_bytes"]].sum().tolist() == [6, 4000]
    [(interval, count)] = profile.GetIORequestDistribution(operation="write").items()
    assert (4000 in interval, count) == (True, 1)
    assert profile.GetIORequestDistribution("val/a.bin", operation="write").empty
    assert profile.GetSummary()["data_transfer_size"]["median"] == 100


def test_any_of_the_data_paths_is_enough(job):
    includes = [job.directory / "link", r"\.ckpt$", "(not a pattern"]
    assert load(job.trace, data_paths_include=includes).GetIOSize() == 4260
    with pytest.warns(package.JobWarning, match="matches no file"):
        nothing = load(job.trace, data_paths_include=["/nowhere"])
    assert nothing.GetSummary()["total_io_bytes"] == len(nothing.GetTraceAsDF()) == 0
    assert nothing.GetIORequestDistribution().empty


def test_loading_fails_as_notebooks_expect(job):
    profile = load(job.trace)
    with pytest.warns(package.JobWarning):
        assert profile.Load("/no/such.darshan") is False
    assert "/no/such.darshan" in profile._error_str()
    with pytest.raises(package.Error, match="call Load first"):
        profile.GetDXTAsDF()


def test_summaries_of_files_hold_their_contents(job):
    import tensorflow as tf

    profile = load(job.trace)
    summary = profile.GetFileSummary(str(job.directory / "rows.h5"))
    assert (summary["filename"], summary["ext"], summary["io_size"]) == ("rows", "h5", 512)
    [group] = summary["special"]["keys"]
    loop, dataset = group["keys"]
    assert loop == {"type": "group", "name": "up", "keys": []}
    assert (dataset["size"], dataset["shape"], dataset["obj"][1, 2]) == (6, (2, 3), 6)
    assert profile.GetFileSummary(job.directory / "val/a.bin")["special"] == {}

    shard, example = str(job.directory / "shard"), tf.train.Example()
    example.features.feature["label"].int64_list.value.append(7)
    with tf.io.TFRecordWriter(shard) as writer:
        writer.write(example.SerializeToString())
    features = {"label": tf.io.FixedLenFeature([], tf.int64)}
    records = profile.GetFileSummary(shard, "tfrecord", features)["special"]
    assert list(records.as_numpy_iterator()) == [{"label": 7}]
    with pytest.raises(ValueError, match="needs the features"):
        profile.GetFileSummary(shard, "tfrecord")


def spans(timeline, name):
    if not isinstance(timeline, dict):
        timeline = json.loads(gzip.decompress(timeline.read_bytes()))
    return [event["ts"] for event in timeline["traceEvents"] if event["name"] == name]


def test_chrome_timelines_are_shifted_merged_and_split(tmp_path):
    profile = load(made_up_trace(tmp_path / "job.feed", reads=8))
    alone = profile.CreateChromeTimeline(tmp_path / "new", "io.json", timeshift=0.5)
    starts = [500_000 + 1_000_000 * i for i in range(8)]
    assert spans(alone, "read") == spans(tmp_path / "new" / "io.json.gz", "read") == starts

    (tmp_path / "logs").mkdir()
    theirs = tmp_path / "logs" / "node.trace.json.gz"
    event = {"ph": "X", "name": "MatMul", "pid": 1, "tid": 1, "ts": 5, "dur": 5}
    theirs.write_bytes(gzip.compress(json.dumps({"traceEvents": [event]}).encode()))
    out = tmp_path / "out"
    merge = [tmp_path / "logs", out, "job"]
    merged = profile.CreateMergedTimeline(*merge, save=False, timeshift=0.5)
    assert (spans(merged, "read"), spans(merged, "MatMul"), out.exists()) == (starts, [5], False)
    profile.CreateMergedTimeline(*merge, split_by_ranks=True, timeshift=0.5)
    profile.CreateMergedTimeline(*merge, split_by_time=True, time_slice=5e6, timeshift=0.5)
    for name, expected in (
        ("complete", starts),
        ("r1", starts[2:4] + starts[6:]),
        ("t1", starts[5:]),
    ):
        assert spans(out / f"job_{name}.json.gz", "read") == expected

    joined = VaniDL().MergeTimelines(tmp_path / "new" / "io.json.gz", theirs, out / "both.json")
    assert joined["traceEvents"] == [*alone["traceEvents"], event]
    assert json.loads((out / "both.json").read_text()) == joined
    assert VaniDL().MergeTimelines(theirs, theirs, out / "both.json")["traceEvents"] == [event] * 2
    with pytest.raises(FileExistsError, match="feedscope did not write it"):
        VaniDL().MergeTimelines(out / "both.json", out / "both.json", theirs)
    with pytest.raises(package.Error, match="not a Chrome trace"):
        profile.MergeTimelines(theirs, tmp_path / "job.feed", out / "both.json")


def message(*fields):
    """Protocol buffers, for small numbers and short texts."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, float):
            encoded += bytes([number << 3 | 1]) + struct.pack("<d", value)
        elif isinstance(value, int):
            encoded += bytes([number << 3, value])
        else:
            encoded += bytes([number << 3 | 2, len(value)]) + value
    return encoded


def test_tensorboards_input_analysis(job, tmp_path):
    with pytest.warns(package.JobWarning, match="holds no"):
        assert load(job.trace, tensorflow_logs_dir=tmp_path).GetTFInputPipeline() == {}
    step = message((1, 3), (2, 50.0), (6, 20.0), (8, 4.0), (11, 25.0), (12, 1.0))
    kind = b"type.googleapis.com/tensorflow.profiler.PerGenericStepDetails"
    operation = message((1, b"Iterator::Map"), (2, 9), (3, 8.0), (4, 50.0), (7, b"Preprocessing"))
    analysis = message(
        (2, message((1, 50.0))),
        (4, message((1, kind), (2, step))),
        (5, message((3, 1.5))),
        (6, operation),
        (9, b"GPU"),
    )
    (tmp_path / "node1.input_pipeline.pb").write_bytes(analysis)
    host = load(job.trace, tensorflow_logs_dir=tmp_path).GetTFInputPipeline()["node1"]
    [step], [operation] = host["step_data"]["data"], host["op_data"]["data"]
    keys = ("stepnum", "deviceComputeTimeMs", "hostComputeTimeMs", "infeedTimeMs")
    assert [step[key] for key in keys] == pytest.approx([3, 20, 4, 26])
    keys = ("opName", "count", "timeInMs", "timeInPercent", "category")
    assert [operation[key] for key in keys] == ["Iterator::Map", 9, 8, 0.5, "Preprocessing"]
    assert host["step_data"]["custom_properties"]["steptime_ms_average"] == "50.0"
    assert host["op_data"]["custom_properties"]["preprocessing_us"] == "1.500"


def test_the_input_analyses_that_tensorflow_saved(job):
    folder = public_log("../tensorboard")
    hosts = load(job.trace, tensorflow_logs_dir=folder).GetTFInputPipeline()
    assert list(hosts) == ["nid03827", "nid03831"]
    for host in json.loads(json.dumps(hosts, allow_nan=False)).values():
        steps = pd.DataFrame(host["step_data"]["data"]).set_index("stepnum")
        stated = host["step_data"]["custom_properties"]
        assert (len(steps), stated["hardware_type"]) == (451, "CPU_ONLY")
        assert f"{steps.sum(axis=1).mean():.1f}" == stated["steptime_ms_average"]
        assert f"{steps['hostComputeTimeMs'].mean():.1f}" == stated["host_compute_time_ms_avg"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [("trace", "median 100\n"), ("cosmic-tagger.darshan", "16.12 s a rank")],
)
def test_the_worked_example(job, source, expected, tmp_path, monkeypatch, capsys):
    log = job.trace if source == "trace" else public_log(source)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.setattr(sys, "argv", ["tour.py", str(log), str(tmp_path)])
    runpy.run_module("feedscope.vanidl.tour", run_name="__main__")
    assert expected in capsys.readouterr().out
    assert (tmp_path / "io.png").read_bytes().startswith(b"\x89PNG")
    assert pd.read_csv(tmp_path / "counters.csv")["POSIX_READS"].sum() > 0
