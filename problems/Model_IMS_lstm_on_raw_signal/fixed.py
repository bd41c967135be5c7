"""Trains a recurrent network to tell the pitch of noisy signals."""

import time

import keras
import numpy as np

SAMPLES = 1024


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((SAMPLES, 1)),
            keras.layers.Conv1D(16, 32, strides=32, activation="relu"),
            keras.layers.LSTM(32),
            keras.layers.Dense(2, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    return model


def main(model: keras.Model) -> None:
    random = np.random.default_rng(0)
    labels = random.integers(2, size=1088)
    phases = np.outer(0.2 + 0.6 * labels, np.arange(SAMPLES)) + random.uniform(0, 7, (1088, 1))
    signals = (np.sin(phases) + random.normal(0, 0.3, phases.shape)).astype(np.float32)[..., None]

    start = time.perf_counter()
    model.fit(signals[:960], labels[:960], batch_size=32, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    guesses = model.predict(signals[960:], verbose=0).argmax(axis=1)
    print("result:", np.mean(guesses == labels[960:]))


if __name__ == "__main__":
    main(build_model())
