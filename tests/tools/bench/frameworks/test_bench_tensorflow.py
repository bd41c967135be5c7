"""bench's images against TensorFlow's, and its reading of what TensorFlow and NumPy write."""

import io
import re

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from bench_data import ONE_EPOCH, RAW, consumed, generate, synth
from harness import ROOT, feedscope, feedscope_json

# In the 255 levels of a pixel. Both sides use libjpeg-turbo's fast DCT, so only rounding differs.
TOLERANCE = 0.05
# TensorFlow and libjpeg round the conversion from CMYK differently.
CMYK_TOLERANCE = 6


def feature(value):
    if isinstance(value, bytes):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=[value]))
    if isinstance(value, int):
        return tf.train.Feature(int64_list=tf.train.Int64List(value=[value]))
    return tf.train.Feature(float_list=tf.train.FloatList(value=value))


def write_records(path, images, compression="", **more):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for label, image in enumerate(images):
            values = {"image/encoded": image, "image/class/label": label}
            values.update({f"image/object/bbox/{side}": value for side, value in more.items()})
            features = tf.train.Features(feature={k: feature(v) for k, v in values.items()})
            writer.write(tf.train.Example(features=features).SerializeToString())


def saved_levels(folder, scratch, *flags):
    """The images that bench makes, back on the scale of 0 to 255."""
    saved = scratch / "images.npy"
    feedscope("bench", f"--data_dir={folder}", *ONE_EPOCH, f"--save_images={saved}", *flags)
    return (np.load(saved) + 1) * 127.5


def evaluation_image(encoded, method, size=224):
    """What tf_cnn_benchmarks gives its model, before the scaling to -1..1."""
    image = tf.io.decode_jpeg(encoded, channels=3, dct_method="INTEGER_FAST")
    shape = tf.cast(tf.shape(image)[:2], tf.float32)
    scaled = tf.cast(shape * tf.reduce_max(size / shape) * 1.145, tf.int32)
    methods = tf.compat.v1.image.ResizeMethod
    name = "NEAREST_NEIGHBOR" if method == "nearest" else method.upper()
    image = tf.compat.v1.image.resize_images(image, scaled, getattr(methods, name))
    top, left = (scaled.numpy() - size) // 2
    return image.numpy()[top : top + size, left : left + size].astype(np.float32)


def encode(image, form="JPEG", **options):
    out = io.BytesIO()
    image.save(out, form, **options)
    return out.getvalue()


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    return Image.open(io.BytesIO(synth(tmp_path_factory.mktemp("photo"), 2, 500, 375)[0]))


@pytest.mark.parametrize("method", ["bilinear", "nearest", "bicubic", "area"])
def test_evaluation_images_match_tensorflows(photo, tmp_path, method):
    images = [
        encode(photo, quality=90),
        encode(photo, quality=100, subsampling=0, optimize=True),
        encode(photo, subsampling=1, restart_marker_blocks=5),
        encode(photo, progressive=True),
        encode(photo.convert("L")),
        encode(photo, "PNG"),
        *(encode(photo.resize(size)) for size in [(333, 500), (1601, 1203), (75, 56), (256, 256)]),
        encode(photo.resize((1, 1))),
        encode(photo.convert("CMYK")),
    ]
    write_records(tmp_path / "validation-00000-of-00001", images)
    ours = saved_levels(tmp_path, tmp_path, "--eval", f"--resize_method={method}")
    theirs = np.stack([evaluation_image(image, method) for image in images])
    differences = np.abs(ours - theirs).max(axis=(1, 2, 3))
    assert differences[:-1].max() < TOLERANCE, differences
    assert differences[-1] < CMYK_TOLERANCE


def test_round_robin_goes_by_the_place_in_the_batch(photo, tmp_path):
    image = encode(photo)
    write_records(tmp_path / "validation-00000-of-00001", [image] * 7)
    flags = ("--eval", "--resize_method=round_robin", "--batch_size=5")
    turns = ["nearest", "bilinear", "bicubic", "area", "nearest", "nearest", "bilinear"]
    theirs = np.stack([evaluation_image(image, method) for method in turns])
    assert np.abs(saved_levels(tmp_path, tmp_path, *flags) - theirs).max() < TOLERANCE


@pytest.mark.parametrize("size", [(500, 375), (224, 225), (112, 150)])
def test_crop_keeps_the_middle_and_enlarges_only_what_is_too_small(photo, tmp_path, size):
    encoded = encode(photo.resize(size))
    write_records(tmp_path / "train-00000-of-00001", [encoded] * 4)
    image = tf.io.decode_jpeg(encoded, channels=3, dct_method="INTEGER_FAST")
    if size[0] < 224:
        image = tf.compat.v1.image.resize_images(image, (300, 224))
    theirs = tf.image.resize_with_crop_or_pad(image, 224, 224).numpy()
    ours = saved_levels(tmp_path, tmp_path, "--resize_method=crop")
    assert np.abs(ours - theirs).max() < TOLERANCE


