"""Evaluates a convolutional network on a test set."""

import time

import keras
import numpy as np

IMAGES = 4096
BATCH_SIZE = IMAGES


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((48, 48, 1)),
            keras.layers.Conv2D(64, 3, activation="relu"),
            keras.layers.MaxPooling2D(),
            keras.layers.Conv2D(16, 3, strides=2, activation="relu"),
            keras.layers.GlobalAveragePooling2D(),
            keras.layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile(loss="sparse_categorical_crossentropy")
    return model


def main(model: keras.Model) -> None:
    random = np.random.default_rng(0)
    images = random.standard_normal((IMAGES, 48, 48, 1), dtype=np.float32)
    labels = random.integers(10, size=IMAGES)

    start = time.perf_counter()
    loss = model.evaluate(images, labels, batch_size=BATCH_SIZE, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss)


if __name__ == "__main__":
    main(build_model())
