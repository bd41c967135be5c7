"""Fits a regression to the rows of a CSV file."""

import time

import keras
import tensorflow as tf

FEATURES = 12


def parse(text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    *features, target = tf.io.decode_csv(text, [0.0] * (FEATURES + 1))
    return tf.stack(features, axis=-1), target


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [keras.Input((FEATURES,)), keras.layers.Dense(32, activation="relu"), keras.layers.Dense(1)]
    )
    model.compile(keras.optimizers.Adam(0.01), "mse")
    return model


def main(model: keras.Model) -> None:
    start = time.perf_counter()
    lines = tf.data.TextLineDataset("table.csv")
    batches = lines.batch(512).map(parse, num_parallel_calls=tf.data.AUTOTUNE)
    history = model.fit(batches.prefetch(tf.data.AUTOTUNE), shuffle=False, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", history.history["loss"][-1])


if __name__ == "__main__":
    main(build_model())