def test_the_validation_shards_of_tf_cnn_benchmarks_match_too(tmp_path):
    shard = ROOT.parent / "shared" / "data" / "tfrecord" / "validation-00000-of-00002"
    if not shard.exists():
        pytest.skip(f"{shard} is absent")
    ours = saved_levels(shard, tmp_path, "--eval")
    records = list(tf.data.TFRecordDataset(str(shard)).as_numpy_iterator())
    assert len(records) == len(ours) > 0
    for image, record in zip(ours, records):
        encoded = tf.train.Example.FromString(record).features.feature["image/encoded"]
        theirs = evaluation_image(encoded.bytes_list.value[0], "bilinear")
        assert np.abs(image - theirs).max() < TOLERANCE


@pytest.mark.parametrize("box", [None, (0.0, 0.0, 0.2, 0.3)], ids=["whole", "boxed"])
def test_training_crops_are_spread_as_tensorflows_are(tmp_path, box):
    """Each pixel's red and green are its own column and row, so a crop shows where it was."""
    width, height, size, count = 250, 188, 32, 3000
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[..., 0], pixels[..., 1] = np.meshgrid(np.arange(width), np.arange(height))
    sides = dict(zip(("ymin", "xmin", "ymax", "xmax"), ([side] for side in box or ())))
    png = encode(Image.fromarray(pixels), "PNG")
    write_records(tmp_path / "train-00000-of-00001", [png], **sides)
    flags = (f"--num_epochs={count}", f"--image_size={size}")
    ours = saved_levels(tmp_path, tmp_path, *flags)
    first, last = ours[:, 0, 0, :2], ours[:, -1, -1, :2]
    extents = np.abs(last - first) * size / (size - 1)
    assert np.mean(last[:, 0] < first[:, 0]) == pytest.approx(0.5, abs=0.04)

    def draw(seed):
        begin, extent, _ = tf.image.stateless_sample_distorted_bounding_box(
            [height, width, 3],
            tf.reshape(tf.constant(box or (), tf.float32), [1, -1, 4]),
            [seed, 1],
            use_image_if_no_bounding_boxes=True,
        )
        return begin[0], extent[0], extent[1]

    theirs = np.array(list(tf.data.Dataset.range(count).map(draw).as_numpy_iterator()))
    for column, values in enumerate((first[:, 1], extents[:, 1], extents[:, 0])):
        quartiles = [np.percentile(each, [25, 50, 75]) for each in (values, theirs[:, column])]
        assert quartiles[0] == pytest.approx(quartiles[1], abs=5)


def test_distortion_keeps_to_its_range_of_brightness(tmp_path):
    grey = encode(Image.new("RGB", (8, 8), (128, 128, 128)), "PNG")
    write_records(tmp_path / "train-00000-of-00001", [grey])
    flags = ("--num_epochs=500", "--image_size=4", "--distortions")
    shifts = saved_levels(tmp_path, tmp_path, *flags) - 128
    assert -32.1 < shifts.min() < -30
    assert 30 < shifts.max() < 32.1


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_it_reads_what_tensorflow_writes(photo, tmp_path, compression):
    write_records(tmp_path / "train-00000-of-00001", [encode(photo)] * 20, compression)
    labels = [int(row["label"]) for row in consumed(tmp_path, *ONE_EPOCH)]
    assert sorted(labels) == list(range(20))


def test_it_reads_what_numpy_writes_and_the_frameworks_read_its_data(tmp_path):
    volume = np.arange(100_000, dtype=np.float32).reshape(10, 100, 100)
    np.savez(tmp_path / "stored.npz", x=volume, y=np.array([1]))
    np.savez_compressed(tmp_path / "deflated.npz", x=volume, y=np.array(["text"]))
    assert len(consumed(tmp_path, *ONE_EPOCH)) == 2

    shape = ("--files=1", "--sample-size=5000")
    (arrays,) = generate("unet3d", tmp_path / "unet3d", *shape).glob("train/*")
    with np.load(arrays) as loaded:
        assert loaded["x"].dtype == np.uint8
        assert loaded["y"].tolist() == [0]
    (shard,) = generate("resnet50", tmp_path / "resnet50", *shape).glob("train/*")
    records = list(tf.data.TFRecordDataset(str(shard)).as_numpy_iterator())
    assert len(records) == 1251
    image = tf.train.Example.FromString(records[0]).features.feature["image"]
    assert len(image.bytes_list.value[0]) == 5000


def test_the_tf_data_code_that_tune_prints_runs(tmp_path):
    generate("resnet50", tmp_path, "--files=4", "--samples-per-file=16", "--sample-size=100")
    text = feedscope("tune", f"--data_dir={tmp_path}", RAW, "--time_budget=1").stdout
    code = re.search(r"tf\.data:\n(.*?)\n\n", text, re.DOTALL).group(1)
    files = tf.data.Dataset.list_files(str(tmp_path / "train" / "*"))
    batches = list(eval(f"({code})", {"tf": tf, "files": files}))
    plan = feedscope_json("bench", f"--data_dir={tmp_path}", RAW, "--dry_run")["plan"]
    assert [len(batch) for batch in batches] == [plan["step_samples"]] * 2
