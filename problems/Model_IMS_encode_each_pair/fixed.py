"""Compares each query image with each image of a gallery, by a shared encoder."""

import time

import keras
import numpy as np

SHAPE = (32, 32, 3)


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    return keras.Sequential(
        [
            keras.Input(SHAPE),
            keras.layers.Conv2D(32, 3, activation="relu"),
            keras.layers.Conv2D(32, 3, strides=2, activation="relu"),
            keras.layers.GlobalMaxPooling2D(),
            keras.layers.Dense(16),
            keras.layers.UnitNormalization(),
        ]
    )


def main(model: keras.Model) -> None:
    random = np.random.default_rng(0)
    queries = random.standard_normal((64, *SHAPE), dtype=np.float32)
    gallery = random.standard_normal((320, *SHAPE), dtype=np.float32)

    start = time.perf_counter()
    query_codes = model.predict(queries, batch_size=64, verbose=0)
    gallery_codes = model.predict(gallery, batch_size=64, verbose=0)
    similarity = query_codes @ gallery_codes.T
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", similarity.mean(), similarity.min(), similarity[3, 100])


if __name__ == "__main__":
    main(build_model())
