"""The input pipeline: shards, records, decoded images, batches."""

from __future__ import annotations

import os
from argparse import Namespace

import tensorflow as tf

CHANNEL_MEANS = (123.68, 116.78, 103.94)
BOX_SIDES = [f"image/object/bbox/{side}" for side in ("ymin", "xmin", "ymax", "xmax")]
CENTRAL_SHARE = 224 / 256


def random_window(shape: tf.Tensor, example: dict[str, tf.SparseTensor]) -> tf.Tensor:
    """From 5% to all of the image, near square, over some of a bounding box if there are any."""
    boxes = tf.stack([example[side].values for side in BOX_SIDES], axis=1)
    corner, extent, _ = tf.image.sample_distorted_bounding_box(
        shape,
        boxes[tf.newaxis],
        min_object_covered=0.1,
        aspect_ratio_range=(0.75, 1.33),
        area_range=(0.05, 1.0),
        use_image_if_no_bounding_boxes=True,
    )
    return tf.concat([corner[:2], extent[:2]], axis=0)


def central_window(shape: tf.Tensor) -> tf.Tensor:
    shorter = tf.cast(tf.reduce_min(shape[:2]), tf.float32)
    side = tf.maximum(tf.cast(shorter * CENTRAL_SHARE, tf.int32), 1)
    return tf.stack([(shape[0] - side) // 2, (shape[1] - side) // 2, side, side])


def decode(
    record: tf.Tensor, size: int, first_label: int, is_training: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    features = {
        "image/encoded": tf.io.FixedLenFeature([], tf.string),
        "image/class/label": tf.io.FixedLenFeature([], tf.int64),
        **{side: tf.io.VarLenFeature(tf.float32) for side in BOX_SIDES},
    }
    example = tf.io.parse_single_example(record, features)
    jpeg = example["image/encoded"]
    shape = tf.io.extract_jpeg_shape(jpeg)
    window = random_window(shape, example) if is_training else central_window(shape)
    image = tf.io.decode_and_crop_jpeg(jpeg, window, channels=3)
    if is_training:
        image = tf.image.random_flip_left_right(image)
    image = tf.image.resize(image, (size, size)) - CHANNEL_MEANS
    return image, example["image/class/label"] - first_label


def read_records(
    paths: list[str], compression: str, options: Namespace, shuffles: bool, share: tuple[int, int]
) -> tf.data.Dataset:
    """`share` is the number of workers and this one's index."""
    workers, index = share
    by_file = len(paths) >= workers
    own = paths[index::workers] if by_file else paths
    files = tf.data.Dataset.from_tensor_slices([os.fsencode(path) for path in own])
    # Workers that take records in turn must all see them in one order.
    if shuffles and by_file:
        files = files.shuffle(len(own))
    cycle = options.datasets_parallel_interleave_cycle_length
    is_sloppy = options.datasets_sloppy_parallel_interleave and cycle > 1 and by_file
    records = files.interleave(
        lambda path: tf.data.TFRecordDataset(path, compression, buffer_size=options.read_size),
        cycle_length=cycle,
        num_parallel_calls=cycle if cycle > 1 else None,
        deterministic=False if is_sloppy else None,
    )
    if not by_file:
        records = records.shard(workers, index)
    if options.datasets_use_caching:
        records = records.cache()
    if shuffles and options.shuffle_buffer_size > 1:
        records = records.shuffle(options.shuffle_buffer_size)
    return records


def make_batches(
    records: tf.data.Dataset,
    options: Namespace,
    first_label: int,
    is_training: bool,
    drops_rest: bool,
) -> tf.data.Dataset:
    batches = records.map(
        lambda record: decode(record, options.image_size, first_label, is_training),
        num_parallel_calls=options.datasets_num_private_threads or tf.data.AUTOTUNE,
    ).batch(options.batch_size, drop_remainder=drops_rest)
    if options.datasets_prefetch_buffer_size:
        batches = batches.prefetch(options.datasets_prefetch_buffer_size)
    return without_auto_sharding(batches)


def fake_batches(options: Namespace, classes: int) -> tf.data.Dataset:
    """One batch of noise, again and again."""
    shape = (options.batch_size, options.image_size, options.image_size, 3)
    images = tf.random.uniform(shape, -128, 128)
    labels = tf.random.uniform(shape[:1], 0, classes, tf.int64)
    return without_auto_sharding(tf.data.Dataset.from_tensors((images, labels)).repeat())


def without_auto_sharding(batches: tf.data.Dataset) -> tf.data.Dataset:
    """A strategy then only cuts each batch up among the replicas."""
    settings = tf.data.Options()
    settings.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    return batches.with_options(settings)
