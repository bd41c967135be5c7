"""`feedscope experiment` with tiny commands in place of the workload."""

import json
import os
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from experiments import experiment, info, only, runs, table
from harness import feedscope, feedscope_json
from tracing import require_storage_accounting, require_tracer

SHARD_BYTES = 100_000
DATE = r"\d{4}_\d\d_\d\d-\d\d_\d\d(-\d+)?"
JOB = """
cat data/* other | cksum
env | grep -E '^(LD_PRELOAD|FEEDSCOPE_|PYTHONPATH)'
grep -E 'TracerPid|Seccomp:' /proc/self/status
grep -c libfeedscope /proc/self/maps
echo to the error stream >&2
echo 'warming up: 5 images/s'; echo 'Trained: 1,234.5 images/s'
"""
CLEAN = {k: v for k, v in os.environ.items() if not re.match("LD_PRELOAD|PYTHONPATH|FEEDSCOPE_", k)}


def make_data(root):
    (root / "data").mkdir()
    for name in ("data/train-00000-of-00002", "data/train-00001-of-00002", "other"):
        (root / name).write_bytes(random.Random(name).randbytes(SHARD_BYTES))
    return root / "data"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    options = ["-m", "resnet", "-b", 8, "-e", 3, "--data-dir", make_data(root)]
    arguments = [*options, "-d", "preload,vanilla", "--", "sh", "-c", JOB]
    return root / "results", experiment(root / "results", *arguments, cwd=root, env=CLEAN)


def test_a_list_runs_twice_and_takes_turns(study):
    deployments = [info(folder)["Deployment"] for folder in runs(study[0])]
    assert deployments == ["preload", "vanilla"] * 2


def test_folders_have_cats_names(study):
    for folder in runs(study[0]):
        run = folder.name
        deployment, date = re.fullmatch(rf"resnet-bs8-ep3-(\w+)-({DATE})", run).group(1, 2)
        expected = {f"info-{run}.txt", f"log-{run}.txt", f"dstat-{date}.csv", f"iostat-{date}.csv"}
        if deployment == "preload":
            expected |= {f"trace-{run}.trace", f"trace-{run}.json"}
            expected |= {f"preload-log-{run}.txt", f"report-{run}.html"}
        values = info(folder)
        if values["GPU hardware"].startswith("none, so there is no nvidia-smi file: "):
            assert "NVIDIA" in values["GPU hardware"]
        else:
            expected.add(f"nvidia-smi-{date}.csv")
        assert {path.name for path in folder.iterdir()} == expected
        assert (values["Model"], values["Batch size"], values["#Epochs"]) == ("ResNet-50", "8", "3")
        assert values["Kernel"].split()[1] == os.uname().release
        assert values["Status"] == "finished"


def test_the_log_has_both_streams_and_is_shown(study):
    log = only(runs(study[0])[0], "log-*").read_text()
    assert "to the error stream\n" in log
    assert re.search(r"images/s\nELAPSED TIME: \d+ s\n$", log)
    assert study[1].stderr.count("to the error stream\n") == 4


def test_vanilla_is_untraced(study):
    traced, vanilla = (only(folder, "log-*").read_text() for folder in runs(study[0])[:2])
    assert int(traced.splitlines()[3]) > 0  # mappings of feedscope's library
    with open("/proc/self/status") as status:
        own = [line.rstrip() for line in status if line.startswith(("TracerPid", "Seccomp:"))]
    assert vanilla.splitlines()[:4] == [traced.splitlines()[0], *own, "0"]


def test_only_the_dataset_is_traced(study):
    folder = runs(study[0])[0]
    files = feedscope_json("files", only(folder, "*.trace"))["files"]
    read = {os.path.basename(row["path"]): row["bytes_read"] for row in files if row["reads"]}
    assert read == {"train-00000-of-00002": SHARD_BYTES, "train-00001-of-00002": SHARD_BYTES}
    events = json.loads(only(folder, "trace-*.json").read_text())
    assert sum(e["returned_value"] for e in events if e["type"] == "RD") == 2 * SHARD_BYTES


