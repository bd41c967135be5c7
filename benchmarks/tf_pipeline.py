"""The work of `feedscope bench` in tf.data, with the settings that are worth searching."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

os.environ.update(NO_GCE_CHECK="true", TF_CPP_MIN_LOG_LEVEL="3")

import tensorflow as tf

SIDES = [f"image/object/bbox/{side}" for side in ("ymin", "xmin", "ymax", "xmax")]
FEATURES = {
    "image/encoded": tf.io.FixedLenFeature([], tf.string),
    "image/class/label": tf.io.FixedLenFeature([], tf.int64),
    **{side: tf.io.VarLenFeature(tf.float32) for side in SIDES},
}
Tensor = Any
# After a run tf.data goes on filling its buffers, which must not slow whatever is timed next.
PREFETCH_SECONDS = 0.3

tf.get_logger().setLevel("ERROR")


@dataclass(frozen=True)
class Settings:
    """A `parallel` of -1 is tf.data's AUTOTUNE, and `readers` of 0 reads on the calling thread."""

    read_bytes: int = 256 << 10
    readers: int = -1
    parallel: int = -1
    private_threads: int = 0
    normalise_batches: bool = False


def crop_and_resize(record: Tensor) -> tuple[Tensor, Tensor]:
    example = tf.io.parse_single_example(record, FEATURES)
    jpeg = example["image/encoded"]
    begin, size, _ = tf.image.sample_distorted_bounding_box(
        tf.io.extract_jpeg_shape(jpeg),
        tf.stack([example[side].values for side in SIDES], axis=1)[None],
        min_object_covered=0.1,
        aspect_ratio_range=[0.75, 1.33],
        area_range=[0.05, 1.0],
        use_image_if_no_bounding_boxes=True,
    )
    window = tf.concat([begin[:2], size[:2]], axis=0)
    image = tf.io.decode_and_crop_jpeg(jpeg, window, channels=3, dct_method="INTEGER_FAST")
    image = tf.image.random_flip_left_right(image)
    return tf.image.resize(image, [224, 224]), example["image/class/label"]


def normalise(images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    return images * (1 / 127.5) - 1, labels


def build(files: Sequence[str], batch: int, decode: bool, settings: Settings) -> Tensor:
    data = tf.data.Dataset.from_tensor_slices(list(files)).shuffle(len(files))
    data = data.interleave(
        lambda path: tf.data.TFRecordDataset(path, buffer_size=settings.read_bytes),
        cycle_length=10,
        num_parallel_calls=settings.readers or None,
    )
    data = data.shuffle(10_000).repeat()
    if decode and settings.normalise_batches:
        data = data.map(crop_and_resize, settings.parallel).batch(batch, drop_remainder=True)
        data = data.map(normalise, settings.parallel)
    elif decode:
        data = data.map(lambda record: normalise(*crop_and_resize(record)), settings.parallel)
        data = data.batch(batch, drop_remainder=True)
    else:
        data = data.batch(batch, drop_remainder=True)
    options = tf.data.Options()
    options.deterministic = False
    if settings.private_threads:
        options.threading.private_threadpool_size = settings.private_threads
    options.threading.max_intra_op_parallelism = 1
    return data.prefetch(4).with_options(options)


def timer(data: Tensor, batch: int, warmup_steps: int, steps: int) -> Callable[[], float]:
    """Gives samples a second at each call, from one iterator that stays warm between calls.

    The batches are taken inside a graph, so that Python's own loop costs nothing.
    """
    iterator = iter(data)

    def take(count: Tensor) -> None:
        tf.while_loop(
            lambda step: step < count,
            lambda step: (step + tf.minimum(tf.size(tf.nest.flatten(next(iterator))[0]), 1),),
            (0,),
        )

    graph = tf.function(take, autograph=False)

    def measure() -> float:
        graph(tf.constant(warmup_steps))
        start = time.perf_counter()
        graph(tf.constant(steps))
        rate = batch * steps / (time.perf_counter() - start)
        time.sleep(PREFETCH_SECONDS)
        return rate

    return measure
