"""CSV, JSON lines and raw tokens, compression, and inspect's advice."""

import bz2
import gzip
import json
import lzma
import os
import random
import struct
import subprocess

import pytest

from dataset_files import example, flipped, jpeg, tar, tfrecord, write
from harness import feedscope, feedscope_json


def survey(root, command, files, *flags, **options):
    write(root / "d", files)
    return feedscope_json("dataset", command, "d", *flags, cwd=root, **options)


def error_of(root, command, files, *flags, **options):
    write(root / "d", files)
    return feedscope("dataset", command, "d", *flags, cwd=root, status=1, **options).stderr


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def copies(result):
    return [[sample["index"] for sample in group["samples"]] for group in result["groups"]]


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


ROWS = [
    {"text": 'Café, "bon"\nsoir', "score": 0.5, "label": "a"},
    {"text": '5" disk', "score": 2, "label": "b"},
    {"text": "007", "score": None, "label": "a"},
]
CSV = 'text,score,label\n"Café, ""bon""\nsoir",0.50,a\n5" disk,2.0,b\n007,,a\n'
SEMICOLONS = 'text;score;label\n"Café, ""bon""\nsoir";0,5;a\n"5"" disk";2;b\n007;;a\n'
SAVED = {
    "clean.csv": CSV.encode(),
    "windows.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig") + b"\x1a",
    "mac.csv": CSV.replace("\n", "\r").strip().encode(),
    "unicode.tsv": SEMICOLONS.replace(";", "\t").replace("0,5", "0.5").encode("utf-16"),
    "excel.csv": f"sep=;\nMy export;;\n;;\n{SEMICOLONS};;\n".encode(),
    "padded.csv": CSV.replace("a\n", "a,,\n\n").replace("text,score", "Text , Score").encode(),
    "pandas.csv": (",text,score,label\n0," + CSV[17:].replace("a\n5", "a\n1,5"))
    .replace("b\n007", "b\n2,007")
    .encode(),
    "windows.jsonl": lines(*ROWS).decode().replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "unicode.jsonl": lines(*ROWS).decode().encode("utf-16"),
    "python.jsonl": lines(*ROWS).replace(b"null", b"NaN"),
    "list.json": json.dumps([dict(reversed(row.items())) for row in ROWS], indent=1).encode(),
    "list.jsonl": json.dumps(ROWS).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_has_the_same_rows_however_it_was_saved(tmp_path, name):
    files = {"train.jsonl": lines(*ROWS), f"test/{name}": SAVED[name]}
    result = survey(tmp_path, "duplicates", files)
    assert (result["samples"], result["complete"]) == (6, True)
    assert copies(result) == [[0, 0], [1, 1], [2, 2]]


def test_inspect_gives_columns_classes_and_splits(tmp_path):
    rows = [row | {"split": split} for row, split in zip(ROWS, ["train", "train", "val"])]
    result = survey(tmp_path, "inspect", {"all.jsonl": lines(*rows, {"ids": [1], "label": 7})})
    assert (result["format"], result["records"]) == ("jsonl", 4)
    assert result["splits"] == {"train": 2, "validation": 1}
    assert {c["name"]: c["records"] for c in result["classes"]} == {"a": 2, "b": 1, "7": 1}
    assert {c["name"]: (c["type"], c["records"]) for c in result["columns"]} == {
        "ids": ("nested", 1),
        "label": ("text", 4),
        "score": ("number", 3),
        "split": ("text", 3),
        "text": ("text", 3),
    }


def test_rows_that_differ_a_little_are_no_duplicates(tmp_path):
    values = ["7", "07", "1.10", "1.1", "NaN", None, 2**64, 2**64 + 1, [], {"a": []}, {"b": []}]
    values += [[1, 2], [2, 1], [[1], 2], [[1, 2]], [1, 2, None], [1, 2**32 + 2], ["ab"], ["a", "b"]]
    rows = [{"a": value, "b": 0} for value in values] + [{"a": 0, "b": "7"}, {"a": '\\"', "b": "N"}]
    assert survey(tmp_path, "duplicates", {"a.jsonl": lines(*rows)})["duplicates"] == 0


