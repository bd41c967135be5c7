"""DFTracer's files. Those in tests/traces/dftracer are real, and job.py there was their job."""

import gzip
import json

import pytest

from harness import ROOT, feedscope, feedscope_json

REAL = ROOT / "tests" / "traces" / "dftracer"
VERSIONS = ["1.0.11", "2.0.3", "2.2.0"]


def transfers(*inputs):
    events = feedscope_json("events", *inputs)["events"]
    return [
        (event["path"].removeprefix("/srv/job/"), event["op"], event["offset"], event["bytes"])
        for event in events
        if event["op"] in ("read", "write")
    ]


def real_text(version):
    (path,) = (REAL / version).iterdir()
    return (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()


@pytest.mark.parametrize("version", VERSIONS)
def test_each_release_gives_what_the_job_did(version):
    reads = [(0, 4096), (4096, 4096), (8192, 1808), (10_000, 0)]
    epoch = [(f"data/train/{shard}.bin", "read", *read) for shard in range(6) for read in reads]
    assert transfers(REAL / version) == [
        *epoch,
        *epoch,
        *(("data/labels.bin", "read", *read) for read in [(0, 400), (500, 50)]),
        *(("data/model.ckpt", "write", *write) for write in [(0, 300), (1000, 20), (77, 5)]),
    ]
    summary = feedscope_json("summary", REAL / version)
    assert (summary["bytes_read"], summary["layers"]["stdio"]["bytes_read"]) == (120_450, 450)
    assert (summary["complete"], summary["lost_events"]) == (True, None)
    assert summary["storage_bytes_read"] is None
    assert {e["host"] for e in feedscope_json("events", REAL / version)["events"]} == {
        "example-host"
    }


def test_the_other_commands_take_it(tmp_path):
    trace = REAL / "2.2.0"
    assert len(feedscope_json("epochs", trace)["epochs"]) == 2
    assert [f["id"] for f in feedscope_json("diagnose", trace)["findings"]] == [
        "same-order-every-epoch"
    ]
    feedscope("report", trace, "-o", tmp_path / "page.html")
    feedscope("export", trace, "-o", tmp_path / "timeline.json")
    events = json.loads((tmp_path / "timeline.json").read_text())["traceEvents"]
    assert sum(event["name"] == "read" for event in events) == 50


@pytest.mark.parametrize("version", ["1.0.11", "2.2.0"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: gzip.compress(text[:5000].encode()) + gzip.compress(text[5000:].encode()),
        lambda text: text.replace("}\n", "},\n").encode(),
        lambda text: text.rstrip("]\n").encode(),
    ],
    ids=["Windows", "gzip members", "commas", "no end of line"],
)
def test_a_file_is_known_by_its_content_however_it_was_saved(tmp_path, version, resave):
    (tmp_path / "renamed").write_bytes(resave(real_text(version)))
    assert transfers(tmp_path / "renamed", tmp_path / "renamed") == transfers(REAL / version)


class Process:
    """Writes events in the form of DFTracer 2.2, with a text as its own hash."""

    def __init__(self, path, pid, start, parent=1):
        self.path, self.pid, self.now = path, pid, 1_700_000_000 * 10**6 + start
        self.path.write_text("")
        self.note("HH", "node", "node")
        self.call("start", "dftracer", ppid=parent, cwd="/job", cmd_hash="python;--token=hunter2")

    def write(self, **event):
        with self.path.open("a") as file:
            print(json.dumps({**event, "pid": self.pid, "tid": self.pid}), file=file)

    def note(self, kind, name, value):
        self.write(name=kind, cat="dftracer", ph=4, args={"name": name, "value": value})

    def define(self, *texts):
        for text in ("/job", "python;--token=hunter2", *texts):
            self.note("FH", text, text)

    def call(self, name, category="POSIX", **args):
        self.now += 10
        self.write(name=name, cat=category, ph=1, ts=self.now, dur=2, args=args)

    def read(self, path, size=100):
        self.call("read", fhash=path, ret=size, count=size)

    def end(self):
        self.call("end", "dftracer")


def test_workers_get_names_and_rank_from_a_parent_whose_file_comes_later(tmp_path):
    shards = [f"train/{i}.bin" for i in range(4)]
    for epoch in (1, 2):
        worker = Process(tmp_path / f"a-{epoch}.pfw", 10 + epoch, 1000 * epoch, parent=10)
        for shard in shards:
            worker.call("open64", fhash=shard, flags=0)
            worker.read(shard, 100_000)
            worker.call("close", fhash=shard, ret=0)
        worker.end()
    parent = Process(tmp_path / "b.pfw", 10, 0)
    parent.define(*shards)
    parent.note("PR", "rank", "0")
    parent.end()
    events = feedscope_json("events", tmp_path)["events"]
    assert {(e["path"], e["rank"]) for e in events} == {(f"/job/{name}", 0) for name in shards}
    assert [(e["run"], e["whole"]) for e in feedscope_json("epochs", tmp_path)["epochs"]] == [
        (1, True)
    ] * 2
    feedscope("export", tmp_path, "-o", tmp_path / "out.json")
    assert "python" in (tmp_path / "out.json").read_text()
    assert "hunter2" not in (tmp_path / "out.json").read_text()


def test_an_offset_that_cannot_be_followed_is_unknown(tmp_path):
    process = Process(tmp_path / "a.pfw", 10, 0)
    process.define("twice", "inherited", "appended", "lines", "../elsewhere")
    for _ in range(2):
        process.call("open", fhash="twice", flags=0)
        process.read("twice")
    process.read("inherited")
    process.call("open", fhash="appended", flags=0o2001)
    process.call("write", fhash="appended", ret=5, count=5)
    process.call("fopen", "STDIO", fhash="lines", mode="r")
    process.call("fgets", "STDIO", fhash="lines", num=80)
    process.call("fread", "STDIO", fhash="lines", ret=2, count=2, size=4)
    process.call("chdir", fhash="../elsewhere")
    process.call("pread", fhash="twice", ret=-1, count=9, offset=7)
    process.end()
    assert transfers(tmp_path) == [
        ("/job/twice", "read", 0, 100),
        ("/job/twice", "read", None, 100),
        ("/job/inherited", "read", None, 100),
        ("/job/appended", "write", None, 5),
        ("/job/lines", "read", None, 8),
        ("/elsewhere/twice", "read", 7, 0),
    ]
    summary = feedscope_json("summary", tmp_path)
    assert [gap["cause"] for gap in summary["gaps"]] == ["left-out"]


def test_times_are_in_the_files_own_unit(tmp_path):
    text = real_text("2.2.0")
    events = [json.loads(line) for line in text.replace('"US"', '"NS"').splitlines()]
    for event in events:
        event.update({key: 1000 * event[key] for key in ("ts", "dur") if key in event})
    (tmp_path / "a.pfw").write_text("\n".join(map(json.dumps, events)))
    assert feedscope_json("events", tmp_path) == feedscope_json("events", REAL / "2.2.0")


def test_the_files_of_killed_processes_are_gaps(tmp_path):
    (tmp_path / "a.pfw").write_text("".join(real_text("2.0.3").splitlines(True)[:30]))
    (tmp_path / "b.pfw.gz").touch()
    summary = feedscope_json("summary", tmp_path)
    assert summary["reads"] > 0
    assert [gap["cause"] for gap in summary["gaps"]] == ["unfinished-log"] * 2


def without_args(text):
    events = [json.loads(line) for line in text.splitlines()]
    return "\n".join(json.dumps({k: v for k, v in e.items() if k != "args"}) for e in events[6:])


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (without_args, "only with DFTRACER_INC_METADATA=1"),
        (lambda text: text.replace('"ph":1', '"ph":3'), "DFTRACER_ENABLE_AGGREGATION=0"),
        (lambda text: "[\n]", "holds no POSIX or STDIO call"),
        (lambda text: text[:2000], "is cut off"),
        (lambda text: text.replace('"dur":0', '"dur":-5'), 'line 7: "ts" and "dur" are not'),
        (lambda text: text.replace('"US"', '"HOURS"'), 'its times are in "HOURS"'),
        (lambda text: "name,size\n", "this is not JSON"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(tmp_path, spoil, words):
    (tmp_path / "a.pfw").write_text(spoil(real_text("2.2.0")))
    errors = feedscope("summary", tmp_path / "a.pfw", status=1).stderr
    assert "a.pfw" in errors
    assert words in errors
