"""Fits a regression for a fixed number of steps, on batches drawn at random."""

import time

import keras
import numpy as np
import tensorflow as tf

ROWS = 10_000
STEPS = 200


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [keras.Input((16,)), keras.layers.Dense(32, activation="relu"), keras.layers.Dense(1)]
    )
    model.compile(keras.optimizers.SGD(0.02), "mse")
    return model


def main(model: keras.Model) -> None:
    features = np.random.default_rng(0).standard_normal((ROWS, 16), dtype=np.float32)
    targets = features.sum(axis=1, keepdims=True) / 4
    rows = tf.data.Dataset.from_tensor_slices((features, targets))
    batches = rows.shuffle(ROWS, seed=0).repeat().batch(64)

    start = time.perf_counter()
    for _ in range(STEPS):
        model.train_on_batch(*next(iter(batches)))
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", np.mean(np.square(model(features).numpy() - targets)))


if __name__ == "__main__":
    main(build_model())
