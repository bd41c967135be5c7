"""Classifies small images with a network that takes them at 32 x 32."""

import time

import keras
import numpy as np
import tensorflow as tf

SIZE = (32, 32)


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    return keras.Sequential(
        [
            keras.Input((*SIZE, 1)),
            keras.layers.Rescaling(1 / 255),
            keras.layers.Conv2D(8, 3, strides=2, activation="relu"),
            keras.layers.GlobalAveragePooling2D(),
            keras.layers.Dense(10, activation="softmax"),
        ]
    )


def main(model: keras.Model) -> None:
    images = np.random.default_rng(0).integers(256, size=(12_000, 28, 28, 1), dtype=np.uint8)

    start = time.perf_counter()
    resized = np.stack([tf.image.resize(image, SIZE).numpy() for image in images])
    probabilities = model.predict(resized, batch_size=256, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", *probabilities.mean(axis=0), *probabilities[-1])


if __name__ == "__main__":
    main(build_model())
