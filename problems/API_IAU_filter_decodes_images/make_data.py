"""Writes a dataset of photos, each with a label."""

import io

import datasets
import numpy as np
from PIL import Image

noise = np.random.default_rng(0).integers(256, size=(12, 16, 3), dtype=np.uint8)
encoded = io.BytesIO()
Image.fromarray(noise).resize((1024, 768)).save(encoded, "JPEG", quality=50)
rows = {"image": [{"bytes": encoded.getvalue()}] * 800, "label": [i % 10 for i in range(800)]}
datasets.Dataset.from_dict(rows).cast_column("image", datasets.Image()).save_to_disk("photos")
