"""Extracts features from randomly compressed and cropped copies of some images."""

import time

import keras
import numpy as np
import tensorflow as tf

SIDE = 256


def degrade(image: tf.Tensor) -> tf.Tensor:
    # An image that has been passed around is compressed several times.
    for _ in range(3):
        image = tf.image.random_jpeg_quality(image, 60, 95)
    return tf.image.random_crop(image, (64, 64, 3))


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    return keras.Sequential(
        [
            keras.Input((64, 64, 3)),
            keras.layers.Rescaling(1 / 255),
            keras.layers.Conv2D(8, 3, strides=2, activation="relu"),
            keras.layers.GlobalAveragePooling2D(),
        ]
    )


def main(model: keras.Model) -> None:
    images = np.random.default_rng(0).integers(256, size=(64, SIDE, SIDE, 3), dtype=np.uint8)

    start = time.perf_counter()
    copies = tf.data.Dataset.from_tensor_slices(images).repeat(20)
    degraded = copies.map(degrade, num_parallel_calls=tf.data.AUTOTUNE)
    outputs = model.predict(degraded.batch(32).prefetch(tf.data.AUTOTUNE), verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", len(outputs), outputs.mean())


if __name__ == "__main__":
    main(build_model())
