"""Writes noisy images whose stripes run either across or down."""

import numpy as np

SIDE = 48

random = np.random.default_rng(0)
labels = random.integers(2, size=896)
waves = np.sin(np.arange(SIDE) * 1.5 + random.uniform(0, 2 * np.pi, (len(labels), 1)))
stripes = np.where(labels[:, None, None] == 1, waves[:, :, None], waves[:, None, :])
images = stripes + random.normal(0, 0.5, stripes.shape)
np.savez("stripes.npz", images=images[..., None].astype(np.float32), labels=labels)
