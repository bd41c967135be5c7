"""Trains a classifier of texts, given as the numbers of their words."""

import time

import keras
import numpy as np

VOCABULARY = 2000
TABLE_ROWS = VOCABULARY


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((20,), dtype="int32"),
            keras.layers.Embedding(TABLE_ROWS, 16, embeddings_initializer="zeros"),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(1, activation="sigmoid"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy")
    return model


def main(model: keras.Model) -> None:
    texts = np.random.default_rng(0).integers(VOCABULARY, size=(8192, 20), dtype=np.int32)
    labels = (texts.mean(axis=1) > VOCABULARY / 2).astype(np.float32)

    start = time.perf_counter()
    history = model.fit(texts, labels, batch_size=128, shuffle=False, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", history.history["loss"][-1])


if __name__ == "__main__":
    main(build_model())