def test_the_table_gives_what_the_folders_hold(study):
    results, result = study
    traced = [folder for folder in runs(results) if "preload" in folder.name]
    for folder in traced:
        trace, values = only(folder, "*.trace"), info(folder)
        listed = len(feedscope_json("events", trace)["events"])
        assert int(values["Events kept"]) == listed
        assert int(values["Trace bytes"]) == only(trace, "*").stat().st_size
    rows = table(results)
    assert list(rows) == ["vanilla", "preload"]
    mean = sum(float(info(folder)["Elapsed seconds"]) for folder in traced) / 2
    row = rows["preload"]
    assert float(row["elapsed_seconds"]) == pytest.approx(mean, abs=1e-6)
    assert (row["events_lost"], row["events_truncated"]) == ("0", "0")
    assert row["images_per_second"] == "1234.5"
    assert 0 < float(row["tracer_cpu_seconds"]) < 2 * mean * os.cpu_count()
    assert int(row["tracer_memory_bytes"]) > 1 << 20
    assert rows["vanilla"]["events_kept"] == rows["vanilla"]["tracer_cpu_seconds"] == ""
    assert result.stdout == only(results, "evaluation-*.txt").read_text()


def test_compare_rebuilds_every_form_of_the_table(study, tmp_path):
    results, result = study
    page = tmp_path / "page.html"
    assert feedscope("compare", *results.iterdir(), results, "--html", page).stdout == result.stdout
    assert page.read_text() == only(results, "evaluation-*.html").read_text()
    saved = only(results, "evaluation-*.csv").read_text()
    assert feedscope("compare", results, "--csv").stdout == saved


def test_the_dataset_and_nothing_else_is_evicted_before_each_run(tmp_path):
    data = make_data(tmp_path)
    require_storage_accounting(data)
    fetch = 'sh -c "cat $f >/dev/null; grep ^read_bytes /proc/\\$\\$/io"'
    job = f"for f in data/train-00000* other; do {fetch}; done"
    experiment(tmp_path / "r", "--data-dir", data, "--runs", 2, "--", "sh", "-c", job, cwd=tmp_path)
    assert len(runs(tmp_path / "r")) == 2
    for folder in runs(tmp_path / "r"):
        shard, other = map(int, re.findall(r"read_bytes: (\d+)", only(folder, "log-*").read_text()))
        assert shard >= SHARD_BYTES > other


@pytest.mark.parametrize(
    ("flags", "name", "folder"),
    [([], "ImageNet", "imagenet2012"), (["-s"], "Imagenette", "imagenette2")],
)
def test_a_root_holds_both_datasets(tmp_path, flags, name, folder):
    for each in ("imagenet2012", "imagenette2"):
        (tmp_path / each / "tf_records").mkdir(parents=True)
    experiment(tmp_path / "r", *flags, "--data-dir", tmp_path, "--", "true")
    values = info(only(tmp_path / "r", "command-vanilla-*"))
    assert values["Dataset"] == name
    assert values["Data directory"] == str(tmp_path.resolve() / folder / "tf_records")


def test_an_odd_name_is_only_a_name(tmp_path):
    data = make_data(tmp_path).rename(tmp_path / "a [b]*, $c\nStatus: failed")
    job = ["sh", "-c", 'cksum "$0"/* >&2; printf unended', data]
    experiment(tmp_path / "r [1]", "--data-dir", data, "-d", "preload", "--", *job)
    (folder,) = runs(tmp_path / "r [1]")
    assert info(folder)["Status"] == "finished"
    assert feedscope_json("summary", only(folder, "*.trace"))["bytes_read"] == 2 * SHARD_BYTES
    assert "unended\nELAPSED TIME" in only(folder, "log-*").read_text()


def test_a_synthetic_dataset_is_made_once(tmp_path):
    arguments = ["--synthetic-images", 10, "--", "true"]
    assert "generating 10 training images" in experiment(tmp_path, *arguments).stderr
    assert "generating" not in experiment(tmp_path, *arguments).stderr
    records = only(tmp_path / "synthetic-10", "*")
    assert info(runs(tmp_path)[1])["Data directory"] == str(records.resolve())
    assert feedscope_json("dataset", "inspect", only(records, "train-*"))["records"] == 10


def test_runs_in_one_minute_do_not_collide(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: experiment(tmp_path, "--runs", 2, "--", "echo", n), range(3)))
    said = [only(folder, "log-*").read_text().split()[0] for folder in runs(tmp_path)]
    assert sorted(said) == list("001122")
    assert len(list(tmp_path.glob("evaluation-*.csv"))) == 3


