"""Turns colour-coded segmentation masks into class numbers, and weighs the classes."""

import time
from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image

COLOURS = [(0, 0, 0), (128, 0, 0), (0, 128, 0), (0, 0, 128), (128, 128, 0)]


def to_classes(mask: npt.NDArray[np.uint8]) -> npt.NDArray[np.uint8]:
    classes = np.zeros(mask.shape[:2], np.uint8)
    for number, (red, green, blue) in enumerate(COLOURS):
        classes[(mask[..., 0] == red) & (mask[..., 1] == green) & (mask[..., 2] == blue)] = number
    return classes


def main() -> None:
    start = time.perf_counter()
    counts = np.zeros(len(COLOURS), np.int64)
    for path in sorted(Path("masks").glob("*.png")):
        with Image.open(path) as mask:
            classes = to_classes(np.asarray(mask))
        counts += np.bincount(classes.ravel(), minlength=len(COLOURS))
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", *(counts.mean() / counts))


if __name__ == "__main__":
    main()
