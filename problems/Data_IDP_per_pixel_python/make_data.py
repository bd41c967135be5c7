"""Writes masks made of blocks of five colours."""

from pathlib import Path

import numpy as np
from PIL import Image

COLOURS = np.array([(0, 0, 0), (128, 0, 0), (0, 128, 0), (0, 0, 128), (128, 128, 0)], np.uint8)

random = np.random.default_rng(0)
Path("masks").mkdir(exist_ok=True)
for index in range(24):
    blocks = random.choice(len(COLOURS), size=(8, 8), p=[0.5, 0.2, 0.15, 0.1, 0.05])
    classes = blocks.repeat(32, axis=0).repeat(32, axis=1)
    Image.fromarray(COLOURS[classes]).save(f"masks/{index:02}.png")