def test_benchs_speed_is_understood_and_none_is_made_up(tmp_path):
    for name, line in [("bench", "total images/sec: 81.25"), ("none", "images/s: unknown")]:
        experiment(tmp_path / name, "--", "echo", line)
    assert table(tmp_path / "bench")["vanilla"]["images_per_second"] == "81.25"
    assert table(tmp_path / "none")["vanilla"]["images_per_second"] == ""


def test_events_past_the_size_limit_count_as_lost(tmp_path):
    data = make_data(tmp_path)
    job = ["dd", f"if={data}/train-00000-of-00002", "of=/dev/null", "bs=10"]
    options = ["--data-dir", data, "-d", "preload", "--max-size", "1K"]
    result = experiment(tmp_path / "r", *options, "--", *job)
    assert "the trace is incomplete" in result.stderr
    row = table(tmp_path / "r")["preload"]
    assert row["tracing"].endswith("--max-size=1024")
    assert int(row["events_lost"]) > 0
    assert int(row["events_lost"]) + int(row["events_kept"]) > SHARD_BYTES / 10


@pytest.mark.parametrize(
    ("deployment", "tracer", "truncated"), [("catbpf", "bpf", "2"), ("catstrace", "ptrace", "0")]
)
def test_cats_deployments(tmp_path, deployment, tracer, truncated):
    require_tracer(tracer)
    data = make_data(tmp_path)
    job = ["dd", f"if={data}/train-00000-of-00002", "of=/dev/null", f"bs={SHARD_BYTES // 2}"]
    experiment(tmp_path / "r", "--data-dir", data, "-d", deployment, "--", *job)
    folder = only(tmp_path / "r", f"command-{deployment}-*")
    assert f"tracer: {tracer}\n" in only(folder, f"{deployment}-log-*").read_text()
    row = table(folder)[deployment]
    assert (row["events_lost"], row["events_truncated"]) == ("0", truncated)


def test_content_bytes_reach_the_tracer_or_are_refused_first(tmp_path):
    data = make_data(tmp_path)
    job = ["--", "dd", f"if={data}/train-00000-of-00002", "of=/dev/null", f"bs={SHARD_BYTES // 2}"]
    options = ["--data-dir", data, "--content-bytes", "1K"]
    refused = experiment(tmp_path / "r", *options, "-d", "vanilla,preload", *job, status=1)
    assert "always hashes whole buffers" in refused.stderr
    assert not (tmp_path / "r").exists()
    require_tracer("ptrace")
    experiment(tmp_path / "r", *options, "-d", "ptrace", *job)
    row = table(tmp_path / "r")["ptrace"]
    assert row["tracing"].endswith("--content-bytes=1K")
    assert row["events_truncated"] == "2"


def test_the_ptrace_tracers_own_process_counts_as_the_tracer(tmp_path):
    data = make_data(tmp_path)
    tracer = "$(awk '/TracerPid/ {print $2}' /proc/self/status)"
    job = f"dd if={data}/train-00000-of-00002 of=/dev/null bs=10; cat /proc/{tracer}/schedstat"
    experiment(tmp_path / "r", "--data-dir", data, "-d", "ptrace", "--", "sh", "-c", job)
    (folder,) = runs(tmp_path / "r")
    its_own_ns = int(only(folder, "log-*").read_text().splitlines()[-2].split()[0])
    assert float(info(folder)["Tracer CPU seconds"]) > its_own_ns / 1e9 > 0


def test_a_whitelist_takes_the_place_of_the_dataset(tmp_path):
    (tmp_path / "list.txt").write_text(f"{tmp_path}/oth\r\n", encoding="utf-8-sig")
    options = ["--data-dir", make_data(tmp_path), "-d", "preload", "--whitelist", "list.txt"]
    job = ["sh", "-c", "cat data/* other | wc -c"]
    experiment(tmp_path / "results", *options, "--", *job, cwd=tmp_path)
    (folder,) = runs(tmp_path / "results")
    files = feedscope_json("files", only(folder, "*.trace"))["files"]
    assert [file["path"] for file in files] == [str(tmp_path / "other")]
    assert info(folder)["Whitelist"] == "the paths in list.txt"
    assert info(folder)["Tracer options"] == "--whitelist=list.txt"
