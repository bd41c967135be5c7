"""Writes a table of twelve features and a target."""

import numpy as np

random = np.random.default_rng(0)
features = random.normal(size=(65_536, 12))
targets = features @ random.normal(size=12)
np.savetxt("table.csv", np.column_stack([features, targets]), fmt="%.3f", delimiter=",")
