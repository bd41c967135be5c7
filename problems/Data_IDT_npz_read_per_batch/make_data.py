"""Writes features and targets into one uncompressed archive."""

import numpy as np

features = np.random.default_rng(0).standard_normal((16_384, 256), dtype=np.float32)
np.savez("train.npz", features=features, targets=features[:, :4].sum(axis=1))
