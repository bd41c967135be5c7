"""verify and duplicates --check pass only what they looked at."""

import gzip
import struct

import pytest

from dataset_files import example, flipped, jpeg, masked_crc, npy, png, tar, tfrecord, write, zip_of
from harness import feedscope, feedscope_json

CONTAINERS = {
    "folder": lambda files: {"d/" + name: data for name, data in files.items()},
    "tar": lambda files: {"d/all.tar": tar(files)},
    "tgz": lambda files: {"d/all.tgz": tar(files, "w:gz")},
    "zip": lambda files: {"d/all.zip": zip_of(files)},
}
CHECKS = {"unchecked": ("verify",), "uncompared": ("duplicates", "--check")}


def survey(root, *arguments, **options):
    return feedscope_json("dataset", *arguments, "d", cwd=root, **options)


def failures(remarks):
    return [remark["message"] for remark in remarks if remark["fails_check"]]


DOTTED_NAMES = {
    "numbers": [f"cat.{i}.jpg" for i in range(5)],
    "more than one run holds": [f"cat.{i}.jpg" for i in range(1100)],
    "dates": ["2020.01.05.jpg", "2020.01.06.jpg", "2020.02.01.jpg"],
    "hashes": ["a1_jpg.rf.0f3.jpg", "a1_jpg.rf.9c1.jpg"],
    "words": ["ada.byron.jpg", "ada.king.jpg"],
    "one stem": ["1.jpg", "1.jpeg"],
}


@pytest.mark.parametrize("container", ["tar", "zip"])
@pytest.mark.parametrize("names", DOTTED_NAMES.values(), ids=DOTTED_NAMES)
def test_images_with_dots_in_their_names_are_each_a_sample(tmp_path, names, container):
    files = {f"train/cat/{name}": jpeg(name) for name in names}
    files |= {"val/cat/cat.0.jpg": jpeg("new"), "val/cat/cat.1.jpg": jpeg(names[-1])}
    write(tmp_path, CONTAINERS[container](files))
    result = survey(tmp_path, "inspect")
    assert result["splits"] == {"train": len(names), "validation": 2}
    assert result["classes"] == [{"name": "cat", "records": len(files)}]
    assert survey(tmp_path, "verify")["records"] == len(files)
    assert survey(tmp_path, "duplicates", "--check", status=1)["overlaps"] == [
        {"split": "train", "other_split": "validation", "samples": 1}
    ]


@pytest.mark.parametrize(
    "parts",
    [
        ["{}.0.jpg", "{}.1.jpg", "{}.json"],
        ["{}.left.jpg", "{}.right.jpg"],
        ["{}.depth.png", "{}.jpg"],
        ["{}.cls", "{}.jpg", "{}.png"],
        ["cat.{}.cls", "cat.{}.jpg"],
        ["{}.txt"],
        ["{}.bin"],
        ["speech-{}.flac"],
    ],
    ids=" ".join,
)
def test_the_parts_of_a_webdataset_sample_stay_together(tmp_path, parts):
    names = [part.format(f"00{i}") for i in range(3) for part in parts]
    files = {name: png() if name.endswith("png") else jpeg(name) for name in names}
    write(tmp_path, CONTAINERS["tar"](files))
    assert survey(tmp_path, "inspect")["records"] == 3
    assert survey(tmp_path, "duplicates", "--check")["samples"] == 3


