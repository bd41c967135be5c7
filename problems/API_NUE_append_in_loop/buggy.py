"""Embeds a collection batch by batch, and finds the item nearest to the first."""

import time

import keras
import numpy as np

BATCHES = 350
WIDTH = 256


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    return keras.Sequential(
        [keras.Input((64,)), keras.layers.Dense(256, activation="relu"), keras.layers.Dense(WIDTH)]
    )


def main(model: keras.Model) -> None:
    items = np.random.default_rng(0).standard_normal((BATCHES, 256, 64), dtype=np.float32)

    start = time.perf_counter()
    embeddings = np.empty((0, WIDTH), np.float32)
    for batch in items:
        step_start = time.perf_counter()
        embedded = model.predict_on_batch(batch)
        embeddings = np.append(embeddings, embedded, axis=0)
        print(f"step: {time.perf_counter() - step_start:.6f}")
    similarities = embeddings[1:] @ embeddings[0]
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", len(embeddings), similarities.max(), similarities.mean())


if __name__ == "__main__":
    main(build_model())
