"""Trains a classifier until its loss is low enough."""

import time

import keras
import numpy as np

LEARNING_RATE = 0.0002
TARGET_LOSS = 0.35


class StopAtTarget(keras.callbacks.Callback):
    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        self.model.stop_training = logs["loss"] < TARGET_LOSS


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((20,)),
            keras.layers.Dense(64, activation="relu"),
            keras.layers.Dense(4, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(LEARNING_RATE), "sparse_categorical_crossentropy")
    return model


def main(model: keras.Model) -> None:
    features = np.random.default_rng(0).standard_normal((9192, 20), dtype=np.float32)
    labels = features[:, :4].argmax(axis=1)

    start = time.perf_counter()
    history = model.fit(
        features[:8192], labels[:8192], 64, epochs=500, callbacks=[StopAtTarget()], verbose=0
    )
    print(f"seconds: {time.perf_counter() - start:.4f}")
    guesses = model.predict(features[8192:], verbose=0).argmax(axis=1)
    print("result:", len(history.epoch), np.mean(guesses == labels[8192:]))


if __name__ == "__main__":
    main(build_model())
