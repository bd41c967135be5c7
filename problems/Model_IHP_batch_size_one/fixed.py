"""Trains a classifier of rows and prints its accuracy on rows that it has not seen."""

import time

import keras
import numpy as np

BATCH_SIZE = 64


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((20,)),
            keras.layers.Dense(64, activation="relu"),
            keras.layers.Dense(1, activation="sigmoid"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.005), "binary_crossentropy")
    return model


def main(model: keras.Model) -> None:
    random = np.random.default_rng(0)
    rows = random.standard_normal((4072, 20), dtype=np.float32)
    labels = (rows @ random.normal(size=20) > 0).astype(np.float32)

    start = time.perf_counter()
    model.fit(rows[1000:], labels[1000:], batch_size=BATCH_SIZE, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    predictions = model.predict_on_batch(rows[:1000])[:, 0] > 0.5
    print("result:", np.mean(predictions == labels[:1000]))


if __name__ == "__main__":
    main(build_model())
