"""CaT's traces as an input and as an output."""

import csv
import gzip
import io
import json

import pytest
import xxhash

from cat_traces import END, OPEN, READ, World, connect
from harness import ROOT, feedscope, feedscope_json
from reports import made_up_trace

PUBLIC = ROOT.parent / "shared" / "data" / "cat"
public = pytest.mark.skipif(not PUBLIC.is_dir(), reason="CaT's own traces are absent")
NORMAL, STORAGE = (PUBLIC / f"CAT-hdfs-copyFromLocal-{case}.json" for case in ("normal", "storage"))
NUMBERS = {"SND": 8, "RCV": 9, "CONNECT": 11, "WR": 21, "RD": 22, "OPEN": 23}
SOLVED = {"id", "order", "dependency", "dependencies", "data_similarities", "loc", "message"}


def exported(*inputs):
    return json.loads(feedscope("export", *inputs, "--format", "cat", "-o", "-").stdout)


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(feedscope(*arguments, "--csv").stdout)))


def relation(events, related):
    """Pairs of events, each named by its host and its time."""
    names = {str(e["id"]): (e["data"]["host"], e["timestamp"]) for e in events}
    return {(names[str(e["id"])], names[other]) for e in events for other in related(e)}


def equals(event):
    return [other for other, score in event.get("data_similarities", {}).items() if score == 1]


@public
@pytest.mark.parametrize("shuffle", ["off", "on"])
def test_the_pairs_of_equal_reads_are_cats(shuffle):
    path = PUBLIC / f"CAT-tf_shuffle_{shuffle}_train.json"
    theirs = relation(json.loads(path.read_text()), equals)
    assert relation(exported(path), equals) == theirs
    groups = feedscope_json("flows", path)["groups"]
    assert 2 * len(groups) == len(theirs) > 0
    for group in groups:
        first, second = group["members"]
        assert (first["path"], first["op"]) == (second["path"], "read")
    findings = [finding["id"] for finding in feedscope_json("diagnose", path)["findings"]]
    assert ("same-order-every-epoch" in findings) == (shuffle == "off")


@public
def test_the_host_that_corrupted_its_replica_is_named():
    [found] = feedscope_json("flows", STORAGE)["divergences"]
    assert found["host"].startswith("cloud127.")
    assert (found["op"], found["path"].rsplit("/")[-1]) == ("write", "blk_1073741825")
    assert feedscope_json("flows", NORMAL)["divergences"] == []


@public
@pytest.mark.parametrize("path", [NORMAL, STORAGE, PUBLIC / "CAT-example_visualizer.json"])
def test_the_export_has_the_solvers_events_and_dependencies(path, tmp_path):
    theirs, ours = json.loads(path.read_text()), exported(path)
    causes = lambda event: event["dependencies"]  # noqa: E731
    assert relation(ours, causes) == relation(theirs, causes)
    assert relation(ours, equals) == relation(theirs, equals)
    assert all(int(cause) < event["order"] for event in ours for cause in causes(event))

    # The viewer's example has no signatures, and the export makes them for its equal events.
    details = ["comm", "signature"] if "hdfs" in path.name else ["comm"]

    def facts(events):
        keys = "type pid src src_port dst dst_port socket size returned_value filename"
        return {
            (e["data"]["host"], e["timestamp"]): (
                [e.get(key) for key in keys.split()],
                [e["data"].get(key) for key in details],
            )
            for e in events
        }

    assert facts(ours) == facts(theirs)
    (tmp_path / "ours.json").write_text(json.dumps(ours))
    assert exported(tmp_path / "ours.json") == ours
    before, after = (sorted(map(str, rows("events", p))) for p in (path, tmp_path / "ours.json"))
    assert after == before


@public
def test_the_tracers_lines_of_each_host_give_what_the_solvers_array_does(tmp_path):
    for event in reversed(json.loads(STORAGE.read_text())):
        line = {key: value for key, value in event.items() if key not in SOLVED}
        line.update(type=NUMBERS[event["type"]], timestamp=int(event["timestamp"]))
        line["thread"] = f"{event['pid']}@{event['data']['host']}"
        with (tmp_path / f"{event['data']['host']}json").open("a") as file:
            print(json.dumps(line), file=file)
    hosts = sorted(tmp_path.iterdir())
    for causes in equals, lambda event: event["dependencies"]:
        assert relation(exported(*hosts), causes) == relation(exported(STORAGE), causes)
    [found] = feedscope_json("flows", *hosts, hosts[0])["divergences"]
    assert found["host"].startswith("cloud127.")


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    reader, writer = world.host("a"), world.host("b", ahead_ns=10**14)
    near, far = connect(reader, "10.0.0.1:4000", writer, "10.0.0.2:80")
    reader.event(OPEN, filename="/data/é.jpg", fd=3)
    for offset, block in (0, b"caf\xe9\x00" * 20), (100, b"second" * 10):
        reader.read("/data/é.jpg", block, offset=offset)
        near.send(block)
        far.receive(block)
        writer.write("/out", block)
    reader.event(END)
    return world


