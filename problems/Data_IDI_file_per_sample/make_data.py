"""Writes the same features twice: as one file for each sample, and as one array."""

from pathlib import Path

import numpy as np

features = np.random.default_rng(0).standard_normal((8192, 64), dtype=np.float32)
np.save("features.npy", features)
np.save("labels.npy", features[:, :4].argmax(axis=1))
Path("features").mkdir(exist_ok=True)
for row, sample in enumerate(features):
    np.save(f"features/{row:05}.npy", sample)
