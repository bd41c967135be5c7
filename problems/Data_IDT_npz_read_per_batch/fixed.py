"""Fits a regression to the arrays of an .npz file."""

import time

import keras
import numpy as np
import numpy.typing as npt

BATCH_SIZE = 128
Array = npt.NDArray[np.float32]


class Batches(keras.utils.PyDataset):
    def __init__(self, path: str) -> None:
        super().__init__()
        with np.load(path) as archive:
            self.arrays = dict(archive)
        self.count = len(self.arrays["targets"]) // BATCH_SIZE

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Array, Array]:
        rows = slice(index * BATCH_SIZE, (index + 1) * BATCH_SIZE)
        return self.arrays["features"][rows], self.arrays["targets"][rows]


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [keras.Input((256,)), keras.layers.Dense(64, activation="relu"), keras.layers.Dense(1)]
    )
    model.compile("adam", "mse")
    return model


def main(model: keras.Model) -> None:
    start = time.perf_counter()
    history = model.fit(Batches("train.npz"), shuffle=False, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", history.history["loss"][-1])


if __name__ == "__main__":
    main(build_model())
