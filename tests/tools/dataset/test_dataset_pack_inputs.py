"""What pack takes beyond JPEGs in class folders, and its WebDataset shards."""

import json
import tarfile

import pytest

from bench_data import consumed
from dataset_files import (
    bmp,
    contents,
    gif,
    jpeg,
    png,
    ppm,
    read_examples,
    tar,
    tiff,
    webp,
    write,
    zip_of,
)
from harness import feedscope, feedscope_json

ONE_SHARD = ("--train-shards=1", "--validation-shards=1")
RARE = {"webp": webp, "bmp": bmp, "tiff": tiff, "gif": gif, "ppm": ppm}


def pack(root, *arguments, **options):
    return feedscope("dataset", "pack", *ONE_SHARD, *arguments, "-o", "out", cwd=root, **options)


def packed(root):
    """The class and the label of each image, by its split and name."""
    return {
        f"{shard.name.split('-')[0]}/{record['image/filename'].decode()}": (
            record["image/class/synset"].decode(),
            record["image/class/label"],
        )
        for shard in (root / "out").iterdir()
        for record in read_examples(shard)
    }


@pytest.mark.parametrize("kind", RARE)
def test_other_images_work_wherever_a_png_does(tmp_path, kind):
    size = (1, 1) if kind == "gif" else (4, 3)
    image = RARE[kind](size=size)
    write(tmp_path, {f"d/cat/a.{kind}": image, "d/cat/b.png": png(size=size)})
    found = feedscope_json("dataset", "inspect", tmp_path / "d")["images"]
    assert (found[kind], found["width"]["max"], found["height"]["min"]) == (1, *size)
    assert feedscope_json("dataset", "verify", tmp_path / "d")["ok"]
    assert json.loads(pack(tmp_path, "d", "--json").stdout)["converted_other"] == 1
    first, second = read_examples(tmp_path / "out/train-00000-of-00001")
    assert first["image/encoded"] == second["image/encoded"]
    flags = ("--image_size=4", "--batch_size=2", "--num_epochs=1", "--num_warmup_batches=0")
    first, second = consumed(tmp_path / "d", *flags, "--eval")
    assert first["fingerprint"] == second["fingerprint"]

    write(tmp_path, {f"d/cat/a.{kind}": image[:-12]})
    [fault] = feedscope_json("dataset", "verify", tmp_path / "d", status=1)["damage"]
    assert kind in fault["message"].split(": ", 1)[1].lower()
    assert f"a.{kind}" in pack(tmp_path, "d", "--overwrite", status=1).stderr


TREE = {f"d/train/{synset}/images/t.JPEG": jpeg(synset) for synset in ("n01", "n02", "n03")}
TREE |= {f"d/val/images/val {i}.JPEG": jpeg(str(i)) for i in range(3)}
CLASSES = {"val 2": "n01", "val 0": "n03", "val 1": "n02", "absent": "n01"}
LISTS = {
    "kaggle": ("ImageId,PredictionString\n", "{name},{synset} 85 1 49 27 {synset} 1 2 3 4 \n"),
    "tiny": ("", "{name}.JPEG\t{synset}\t0\t32\t44\t62\n"),
    "caffe": ("", "{name}.JPEG {number}\n"),
    "spaces": ("", "{name}.JPEG  {synset}\r\n"),
    "plain": ("filename,label\n", "{name}.JPEG,{synset}\n"),
    "no header": ("", "{name},{synset}\n"),
    "label first": ("breed,file\n", "{synset},{name}.jpg\n"),
    "pandas": (",width,path,label\n", "{number},64,/data/val/images/{name}.JPEG,{number}.0\n"),
    "excel": ("\ufeffLabels;\r\n;\r\nFile;Class\r\n", '"val\\images\\{name}.JPEG";{synset}\r\n'),
}


@pytest.mark.parametrize("style", LISTS)
def test_a_list_with_names_gives_each_image_its_class(tmp_path, style):
    header, row = LISTS[style]
    rows = [row.format(name=n, synset=s, number=int(s[1:]) - 1) for n, s in CLASSES.items()]
    write(tmp_path, TREE | {"list": (header + "".join(rows)).encode()})
    pack(tmp_path, "d", "--labels", "list")
    found = packed(tmp_path)
    assert [found[f"validation/val {i}.JPEG"] for i in range(3)] == [
        ("n03", 3),
        ("n02", 2),
        ("n01", 1),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("val 0.JPEG,n01\nval 1.JPEG,n01\n", "class of d/val/images/val 2.JPEG (1 image in all)"),
        ("val 0,n01\nval 1,n01\nval 2,n09\n", "list, row 3: 'n09' is not a class of the training"),
        ("val 0,n01\nval 1,n01\nval 2,n01\nval 0,n02\n", "row 4: 'val 0' has the class 'n02', but"),
        ("val 0,1\nval 1,2\nval 2,3\n", "from 1 to 3, and nothing tells which"),
        ("name,age,kind\nval 0,1,n01\nval 1,2,n01\nval 2,3,n01\n", "--label-column"),
        ('val 0,n01\nval 1,n01\nval 2,"n01\n', "row 3: the file ends inside a quoted cell"),
    ],
)
def test_a_list_that_leaves_a_doubt_is_refused(tmp_path, text, cause):
    write(tmp_path, TREE | {"list": text.encode()})
    assert cause in pack(tmp_path, "d", "--labels", "list", status=1).stderr


