"""Writes one-second clips of 16-bit noise as the rows of one array."""

import numpy as np

random = np.random.default_rng(0)
np.save("clips.npy", random.integers(-8000, 8000, size=(1024, 16_000), dtype=np.int16))
