"""Writes the same images twice: in the chunks that h5py guesses, and in one chunk for each."""

import h5py
import numpy as np

COUNT = 1280

random = np.random.default_rng(0)
labels = random.integers(4, size=COUNT)
images = random.integers(32, size=(COUNT, 32, 32, 3), dtype=np.uint8)
images += (60 * labels).astype(np.uint8)[:, None, None, None]
for path, chunks in (("guessed_chunks.h5", None), ("chunk_per_image.h5", (1, 32, 32, 3))):
    with h5py.File(path, "w") as file:
        file.create_dataset("images", data=images, chunks=chunks, compression="gzip")
        file["labels"] = labels
