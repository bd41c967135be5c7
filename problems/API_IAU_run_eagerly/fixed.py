"""Fits a small regression with Keras."""

import time

import keras
import numpy as np


def main() -> None:
    keras.utils.set_random_seed(0)
    rows = np.random.default_rng(0).standard_normal((4800, 16), dtype=np.float32)
    model = keras.Sequential(
        [keras.Input((16,)), keras.layers.Dense(64, activation="relu"), keras.layers.Dense(1)]
    )
    model.compile(optimizer="adam", loss="mse")

    start = time.perf_counter()
    history = model.fit(rows, rows[:, :1] * rows[:, 1:2], batch_size=32, shuffle=False, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", history.history["loss"][-1])


if __name__ == "__main__":
    main()
