"""Compares each query image with each image of a gallery, by a shared encoder."""

import time

import keras
import numpy as np
import tensorflow as tf

SHAPE = (32, 32, 3)


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    encoder = keras.Sequential(
        [
            keras.Input(SHAPE),
            keras.layers.Conv2D(32, 3, activation="relu"),
            keras.layers.Conv2D(32, 3, strides=2, activation="relu"),
            keras.layers.GlobalMaxPooling2D(),
            keras.layers.Dense(16),
            keras.layers.UnitNormalization(),
        ]
    )
    left, right = keras.Input(SHAPE), keras.Input(SHAPE)
    return keras.Model([left, right], keras.layers.Dot(axes=1)([encoder(left), encoder(right)]))


def main(model: keras.Model) -> None:
    random = np.random.default_rng(0)
    queries = random.standard_normal((64, *SHAPE), dtype=np.float32)
    gallery = random.standard_normal((320, *SHAPE), dtype=np.float32)

    start = time.perf_counter()

    def pair_up(pairs: tf.Tensor) -> tuple[tuple[tf.Tensor, tf.Tensor]]:
        query, entry = pairs // len(gallery), pairs % len(gallery)
        return ((tf.gather(queries, query), tf.gather(gallery, entry)),)

    pairs = tf.data.Dataset.range(len(queries) * len(gallery)).batch(64)
    pairs = pairs.map(pair_up, num_parallel_calls=tf.data.AUTOTUNE).prefetch(tf.data.AUTOTUNE)
    similarity = model.predict(pairs, verbose=0).reshape(len(queries), len(gallery))
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", similarity.mean(), similarity.min(), similarity[3, 100])


if __name__ == "__main__":
    main(build_model())
