"""Trains a classifier on shuffled images that it reads from a compressed HDF5 file."""

import time

import h5py
import keras
import numpy as np
import numpy.typing as npt

PATH = "guessed_chunks.h5"
BATCH_SIZE = 32


class Batches(keras.utils.PyDataset):
    def __init__(self, file: h5py.File) -> None:
        super().__init__()
        self.images = file["images"]
        self.labels = file["labels"][:]
        self.order = np.random.default_rng(0).permutation(len(self.labels)).reshape(-1, BATCH_SIZE)

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, index: int) -> tuple[npt.NDArray[np.uint8], npt.NDArray[np.int64]]:
        rows = self.order[index]
        return np.stack([self.images[row] for row in rows]), self.labels[rows]


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((32, 32, 3)),
            keras.layers.Rescaling(1 / 255),
            keras.layers.Conv2D(8, 3, strides=2, activation="relu"),
            keras.layers.GlobalAveragePooling2D(),
            keras.layers.Dense(4, activation="softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy")
    return model


def main(model: keras.Model) -> None:
    start = time.perf_counter()
    with h5py.File(PATH) as file:
        history = model.fit(Batches(file), shuffle=False, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", history.history["loss"][-1])


if __name__ == "__main__":
    main(build_model())
