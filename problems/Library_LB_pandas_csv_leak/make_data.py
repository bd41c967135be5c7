"""Writes CSV shards of 16 features and a target."""

from pathlib import Path

import numpy as np

random = np.random.default_rng(0)
header = ",".join([*(f"x{column}" for column in range(16)), "y"])
Path("shards").mkdir(exist_ok=True)
for index in range(40):
    features = random.normal(size=(300, 16))
    table = np.column_stack([features, features.sum(axis=1) + random.normal(size=300)])
    np.savetxt(f"shards/{index:02}.csv", table, "%.4f", ",", header=header, comments="")
