"""Writes smooth pictures at a camera's twelve megapixels, and copies at the model's size."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

DISTINCT = 8

random = np.random.default_rng(0)
Path("camera").mkdir(exist_ok=True)
Path("resized").mkdir(exist_ok=True)
for index in range(DISTINCT):
    colours = Image.fromarray(random.integers(256, size=(12, 16, 3), dtype=np.uint8))
    picture = colours.resize((4000, 3000), Image.Resampling.BILINEAR)
    picture.save(f"camera/{index:03}.jpg", quality=92)
    picture.resize((128, 96)).save(f"resized/{index:03}.jpg", quality=92)
# Copies cost as much to decode as new pictures, and far less to make.
for index in range(DISTINCT, 128):
    for folder in ("camera", "resized"):
        shutil.copyfile(f"{folder}/{index % DISTINCT:03}.jpg", f"{folder}/{index:03}.jpg")