def test_the_columns_to_compare_can_be_chosen(tmp_path):
    files = {"a.csv": b"id,q,a,label\n1,why,so,0\n2,why,no,0\n3,why,so,1\n"}
    usual = survey(tmp_path, "duplicates", files)
    assert (usual["columns"], copies(usual)) == (["a", "q"], [[0, 2]])
    assert copies(survey(tmp_path, "duplicates", {}, "--columns=q")) == [[0, 1, 2]]
    assert copies(survey(tmp_path, "duplicates", {}, "--columns=Q, label")) == [[0, 1]]
    message = error_of(tmp_path, "duplicates", {}, "--columns=q", "--columns=x")
    assert "d/a.csv has no column 'x'; it has id, q, a, label" in message


def test_features_and_parts_can_be_chosen_like_columns(tmp_path):
    files = {
        "a.tfrecord": tfrecord([example({"image": jpeg("a"), "txt": b"a cat"})]),
        "b.tar": tar({"0.jpg": jpeg("b"), "0.txt": b"a cat"}),
        "c.jsonl": lines({"txt": "a cat", "url": "x" * 2000}),
    }
    assert survey(tmp_path, "duplicates", files)["duplicates"] == 0
    assert survey(tmp_path, "duplicates", {}, "--columns=txt")["duplicates"] == 2
    assert "lacks a feature" in error_of(tmp_path, "duplicates", {}, "--columns=url")


@pytest.mark.parametrize(
    ("other", "cause"),
    [(b"q,context,extra\nwhy,so,1\n", "--columns"), (b"q,context\ncaf\xe9,so\n", "not UTF-8")],
)
def test_tables_whose_rows_could_not_match_fail_the_check(tmp_path, other, cause):
    files = {"test.csv": "q,context\nwhy,so\ncafé,so\n".encode(), "train.csv": other}
    result = survey(tmp_path, "duplicates", files, "--check", status=1)
    [remark] = result["uncompared"]
    assert (result["duplicates"], remark["path"]) == (0, "d/train.csv")
    assert cause in remark["message"]


def test_a_first_row_is_a_header_unless_it_starts_with_a_number(tmp_path):
    assert survey(tmp_path, "inspect", {"a.csv": b"80,a\n4,b\n"})["records"] == 2
    assert survey(tmp_path, "inspect", {}, "--csv-header=yes")["records"] == 1
    assert survey(tmp_path, "inspect", {"a.csv": b"x,3\ny,4\n"})["records"] == 1
    assert survey(tmp_path, "inspect", {}, "--csv-header=no")["records"] == 2


