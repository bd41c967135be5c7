"""Scores a table of applicants with a small network."""

import time

import keras
import numpy as np


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    return keras.Sequential(
        [
            keras.Input((20,)),
            keras.layers.Dense(64, activation="relu"),
            keras.layers.Dense(1, activation="sigmoid"),
        ]
    )


def main(model: keras.Model) -> None:
    rows = np.random.default_rng(0).standard_normal((64, 20), dtype=np.float32)

    start = time.perf_counter()
    scores = model.predict(rows, batch_size=64, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", scores.mean(), scores[0, 0], scores[-1, 0])


if __name__ == "__main__":
    main(build_model())
