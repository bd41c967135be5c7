"""Trains a classifier of textures and prints its accuracy on images that it has not seen."""

import time

import keras
import numpy as np

KERNEL = 3


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((32, 32, 1)),
            keras.layers.Conv2D(32, KERNEL, padding="same", activation="relu"),
            keras.layers.Conv2D(32, KERNEL, padding="same", activation="relu"),
            keras.layers.GlobalAveragePooling2D(),
            keras.layers.Dense(2, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy")
    return model


def main(model: keras.Model) -> None:
    with np.load("stripes.npz") as archive:
        images, labels = archive["images"], archive["labels"]

    start = time.perf_counter()
    model.fit(images[128:], labels[128:], batch_size=32, epochs=1, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    predictions = model.predict_on_batch(images[:128]).argmax(axis=1)
    print("result:", np.mean(predictions == labels[:128]))


if __name__ == "__main__":
    main(build_model())