def test_lists_for_two_splits_with_the_same_names(tmp_path):
    write(tmp_path, {f"d/{split}/00{i}.jpg": jpeg() for split in ("train", "val") for i in (0, 1)})
    lists = {
        "train.csv": b",id,x,kind\n0,1,a,10\n1,0,b,9\n",
        "val.csv": b"id,x,kind\n1,a,9\n0,b,2\n",
    }
    write(tmp_path, lists | {"both.csv": b"000.jpg,a\n001.jpg,b\n"})
    assert "2 images are named '000.jpg'" in pack(tmp_path, "d", "both.csv", status=1).stderr
    write(tmp_path, {"train-ids.csv": b"id,image,label\n0,1,a\n1,0,b\n"})
    assert "columns 1 and 2 could" in pack(tmp_path, "d", "train-ids.csv", status=1).stderr
    pack(tmp_path, "d", "--labels=train.csv", "--labels=val.csv", "--label-column=kind")
    assert packed(tmp_path) == {
        "train/000.jpg": ("9", 10),
        "train/001.jpg": ("10", 11),
        "validation/000.jpg": ("2", 3),
        "validation/001.jpg": ("9", 10),
    }


def test_photos_with_a_list_of_their_own_are_training_data(tmp_path):
    write(
        tmp_path, {"photos/a.jpg": jpeg(), "photos/b.jpg": jpeg(), "l.csv": b"b.jpg,x\na.jpg,y\n"}
    )
    pack(tmp_path, "photos", "l.csv")
    assert packed(tmp_path) == {"train/a.jpg": ("y", 2), "train/b.jpg": ("x", 1)}


PHOTOS = {f"train/c{i % 3}/{i}.x.jpg": jpeg(str(i)) for i in range(70)} | {"val/c1/a.jpg": png()}
WEBDATASET = ("--format=webdataset", "--train-shards=2")


def test_webdataset_shards_hold_every_image_unchanged_in_shuffled_order(tmp_path):
    write(tmp_path / "d", PHOTOS)
    pack(tmp_path, "d", *WEBDATASET, "--threads=3")
    shards = contents(tmp_path / "out")
    assert sorted(shards) == ["train-000000.tar", "train-000001.tar", "validation-000000.tar"]
    found, keys = {}, set()
    for name in shards:
        with tarfile.open(tmp_path / "out" / name) as shard:
            members = [(member.name, shard.extractfile(member).read()) for member in shard]
        for (_, number), (path, image), (_, about) in zip(*[iter(members)] * 3):
            about = json.loads(about)
            assert about["class"] == f"c{int(number)}"
            assert path.endswith(".png" if image == png() else ".jpg")
            split = "train" if name.startswith("train") else "val"
            found[f"{split}/{about['class']}/{about['filename']}"] = image
            keys.add(path)
    assert (found, len(keys)) == (PHOTOS, len(PHOTOS))
    assert feedscope_json("dataset", "inspect", tmp_path / "out", "--workers=2")["advice"] == []
    assert feedscope_json("dataset", "verify", tmp_path / "out")["ok"]

    write(tmp_path, {"d.tar.xz": tar(PHOTOS, "w:xz")})
    assert "--overwrite" in pack(tmp_path, "d.tar.xz", *WEBDATASET, status=1).stderr
    pack(tmp_path, "d.tar.xz", *WEBDATASET, "--threads=1", "--overwrite")
    assert contents(tmp_path / "out") == shards


def test_overwrite_keeps_a_tar_that_pack_did_not_write(tmp_path):
    mine = {"train-000007.tar": tar({"0.jpg": jpeg()})}
    write(tmp_path / "d", PHOTOS)
    write(tmp_path / "out", mine)
    assert "did not write it" in pack(tmp_path, "d", *WEBDATASET, "--overwrite", status=1).stderr
    assert contents(tmp_path / "out") == mine


def test_bench_takes_a_split_and_its_classes_from_a_zip(tmp_path):
    files = {"README.txt": b"hello", "set/val/b/0.jpg": jpeg()}
    files |= {f"set/train/{name}/{i}.jpg": jpeg(name * i) for name in "ba" for i in range(1, 3)}
    write(tmp_path, {"all.zip": zip_of(files | {"set/train/a/3.jpg": jpeg()})})
    flags = ("--image_size=4", "--batch_size=1", "--num_epochs=1", "--num_warmup_batches=0")
    rows = sorted(consumed(tmp_path / "all.zip", *flags), key=lambda row: int(row["offset"]))
    assert [row["label"] for row in rows] == ["2", "2", "1", "1", "1"]
    assert [row["label"] for row in consumed(tmp_path, *flags, "--eval")] == ["2"]
