"""Fits a regression with a loss that costs more when the forecast is too low."""

import time

import keras
import numpy as np
import tensorflow as tf

BATCH_SIZE = 128


def lopsided_loss(wanted: tf.Tensor, forecast: tf.Tensor) -> tf.Tensor:
    total = 0.0
    for row in range(BATCH_SIZE):
        shortfall = wanted[row, 0] - forecast[row, 0]
        total += tf.maximum(0.9 * shortfall, -0.1 * shortfall)
    return total / BATCH_SIZE


def main() -> None:
    keras.utils.set_random_seed(0)
    rows = np.random.default_rng(0).standard_normal((40 * BATCH_SIZE, 16), dtype=np.float32)
    model = keras.Sequential(
        [keras.Input((16,)), keras.layers.Dense(64, activation="relu"), keras.layers.Dense(1)]
    )
    model.compile(optimizer="sgd", loss=lopsided_loss)

    start = time.perf_counter()
    history = model.fit(
        rows, rows[:, :1], batch_size=BATCH_SIZE, epochs=3, shuffle=False, verbose=0
    )
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", history.history["loss"][-1])


if __name__ == "__main__":
    main()