def test_quotes_are_text_in_a_tsv_that_quotes_nothing(tmp_path):
    files = {"a.tsv": b'text\tlabel\n"Go" he said\t1\n"Stop\t0\nno"\t1\n'}
    assert survey(tmp_path, "inspect", files)["records"] == 3


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", b"a,b\r\n1,2\r\n\r\n1,2,3\r\n", "a.csv, row 4: it has 3 cells"),
        ("a.csv", b'a,b\n1,2\n1,"cut', "row 3: the file ends inside a quoted cell"),
        ("a.csv", b'a,b\n1,2\n"a"b,1\n2,"c"\n', "row 3: text follows the quote"),
        ("a.csv", b"a,b\n1,2\n" + bytes(9), "row 3: it holds a NUL byte"),
        ("a.jsonl", b'{"a": 1}\n{"a": Nan}\n', "a.jsonl, line 2"),
        ("a.jsonl", b'{"a": 1}\n{"a": "cu', "is cut off"),
        ("a.parquet", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_damage_is_named_with_its_place(tmp_path, name, data, cause):
    [fault] = survey(tmp_path, "verify", {name: data}, status=1)["damage"]
    assert cause in fault["message"]


def test_a_table_is_labels_only_beside_larger_samples_of_another_kind(tmp_path):
    photos = {f"{i}.jpg": jpeg(str(i)) for i in range(3)}
    files = photos | {"rows.csv": b"a\nb\n", "settings.json": b"{}"}
    assert survey(tmp_path, "inspect", files)["records"] == 3
    assert feedscope_json("dataset", "inspect", tmp_path / "d/rows.csv")["records"] == 1
    assert survey(tmp_path, "inspect", {"rows.csv": b"a\n" * 1001})["records"] == 1003


COMPRESSIONS = {
    "gzip": ("gz", gzip.compress),
    "bzip2": ("bz2", bz2.compress),
    "xz": ("xz", lzma.compress),
    "zstd": ("zst", zstd),
}


@pytest.mark.parametrize("name", COMPRESSIONS)
def test_compressed_tables_and_tars_are_read_and_checked(tmp_path, name):
    suffix, compress = COMPRESSIONS[name]
    noise = random.Random(0).randbytes(20_000)
    shard = compress(tar({"0000.bin": noise, "0001.bin": noise}))
    files = {
        f"a.jsonl.{suffix}": compress(lines(*ROWS)) * 2,
        f"b.csv.{suffix}": compress(CSV.encode()),
    }
    assert survey(tmp_path / "1", "duplicates", files)["duplicates"] == 6
    result = survey(tmp_path, "inspect", {"shard": shard})
    assert (result["format"], result["compression"], result["records"]) == ("tar", name, 2)
    broken = {f"cut.tar.{suffix}": shard[:-3], f"changed.tar.{suffix}": flipped(shard, 9000)}
    result = survey(tmp_path, "verify", broken, status=1)
    assert {fault["path"] for fault in result["damage"]} == {f"d/{name}" for name in broken}


def test_duplicates_are_found_among_more_samples_than_stay_in_memory(tmp_path):
    numbers = [*range(300_000), 0, 150_000, 0]
    files = {"a.bin": struct.pack(f"<{len(numbers)}i", *numbers)}
    flags = ("--token-type=int32", "--sequence-length=1")
    result = survey(tmp_path, "duplicates", files, *flags)
    assert (result["samples"], result["distinct"]) == (300_003, 300_000)
    assert copies(result) == [[0, 300_000, 300_002], [150_000, 300_001]]
    no_folder = {**os.environ, "TMPDIR": str(tmp_path / "absent")}
    assert "TMPDIR" in error_of(tmp_path, "duplicates", {}, *flags, env=no_folder)


def test_raw_tokens_are_cut_into_sequences_or_documents(tmp_path):
    # The bytes of the end token also lie across two other tokens, and the document across reads.
    document = [0x0100, 0x0002, *[7] * 140_000, 0x0201]
    files = {"train.bin": [*document, 5, 6], "val.bin": [9, 0x0201, *document]}
    files = {name: struct.pack(f"<{len(tokens)}H", *tokens) for name, tokens in files.items()}
    assert "--token-type" in error_of(tmp_path, "inspect", files)
    result = survey(tmp_path, "inspect", {}, "--token-type=uint16", "--sequence-length=100000")
    assert (result["format"], result["records"], result["tokens"]) == ("tokens", 4, 280_010)
    result = survey(tmp_path, "duplicates", {}, "--token-type=uint16", f"--end-token={0x0201}")
    assert (result["samples"], copies(result)) == (4, [[0, 1]])
    assert len(survey(tmp_path, "verify", {}, "--token-type=int32", status=1)["damage"]) == 2


def advice(root, files, *flags):
    return {item["id"]: item for item in survey(root, "inspect", files, *flags)["advice"]}


SHARD_WRITERS = {
    "jsonl": lambda labels: lines(*({"label": label} for label in labels)),
    "tfrecord": lambda labels: tfrecord(example({"label": label}) for label in labels),
    "tar": lambda labels: tar(
        {f"{i}.{part}": b"%d" % n for i, n in enumerate(labels) for part in ("cls", "txt")}
    ),
}


@pytest.mark.parametrize("suffix", SHARD_WRITERS)
def test_inspect_tells_of_sorted_shards_and_too_few_of_them(tmp_path, suffix):
    def shards(labels):
        parts = {"train-0": labels[:30], "train-1": labels[30:], "val": sorted(labels)}
        return {f"{name}.{suffix}": SHARD_WRITERS[suffix](part) for name, part in parts.items()}

    labels = [i // 30 for i in range(60)]
    found = advice(tmp_path, shards(labels), "--workers=3")
    assert "changes between 0 of 58 pairs" in found["sorted-by-class"]["evidence"]
    assert "1 of 3 workers would get none" in found["few-shards"]["evidence"]
    random.Random(0).shuffle(labels)
    assert advice(tmp_path, shards(labels), "--workers=2") == {}


def test_a_rare_class_does_not_make_shuffled_rows_look_sorted(tmp_path):
    labels = [int(i % 100 == 50) for i in range(2000)]
    assert list(advice(tmp_path, {"a.jsonl": SHARD_WRITERS["jsonl"](labels)})) == ["few-shards"]


def test_without_pyarrow_one_line_says_how_to_get_it(tmp_path):
    environment = {**os.environ, "FEEDSCOPE_PYTHON": "/no/python"}
    [line] = error_of(tmp_path, "verify", {"a.parquet": b"PAR1"}, env=environment).splitlines()
    assert "pip install 'pyarrow>=16'" in line