def test_every_command_takes_a_trace(world, tmp_path):
    path = world.save()
    summary = feedscope_json("summary", path)
    assert (summary["processes"], summary["bytes_read"], summary["bytes_written"]) == (2, 160, 160)
    assert summary["job_seconds"] < 1
    assert (summary["lost_events"], summary["storage_bytes_read"]) == (None, None)
    assert {row["path"] for row in rows("files", path)} == {"/data/é.jpg", "/out"}
    first = rows("events", path, "--op", "read")[0]
    assert first["fingerprint"] == xxhash.xxh3_64_hexdigest(b"caf\xe9\x00" * 20)
    assert feedscope_json("flows", path)["groups"][0]["text"].startswith(r"caf\xe9\x00caf")
    for command in "timeline", "requests", "epochs", "diagnose":
        assert feedscope_json(command, path)
    feedscope("compare", path, path)
    feedscope("report", path, "-o", tmp_path / "page.html")


def test_how_long_calls_took_is_unknown_even_after_an_export(world, tmp_path):
    again = tmp_path / "again.json"
    feedscope("export", world.save(), "--format", "cat", "-o", again)
    for path in world.save(), again:
        assert {row["seconds"] for row in rows("events", path) + rows("files", path)} == {""}
        assert {row["read_seconds"] for row in rows("timeline", path)} == {""}
        assert feedscope_json("summary", path)["read_seconds"] is None
        requests = feedscope_json("requests", path)
        reads = requests["operations"][0]
        assert {requests["transfer_seconds"], reads["seconds"], reads["latency_max"]} == {None}
        assert " 0 s" not in feedscope("requests", path).stdout + feedscope("describe", path).stdout


