"""dataset inspect, verify and duplicates."""

import gzip
import io
import os
import shutil
import struct
import subprocess
import zipfile
import zlib

import pytest

from dataset_files import (
    example,
    flipped,
    jpeg,
    jpeg_with_short_scan,
    masked_crc,
    npy,
    png,
    tar,
    tfrecord,
    write,
)
from harness import FEEDSCOPE, ROOT, feedscope, feedscope_json

SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")

RECORDS = [
    example({"image/encoded": jpeg(str(i)), "image/class/label": i % 2 + 1, "box": [0.5] * i})
    for i in range(5)
]
SHARD = tfrecord(RECORDS)
OFFSETS = [len(tfrecord(RECORDS[:i])) for i in range(5)]
WEB_SHARD = {
    f"{i}.{part}": data for i in range(3) for part, data in [("cls", b"1"), ("jpg", jpeg(str(i)))]
}
ROWS = npy((3, 4), b"aaaabbbbcccc")


def npz(arrays, compression=zipfile.ZIP_STORED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive:
        for name, data in arrays.items():
            archive.writestr(name + ".npy", data)
    return out.getvalue()


def survey(command, root, files, *flags, **options):
    write(root, files)
    arguments = dict.fromkeys(name.split("/")[0] for name in files)
    return feedscope_json("dataset", command, *arguments, *flags, cwd=root, **options)


def named(items):
    return {item["name"]: item for item in items}


@pytest.mark.parametrize(
    ("compression", "data"),
    [("none", SHARD), ("gzip", gzip.compress(SHARD)), ("zlib", zlib.compress(SHARD))],
    ids=["plain", "gzip", "zlib"],
)
def test_inspect_tells_tfrecords_by_content(tmp_path, compression, data):
    result = survey("inspect", tmp_path, {"misnamed.npy": data})
    assert (result["format"], result["compression"]) == ("tfrecord", compression)
    assert (result["files"], result["records"], result["bytes"]) == (1, 5, len(data))
    assert result["payload_bytes"] == sum(map(len, RECORDS))
    assert result["record_bytes"]["max"] == len(RECORDS[4])
    features = named(result["features"])
    assert features["box"]["type"] == "float"
    assert features["box"]["values"] == {"min": 0, "max": 4, "mean": 2}
    assert features["image/class/label"]["integers"] == {"min": 1, "max": 2}
    assert result["classes"] == [{"name": "1", "records": 3}, {"name": "2", "records": 2}]


def test_inspect_takes_records_that_are_no_examples_or_start_like_gzip(tmp_path):
    result = survey("inspect", tmp_path, {"raw": tfrecord([b"x" * 0x88B1F, b"plain text"])})
    assert (result["compression"], result["records"], result["opaque_records"]) == ("none", 2, 2)


def test_inspect_an_image_folder(tmp_path):
    files = {
        "d/train/cat/1.JPG": jpeg("x" * 20000, size=(16, 24)),
        "d/train/cat/2.png": png(),
        "d/val/dog/3.jpg": jpeg(channels=4),
        "d/README": b"text",
        "d/.DS_Store": b"junk",
    }
    result = survey("inspect", tmp_path, files)
    assert (result["format"], result["records"], result["other_files"]) == ("images", 3, 1)
    assert result["splits"] == {"train": 2, "validation": 1}
    assert result["classes"] == [{"name": "cat", "records": 2}, {"name": "dog", "records": 1}]
    assert [result["images"][key] for key in ("jpeg", "png", "cmyk")] == [2, 1, 1]
    assert result["images"]["height"]["max"] == 24


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_inspect_tar_shards_and_tars_of_tars(tmp_path, mode):
    result = survey("inspect", tmp_path, {"shard": tar(WEB_SHARD, mode)})
    assert (result["format"], result["records"]) == ("tar", 3)
    assert {name: part["records"] for name, part in named(result["parts"]).items()} == {
        "cls": 3,
        "jpg": 3,
    }
    inner = {f"{c}.tar": tar({"a.JPEG": jpeg(), "b.JPEG": jpeg()}) for c in ("n01", "n02")}
    result = survey("inspect", tmp_path, {"img_train.tar": tar(inner, mode)})
    assert (result["splits"], list(named(result["classes"]))) == ({"train": 4}, ["n01", "n02"])


def test_inspect_arrays_and_mixed_formats(tmp_path):
    pair = npz({"x": npy((2, 3), bytes(24), "<f4"), "y": npy((2,), b"01")}, zipfile.ZIP_DEFLATED)
    result = survey("inspect", tmp_path, {"d/a.npz": pair, "d/b.npz": pair, "d/c.npy": ROWS})
    assert (result["format"], result["files"], result["records"]) == ("mixed", 3, 7)
    x = named(result["arrays"])["x"]
    assert (x["files"], x["dtype"], x["shape"], x["compression"]) == (
        2,
        "float32",
        [2, 3],
        "deflate",
    )
    one_sample = npz({"x": ROWS, "y": npy((1,), b"0")})
    assert survey("inspect", tmp_path, {"one.npz": one_sample})["records"] == 1


def test_text_output_shows_names_as_text(tmp_path):
    hostile = tfrecord([example({"\x1b[2Jname": b"x", "image/filename": b"\x1b[2J"})] * 2)
    write(tmp_path, {"\x1b[2J": hostile, "\x1b[2J.npy": ROWS[:-1]})
    for command in ("inspect", "duplicates"):
        text = feedscope("dataset", command, tmp_path / "\x1b[2J").stdout
        assert "\\x1b[2J" in text
        assert "\x1b" not in text
    assert "\\x1b[2J.npy" in feedscope("dataset", "verify", tmp_path, status=1).stdout


@pytest.mark.parametrize("command", ["inspect", "verify", "duplicates"])
def test_paths_that_hold_no_dataset(tmp_path, command):
    write(tmp_path, {"texts/notes.txt": b"hello"})
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe")
    causes = {
        "empty": "empty holds no files",
        "texts": "texts holds no TFRecord",
        "texts/notes.txt": "notes.txt is not a TFRecord",
        "missing": "No such file",
        "pipe": "not a regular file",
    }
    for path, cause in causes.items():
        result = feedscope("dataset", command, path, cwd=tmp_path, status=1)
        assert cause in result.stderr + result.stdout
    feedscope("dataset", command, status=2)


@pytest.mark.parametrize("command", ["inspect", "duplicates"])
def test_damage_stops_the_other_commands(tmp_path, command):
    write(tmp_path, {"shard": flipped(SHARD, OFFSETS[2] + 40)})
    result = feedscope("dataset", command, "shard", cwd=tmp_path, status=1)
    assert f"shard: the record at offset {OFFSETS[2]} is corrupt" in result.stderr


def test_verify_passes_whole_files_and_says_what_it_could_not_check(tmp_path):
    files = {"a": SHARD, "b": tar(WEB_SHARD), "c": ROWS, "d": npz({"x": ROWS}), "e.png": png()}
    files |= {"f.heic": b"\0\0\0\x18ftypheic", "g.txt": b"notes", "h.tfrecord": b""}
    result = survey(
        "verify", tmp_path, {"d/" + name: data for name, data in files.items()}, status=1
    )
    assert (result["ok"], result["damage"], result["files"]) == (False, [], 7)
    assert [(item["path"], item["fails_check"]) for item in result["unchecked"]] == [
        ("d/f.heic", True),
        ("d/g.txt", False),
        ("d/h.tfrecord", False),
    ]
    assert feedscope_json("dataset", "verify", tmp_path / "d", "--exclude", "*.heic")["ok"]


def test_verify_goes_on_past_damage(tmp_path):
    data = flipped(flipped(SHARD, OFFSETS[0] + 1), OFFSETS[2] + 30)[:-1]
    result = survey("verify", tmp_path, {"d/train-00000-of-00001": data}, status=1)
    assert [fault["offset"] for fault in result["damage"]] == [OFFSETS[0], OFFSETS[2], OFFSETS[4]]
    assert result["records"] == 2


HUGE = struct.pack("<Q", 1 << 40)
ZIP = npz({"x": ROWS, "z": ROWS})
DAMAGE = {
    "huge.tfrecord": (SHARD + HUGE + masked_crc(HUGE), "more than the limit", len(SHARD)),
    "cut.tfrecord.gz": (gzip.compress(SHARD)[:-4], "cut off", len(SHARD)),
    "sum.tfrecord.zlib": (zlib.compress(SHARD)[:-1] + b"?", "fails its checksum", len(SHARD)),
    "header.tar": (flipped(tar(WEB_SHARD), 2050), "offset 2048", 2048),
    "image.tar": (tar({"0.cls": b"1", "0.jpg": jpeg()[:-2]}), "0.jpg at offset 1536", 1536),
    "inner.tar": (tar({"a.tar": tar({"0.jpg": b"?"})}), "a/0.jpg at offset 1024", 1024),
    "cut.npy": (ROWS[:-1], "truncated", len(ROWS) - 1),
    "header.npy": (ROWS.replace(b"shape", b"shope"), "header", 0),
    "crc.npz": (flipped(ZIP, ZIP.index(b"bbbb")), "CRC", ZIP.index(b"\x93NUMPY")),
    "cut.npz": (ZIP[:-30], "cut off", None),
    "cut.jpg": (jpeg()[:-2], "truncated", None),
    "crc.png": (flipped(png(), 45), "offset 33 fails its CRC", None),
    "not.h5": (b"\x89HDF\r\n\x1a\n" + bytes(20), "cannot be read as HDF5", None),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_verify_names_the_file_the_offset_and_the_cause(tmp_path, name):
    data, cause, offset = DAMAGE[name]
    [fault] = survey("verify", tmp_path, {name: data}, status=1)["damage"]
    assert (fault["path"], fault["offset"]) == (name, offset)
    assert fault["message"].startswith(name)
    assert cause in fault["message"]


def test_verify_finds_missing_shards_in_a_folder(tmp_path):
    files = {f"d/train-0000{i}-of-00006": SHARD for i in (0, 3, 4)}
    files |= {f"d/from1-{i}-of-2.tfrecord": SHARD for i in (1, 2)}
    assert [
        fault["message"] for fault in survey("verify", tmp_path, files, status=1)["damage"]
    ] == [
        "d/train-00001-of-00006 is missing, with the 1 shard after it",
        "d/train-00005-of-00006 is missing",
    ]
    feedscope("dataset", "verify", tmp_path / "d/train-00003-of-00006")


def test_verify_decodes_on_request(tmp_path):
    bad = jpeg_with_short_scan()
    files = {"a.jpg": bad, "b": tar({"0.jpg": bad}), "c": tfrecord([example({"image": bad})])}
    assert survey("verify", tmp_path, files)["ok"]
    assert len(survey("verify", tmp_path, files, "--decode", status=1)["damage"]) == 3


def test_duplicates_within_and_between_splits_across_formats(tmp_path):
    files = {
        "train-00000-of-00001": gzip.compress(tfrecord([*RECORDS, RECORDS[4]])),
        "val/dog/ILSVRC_train_1.jpg": jpeg("1"),
        "val/dog/new.jpg": jpeg("new"),
        "test.tar": tar({"k.cls": b"9", "k.jpg": jpeg("1")}),
    }
    result = survey("duplicates", tmp_path, files)
    assert (result["samples"], result["distinct"], result["duplicates"]) == (9, 6, 3)
    assert [tuple(split.values()) for split in result["splits"]] == [
        ("train", 6, 1),
        ("validation", 2, 0),
        ("test", 1, 0),
    ]
    assert [tuple(overlap.values()) for overlap in result["overlaps"]] == [
        ("train", "validation", 1),
        ("train", "test", 1),
        ("validation", "test", 1),
    ]
    between, within = result["groups"]
    assert [(s["path"], s["name"], s["offset"]) for s in between["samples"]] == [
        ("train-00000-of-00001", None, OFFSETS[1]),
        ("val/dog/ILSVRC_train_1.jpg", None, None),
        ("test.tar", "k", 0),
    ]
    assert ([s["index"] for s in within["samples"]], within["between_splits"]) == ([4, 5], False)
    survey("duplicates", tmp_path, files, "--check", status=1)
    assert survey("duplicates", tmp_path, {"shard": SHARD}, "--check")["groups"] == []


def test_duplicates_compares_rows_and_not_labels(tmp_path):
    files = {
        "a.npz": npz(
            {"x_train": ROWS, "y_train": npy((3, 9), bytes(27)), "ids": npy((3,), b"111")}
        ),
        "b.npy": npy((2, 2, 2), b"bwbybxbz", fortran=True),
        "c": tfrecord([example({"image_raw": b"wxyz"})]),
        "d": tar({"0.npy": npy((4,), b"cccc"), "0.cls": b"3"}),
    }
    result = survey("duplicates", tmp_path, files)
    groups = [[(s["path"], s["index"]) for s in group["samples"]] for group in result["groups"]]
    assert groups == [
        [("a.npz", 1), ("b.npy", 0)],
        [("a.npz", 2), ("d", None)],
        [("b.npy", 1), ("c", 0)],
    ]
    assert len(result["uncompared"]) == 2


def test_duplicates_of_whole_arrays(tmp_path):
    files = {"d/1.npy": npy((2, 4), bytes(8)), "d/2.npy": ROWS, "d/3.npz": npz({"x": ROWS})}
    [group] = survey("duplicates", tmp_path, files, "--whole-arrays")["groups"]
    assert [sample["path"] for sample in group["samples"]] == ["d/2.npy", "d/3.npz"]


def test_duplicates_ignores_the_order_of_features(tmp_path):
    records = [{"a": b"1", "b": b"2"}, {"b": b"2", "a": b"1"}, {"a": b"2", "b": b"1"}]
    [group] = survey("duplicates", tmp_path, {"shard": tfrecord(map(example, records))})["groups"]
    assert [sample["index"] for sample in group["samples"]] == [0, 1]


def test_without_the_plug_ins_the_rest_works(tmp_path):
    write(tmp_path, {"bin/placeholder": b"", "a.h5": b"\x89HDF\r\n\x1a\n", "shard": SHARD})
    command = [shutil.copy(FEEDSCOPE, tmp_path / "bin"), "dataset", "inspect"]
    subprocess.run([*command, "shard"], cwd=tmp_path, check=True, capture_output=True)
    result = subprocess.run([*command, "a.h5"], cwd=tmp_path, check=False, capture_output=True)
    assert result.returncode == 1
    assert b"install libhdf5-dev" in result.stderr
    write(tmp_path, {"a.gif": b"GIF89a"})
    command[-1] = "verify"
    result = subprocess.run([*command, "a.gif"], cwd=tmp_path, check=False, capture_output=True)
    assert result.returncode == 1
    assert b"not checked: a.gif: the image plug-in was not built; install libwebp" in result.stdout


@needs_shared
@pytest.mark.parametrize(
    ("split", "records", "payload"), [("train", 512, 795_113), ("validation", 128, 192_939)]
)
def test_the_public_tfrecords(split, records, payload):
    shards = sorted((SHARED / "tfrecord").glob(f"{split}-*"))
    result = feedscope_json("dataset", "inspect", *shards)
    assert (result["records"], result["payload_bytes"]) == (records, payload)
    assert feedscope_json("dataset", "verify", *shards, "--decode")["records"] == records


@needs_shared
def test_the_public_hdf5_file():
    result = feedscope_json("dataset", "inspect", SHARED / "hdf5")
    assert (result["format"], result["records"]) == ("hdf5", 1000)
    assert [(a["name"], a["shape"], a["layout"]) for a in result["arrays"]] == [
        ("dataset_1", [1000, 20], "contiguous"),
        ("dataset_2", [1000, 200], "contiguous"),
    ]
    assert feedscope_json("dataset", "verify", SHARED / "hdf5")["ok"]
    assert feedscope_json("dataset", "duplicates", SHARED / "hdf5")["samples"] == 1000
