"""Forecasts from every window of a long recording with many channels."""

import time

import keras
import numpy as np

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
    windows = np.array([recording[first : first + WINDOW] for first in range(count)])
    forecasts = model.predict(windows, batch_size=128, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", len(forecasts), forecasts.mean(), forecasts[-1, 0])


if __name__ == "__main__":
    main(build_model())