@pytest.mark.parametrize(
    ("late", "epochs"), [([5, 6, 7, 8, 9, *range(10)], [10, 10]), ([5, 6, 0, 7, 1, 8, 9], [5, 7])]
)
def test_reads_in_two_bursts_make_no_empty_epoch(tmp_path, late, epochs):
    world = World(tmp_path)
    host = world.host("a")
    for burst in range(5), late:
        for number in burst:
            host.read(f"/data/{number}.jpg", bytes([number]) * 100, offset=0)
        world.now_ns += 20 * 10**9
    found = feedscope_json("epochs", world.save())["epochs"]
    assert [epoch["bytes_read"] // 100 for epoch in found] == epochs


def test_flows_says_when_only_the_start_of_a_buffer_was_compared(tmp_path):
    world = World(tmp_path)
    read = world.host("a").read("/in", b"x" * 1024)
    assert "only the start" not in feedscope("flows", world.save()).stdout
    read.update(size=5000, returned_value=5000)
    assert "1 event cover only the start, 1.00 KiB" in feedscope("flows", world.save()).stdout


def test_a_file_as_people_save_it_gives_the_same(world, tmp_path):
    clean = feedscope_json("flows", world.save())
    lines = world.save().read_text()
    array = json.dumps(world.events, indent=2, sort_keys=True, ensure_ascii=False)
    quoted = [{k: str(v) if isinstance(v, int) else v for k, v in e.items()} for e in world.events]
    for content in (
        ("\n" + lines + "\n\n").replace("\n", "\r\n").encode("utf-8-sig"),
        array.encode("utf-16"),
        gzip.compress(lines.encode()),
        json.dumps(quoted).encode(),
    ):
        (tmp_path / "saved").write_bytes(content)
        assert feedscope_json("flows", tmp_path / "saved") == clean


def signed(world, tracer, host, stamp, signature, size=5000):
    event = world.host(host).event(READ, filename="/x", size=size, returned_value=size)
    event["data"]["signature"] = signature
    event["timestamp"] = stamp
    if tracer == "catstrace":
        del event["data"]["comm"]


def test_signatures_compare_within_a_tracer_and_never_across(tmp_path):
    world = World(tmp_path)
    same = list(range(2**63, 2**63 + 10 * 2**40, 2**40))
    for tracer in "catbpf", "catstrace":
        signed(world, tracer, tracer, 1, [str(number) for number in same])
        signed(world, tracer, tracer, 2, [1, 2, 3, 4, *same[4:]])
        signed(world, tracer, tracer, 3, [5, 6, 7, 8, 9, 10, 11, *same[7:]])
    result = feedscope("flows", world.save(), "--json")
    groups = json.loads(result.stdout)["groups"]
    assert [[member["host"] for member in group["members"]] for group in groups] == [
        ["catbpf"] * 2,
        ["catstrace"] * 2,
    ]
    assert "cannot be compared" in result.stderr
    covered = {
        e["data"]["host"]: e["data"]["feedscope"].get("covered") for e in exported(world.save())
    }
    assert covered == {"catbpf": 4096, "catstrace": None}


def test_catstraces_stamps_are_microseconds_of_the_day(tmp_path):
    world = World(tmp_path)
    for size, stamp in (2, 500_000), (1, 86_399_000_000):
        signed(world, "catstrace", "a", stamp, [], size)
    events = rows("events", world.save())
    assert [(row["bytes"], row["start"]) for row in events] == [
        ("1", "0.000000"),
        ("2", "1.500000"),
    ]


def test_fields_that_catbpf_leaves_out(tmp_path):
    world = World(tmp_path)
    host = world.host("a")
    host.event(READ, size=10, returned_value=10)
    host.socket("10.0.0.1:4", "<nil>:0").event(9, size=8192)
    host.event("LOG")
    result = feedscope("flows", world.save(), "--events", "--json")
    events = [(event["path"], event["bytes"]) for event in json.loads(result.stdout)["events"]]
    assert events == [("(unknown)", 10), ("tcp:10.0.0.1:4->[::]:0", 0)]
    assert "left out 1 event" in result.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"timestamp": None}, 'no "timestamp"'),
        ({"timestamp": "noon"}, '"timestamp" must be a whole number, not noon'),
        ({"timestamp": 2**62}, "36 years apart"),
        ({"type": None}, 'no "type"'),
        ({"src": "node1"}, '"src" must be an IP address, not node1'),
        ({"dst_port": 70000}, '"dst_port" must be from 0 to 65535'),
        ({"data": {"signature": [1, 2]}}, "a list of 10 whole numbers"),
        ({"data": {"feedscope": {"fingerprint": "x"}}}, "16 hexadecimal digits"),
    ],
)
def test_a_bad_event_is_named(world, change, message):
    world.events[4].update(change)
    complaint = feedscope("summary", world.save(), status=1).stderr
    assert message in complaint
    assert "line 5" in complaint or "years" in complaint


def test_a_cut_off_or_foreign_file_is_named(world, tmp_path):
    path = world.save()
    for size in 60, path.stat().st_size - 9:
        (tmp_path / "cut").write_bytes(path.read_bytes()[:size])
        assert "cut off" in feedscope("flows", tmp_path / "cut", status=1).stderr
    (tmp_path / "noted").write_text("// from the cluster\n" + path.read_text())
    assert "line 1" in feedscope("flows", tmp_path / "noted", status=1).stderr
    mixed = feedscope("flows", path, made_up_trace(tmp_path), status=1)
    assert "not one job" in mixed.stderr


def test_a_content_read_many_times_lists_only_its_neighbours(tmp_path):
    trace = made_up_trace(tmp_path, files=2, reads=400, prefix="/data/\udcff")
    events = exported(trace)
    assert len(events) == 400
    for event in events:
        others = [events[int(other)] for other in event["data_similarities"]]
        assert len(others) == 32
        assert all(other["data"]["signature"] == event["data"]["signature"] for other in others)
    assert events[0]["data"]["signature"] != events[1]["data"]["signature"]
    (tmp_path / "out.json").write_text(json.dumps(events))
    keys = ("start", "end", "rank", "pid", "tid", "call", "path", "offset", "bytes", "fingerprint")
    before, after = (rows("events", path) for path in (trace, tmp_path / "out.json"))
    assert [[row[key] for key in keys] for row in after] == [[r[k] for k in keys] for r in before]
    assert len(exported(trace, "--from", 4)) == 200
