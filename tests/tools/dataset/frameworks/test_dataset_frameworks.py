"""The dataset commands against what TensorFlow, Pillow, NumPy and h5py write and read."""

import io

import h5py
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from dataset_files import flipped, jpeg
from harness import feedscope, feedscope_json

TEXT = tf.io.FixedLenFeature([], tf.string)
NUMBER = tf.io.FixedLenFeature([], tf.int64)
FEATURES = {
    **{
        f"image/{key}": TEXT
        for key in ("encoded", "format", "filename", "colorspace", "class/synset")
    },
    **{f"image/{key}": NUMBER for key in ("height", "width", "channels", "class/label")},
}


def read_shards(folder, split):
    shards = tf.data.TFRecordDataset(sorted(map(str, folder.glob(f"{split}-*-of-*"))))
    return list(shards.map(lambda r: tf.io.parse_single_example(r, FEATURES)).as_numpy_iterator())


def pixels(record):
    return tf.io.decode_jpeg(record["image/encoded"], 3, dct_method="INTEGER_ACCURATE").numpy()


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)


def arrays_of(path):
    return {array["name"]: array for array in feedscope_json("dataset", "inspect", path)["arrays"]}


def test_tensorflow_reads_what_pack_writes_and_learns_synths_classes(tmp_path):
    feedscope("dataset", "synth", "-o", tmp_path, "--images", 400, "--validation-share", 0.25)
    feedscope("dataset", "pack", tmp_path, "-o", tmp_path / "out", "--train-shards", 4)
    colours, labels = {}, {}
    for split, folder, count in (("train", "train", 300), ("validation", "val", 100)):
        records = read_shards(tmp_path / "out", split)
        assert len({r["image/filename"] for r in records}) == len(records) == count
        for r in records:
            synset, name = r["image/class/synset"].decode(), r["image/filename"].decode()
            assert r["image/encoded"] == (tmp_path / folder / synset / name).read_bytes()
            assert r["image/class/label"] == int(synset[1:])
            assert (r["image/height"], r["image/width"]) == (375, 500)
        colours[split] = np.array([pixels(r)[:224, :224].mean((0, 1)) for r in records])
        labels[split] = np.array([r["image/class/label"] for r in records])
    distances = np.linalg.norm(colours["validation"][:, None] - colours["train"], axis=2)
    assert np.mean(labels["train"][distances.argmin(1)] == labels["validation"]) > 0.8


def test_every_kind_of_image_decodes_in_tensorflow_as_pillow_shows_it(tmp_path):
    source = Image.fromarray(noise(6, 8, 4)).resize((64, 48), Image.Resampling.BICUBIC)
    colour = source.convert("RGB")
    cmyk = Image.frombytes("CMYK", source.size, source.tobytes())
    folder = tmp_path / "in" / "class"
    folder.mkdir(parents=True)
    colour.save(folder / "png.JPEG", "PNG")
    cmyk.save(folder / "cmyk.jpg")
    colour.save(folder / "progressive.jpg", progressive=True)
    colour.save(folder / "restarts.jpg", restart_marker_blocks=2)
    colour.save(folder / "thumbnail.jpg", comment=jpeg())
    colour.convert("L").save(folder / "grey.jpg")
    for mode in ("RGBA", "LA", "P", "1"):
        (source if "A" in mode else colour).convert(mode).save(folder / f"{mode}.PNG")
    expected = {p.name: np.asarray(Image.open(p).convert("RGB"), int) for p in folder.iterdir()}
    Image.fromarray(np.full((48, 64), 0x8080, np.uint16)).save(folder / "16-bit.png")
    expected["16-bit.png"] = np.full((48, 64, 3), 0x80)

    feedscope("dataset", "pack", tmp_path / "in", "-o", tmp_path / "out", "--decode")
    records = read_shards(tmp_path / "out", "train")
    assert len(records) == len(expected)
    for record in records:
        name = record["image/filename"].decode()
        assert Image.open(io.BytesIO(record["image/encoded"])).mode in ("RGB", "L"), name
        assert np.abs(pixels(record) - expected[name]).max() <= 4, name


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_feedscope_reads_what_tensorflow_writes(tmp_path, compression):
    records = []
    for i in range(50):
        message = tf.train.Example()
        message.features.feature["data"].bytes_list.value.extend([noise(i * 1000).tobytes(), b""])
        message.features.feature["numbers"].int64_list.value.extend([-i, 2**40])
        message.features.feature["floats"].float_list.value.extend([0.5] * 3)
        records.append(message.SerializeToString())
    with tf.io.TFRecordWriter(str(tmp_path / "a.tfrecord"), compression) as writer:
        for record in [*records, records[7]]:
            writer.write(record)
    tf.io.TFRecordWriter(str(tmp_path / "empty.tfrecord"), compression).close()

    result = feedscope_json("dataset", "inspect", tmp_path)
    assert (result["files"], result["records"]) == (2, 51)
    assert result["compression"] == (compression.lower() or "none")
    assert result["payload_bytes"] == sum(map(len, records)) + len(records[7])
    data, floats, numbers = result["features"]
    assert (data["bytes"]["max"], data["values"]["max"], floats["values"]["min"]) == (49000, 2, 3)
    assert numbers["integers"] == {"min": -49, "max": 2**40}
    assert feedscope_json("dataset", "verify", tmp_path)["ok"]
    [group] = feedscope_json("dataset", "duplicates", tmp_path)["groups"]
    assert [sample["index"] for sample in group["samples"]] == [7, 50]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_numpys_arrays(tmp_path, save):
    arrays = {
        "half": np.zeros((3, 5), np.float16),
        "flags": np.zeros(3, bool),
        "words": np.array(["a", "bcd"]),
        "big": np.zeros((2, 2), ">i4"),
        "scalar": np.complex64(1),
        "none": np.zeros((0, 4)),
        "times": np.zeros(2, "datetime64[ns]"),
        "données": np.zeros(4, [("a", "<f4", (2, 3)), ("猫", [("c", "u1"), ("d", "U2")])]),
    }
    with pytest.warns(UserWarning, match="format 3.0"):
        save(tmp_path / "a.npz", **arrays, pickled=np.array([{}, []], object))
    found = arrays_of(tmp_path / "a.npz")
    for name, array in arrays.items():
        assert (found[name]["shape"], found[name]["bytes"]) == (list(array.shape), array.nbytes)
    assert [found[name]["dtype"] for name in ("half", "flags", "pickled")] == [
        "float16",
        "bool",
        "object",
    ]
    assert feedscope_json("dataset", "verify", tmp_path)["ok"]


