"""Forecasts from every window of a long recording with many channels."""

import time

import keras
import numpy as np
import tensorflow as tf

WINDOW = 256
CHANNELS = 64


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    return keras.Sequential(
        [
            keras.Input((WINDOW, CHANNELS)),
            keras.layers.Conv1D(16, 4, strides=4, activation="relu"),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(1),
        ]
    )


def main(model: keras.Model) -> None:
    recording = np.random.default_rng(0).random((16_000, CHANNELS), dtype=np.float32)
    count = len(recording) - WINDOW + 1

    start = time.perf_counter()
    series = tf.constant(recording)

    def cut(firsts: tf.Tensor) -> tf.Tensor:
        return tf.gather(series, firsts[:, tf.newaxis] + tf.range(WINDOW, dtype=tf.int64))

    windows = tf.data.Dataset.range(count).batch(128).map(cut, num_parallel_calls=2).prefetch(2)
    forecasts = model.predict(windows, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", len(forecasts), forecasts.mean(), forecasts[-1, 0])


if __name__ == "__main__":
    main(build_model())
