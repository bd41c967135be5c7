"""Splits a log of events into one sequence for each user, as a recommender's dataset does."""

import itertools
import time

import numpy as np
import pandas as pd

USERS = 12_000
USERS_PER_STEP = 200


def main() -> None:
    random = np.random.default_rng(0)
    users = random.permutation(np.repeat(np.arange(USERS), 5))
    events = pd.DataFrame({"user": users, "item": random.integers(1000, size=len(users))})

    start = time.perf_counter()
    groups = iter(events.groupby("user"))
    sequences: list[pd.DataFrame] = []
    for _ in range(USERS // USERS_PER_STEP):
        step_start = time.perf_counter()
        sequences.extend(group for _, group in itertools.islice(groups, USERS_PER_STEP))
        print(f"step: {time.perf_counter() - step_start:.6f}")
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print(
        "result:", len(sequences), sum(sequence["item"].iloc[-1] for sequence in sequences[::100])
    )


if __name__ == "__main__":
    main()