def test_a_list_named_like_the_images_does_not_make_them_one_sample(tmp_path):
    files = {f"cat.{i}.jpg": jpeg(str(i // 2)) for i in range(1, 4)} | {"cat.csv": b"1,cat\n"}
    write(tmp_path, CONTAINERS["tar"](files))
    result = survey(tmp_path, "duplicates", "--check", status=1)
    assert (result["samples"], result["duplicates"]) == (3, 1)


PHOTOS = {f"images/{i}.jpg": jpeg(str(i)) for i in range(3)}
LOGO = {"logo.png": png()}
UNREAD = {
    "orc": LOGO | {"train-00000-of-00001.orc": b"ORC"},
    "orc beside photos": PHOTOS | {"more.orc": b"ORC"},
    "tokens": PHOTOS | {"val.bin": bytes(8)},
    "batches": PHOTOS | {"data_batch_1.bin": bytes(8)},
    "a small text": LOGO | {"train.txt": b"a,b\n"},
    "a large text": PHOTOS | {"train.txt": b"some more words\n" * 200},
    "another compression": PHOTOS | {"more.tar.lz4": b"\x04\x22\x4d\x18"},
}
UNREAD_IN_ARCHIVES = {
    "parquet": LOGO | {"train-00000-of-00001.parquet": b"PAR1"},
    "parquet beside photos": PHOTOS | {"more.parquet": b"PAR1"},
    "a small table": LOGO | {"rows.csv": b"a,b\n"},
    "a large table": PHOTOS | {"rows.jsonl": b'{"text": "some words"}\n' * 100},
}


@pytest.mark.parametrize(
    ("case", "container"),
    [(case, container) for case in UNREAD for container in ("folder", "tar")]
    + [(case, "tar") for case in UNREAD_IN_ARCHIVES],
)
def test_a_check_that_could_not_look_fails_and_says_at_what(tmp_path, case, container):
    files = (UNREAD | UNREAD_IN_ARCHIVES)[case]
    write(tmp_path, CONTAINERS[container](files))
    *_, name = files
    for key, command in CHECKS.items():
        result = survey(tmp_path, *command, status=1)
        [message] = failures(result[key])
        assert name in message
        assert not result["complete"]
        assert survey(tmp_path, *command, "--exclude", name)["complete"]


def test_the_text_says_that_the_check_is_incomplete(tmp_path):
    write(tmp_path, UNREAD["orc"] | {"README.md": b"hello"})
    text = feedscope("dataset", "verify", ".", cwd=tmp_path, status=1).stdout
    assert "ignored: ./README.md" in text
    assert "not checked: ./train-00000-of-00001.orc" in text
    assert "Could not check 1 item" in text
    assert "Could not compare 1 item" in feedscope("dataset", "duplicates", tmp_path).stdout


@pytest.mark.parametrize("container", CONTAINERS)
def test_notes_and_labels_beside_images_fail_no_check(tmp_path, container):
    side = {"README.md": b"words " * 999, "LICENSE": b"", "train.csv": b"0.jpg,cat\n"}
    side |= {f"labels/{i}.txt": b"0 .5 .5 .1 .1\n" * 50 for i in range(3)}
    write(tmp_path, CONTAINERS[container](side | PHOTOS))
    result = survey(tmp_path, "inspect")
    assert (result["records"], result["other_files"]) == (3, len(side))
    for key, command in CHECKS.items():
        assert [remark["fails_check"] for remark in survey(tmp_path, *command)[key]] == [False] * 6


def test_each_path_is_judged_by_itself(tmp_path):
    write(tmp_path, PHOTOS | CONTAINERS["folder"](UNREAD["a small text"]))
    assert not survey(tmp_path, "verify", "images", status=1)["ok"]


AVIF = b"\0\0\0\x1cftypavif"
PPM_IN_TEXT = b"P3 1 1 255 1 2 3"


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({"a.avif": AVIF}, []),
        ({"a.tar": tar({"0.cls": b"1", "0.avif": AVIF})}, []),
        ({"a.tfrecord": tfrecord([example({"image": PPM_IN_TEXT})])}, ["--decode"]),
        ({"a.tfrecord": tfrecord([example({"image/encoded": b"<html>"})])}, ["--decode"]),
        ({"a.npy": npy((1,), b"pickle", "|O")}, []),
    ],
    ids=["file", "tar", "record", "record of no image", "pickle"],
)
def test_verify_fails_for_samples_that_it_cannot_check(tmp_path, files, flags):
    write(tmp_path / "d", files | PHOTOS)
    result = survey(tmp_path, "verify", *flags, status=1)
    assert (result["ok"], result["damage"]) == (False, [])
    assert [remark["path"] for remark in result["unchecked"]] == ["d/" + name for name in files]


def test_duplicates_fails_for_vectors_that_are_the_data_and_not_for_labels(tmp_path):
    write(tmp_path / "d", {"x.npy": npy((2, 2), b"abcd"), "y.npy": npy((2,), bytes(16), "<i8")})
    assert survey(tmp_path, "duplicates", "--check")["complete"]
    write(tmp_path / "d", {"tokens.npy": npy((99,), bytes(99))})
    [message] = failures(survey(tmp_path, "duplicates", "--check", status=1)["uncompared"])
    assert "tokens.npy" in message


@pytest.mark.parametrize("store", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_verify_does_not_search_inside_a_record_past_the_limit(tmp_path, store):
    length = struct.pack("<Q", 2 << 30)
    data = tfrecord([b"first"]) + length + masked_crc(length) + tfrecord([b"only its content"])
    write(tmp_path, {"d/a.tfrecord": store(data)})
    result = survey(tmp_path, "verify", status=1)
    assert result["records"] == 1
    assert ["limit of 1.00 GiB" in fault["message"] for fault in result["damage"]] == [True]


@pytest.mark.parametrize("short_by", [0, 5, 12])
def test_verify_finds_the_record_after_a_hole_at_the_end_of_a_read(tmp_path, short_by):
    damaged = flipped(tfrecord([b"lost"]), 1).ljust((2 << 20) - short_by, b"\0")
    write(tmp_path, {"d/a.tfrecord": damaged + tfrecord([b"", b"last"])})
    result = survey(tmp_path, "verify", status=1)
    assert (result["records"], len(result["damage"])) == (2, 1)