def test_hdf5_chunks_compression_and_groups(tmp_path):
    with h5py.File(tmp_path / "a.data", "w", userblock_size=1024) as file:
        file.create_dataset(
            "g/x", data=noise(40, 6, 6), chunks=(8, 3, 6), compression="gzip", shuffle=True
        )
        file.create_dataset("fast", data=noise(9, 9), compression=32004, allow_unknown_filter=True)
        file.create_dataset("unwritten", (2**40, 8), "f4", chunks=(1, 8))
        file.create_dataset("sparse", (2**40, 8), "f4", chunks=(1, 8))[5] = 1
        file["scalar"] = 1.5
        file["empty"] = h5py.Empty("f")
        file["names"] = ["a", "bc"]
        file["dangling"] = h5py.SoftLink("/nowhere")
    found = arrays_of(tmp_path)
    assert sorted(found) == ["empty", "fast", "g/x", "names", "scalar", "sparse", "unwritten"]
    assert [found["g/x"][key] for key in ("dtype", "shape", "chunks", "compression")] == [
        "uint8",
        [40, 6, 6],
        [8, 3, 6],
        "shuffle, gzip 4",
    ]
    result = feedscope_json("dataset", "verify", tmp_path, status=1)
    assert result["damage"] == []
    assert [
        item["message"].split(": ")[1] for item in result["unchecked"] if item["fails_check"]
    ] == ["fast", "sparse"]
    assert "no data was ever written" in result["unchecked"][-1]["message"]


@pytest.mark.parametrize("storage", [{"fletcher32": True}, {"compression": "gzip"}])
def test_verify_names_each_damaged_hdf5_chunk(tmp_path, storage):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", data=noise(64, 64) // 64, chunks=(16, 32), **storage)
        offsets = [dataset.id.get_chunk_info(i).byte_offset for i in (2, 7)]
    whole = path.read_bytes()
    path.write_bytes(flipped(flipped(whole, offsets[0] + 50), offsets[1] + 50))
    damage = feedscope_json("dataset", "verify", path, status=1)["damage"]
    assert [fault["offset"] for fault in damage] == offsets
    path.write_bytes(whole[:-100])
    assert "truncated" in feedscope("dataset", "verify", path, status=1).stdout


def test_duplicates_between_hdf5_numpy_and_image_files(tmp_path):
    rows = noise(30, 4, 5).astype(np.float32)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("train/x", data=rows[:20], chunks=(3, 2, 5), compression="gzip")
        file["train/labels"] = np.zeros(20)
        photos = file.create_dataset("train/photos", (2,), h5py.vlen_dtype(np.uint8))
        photos[0], photos[1] = (np.frombuffer(jpeg(text), np.uint8) for text in ("a", "bc"))
    np.save(tmp_path / "val.npy", np.asfortranarray(rows[19:]))
    (tmp_path / "b.jpg").write_bytes(jpeg("bc"))
    groups = feedscope_json("dataset", "duplicates", tmp_path)["groups"]
    assert [[(s["name"], s["index"]) for s in group["samples"]] for group in groups] == [
        [("train/photos", 1), (None, None)],
        [("train/x", 19), (None, 0)],
    ]
