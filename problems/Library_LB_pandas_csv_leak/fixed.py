"""Fits a linear model to CSV shards, which it reads again in each epoch."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

EPOCHS = 30


def main() -> None:
    paths = sorted(Path("shards").glob("*.csv"))
    weights = np.zeros(16)

    start = time.perf_counter()
    for _ in range(EPOCHS):
        step_start = time.perf_counter()
        for path in paths:
            table = pd.read_csv(path).to_numpy()
            features, targets = table[:, :-1], table[:, -1]
            errors = features @ weights - targets
            weights -= 0.01 * (errors @ features) / len(errors)
        print(f"step: {time.perf_counter() - step_start:.6f}")
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", np.mean(errors**2), weights.sum())


if __name__ == "__main__":
    main()
