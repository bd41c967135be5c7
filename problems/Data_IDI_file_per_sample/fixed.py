"""Trains a linear classifier on features that were extracted beforehand."""

import time

import numpy as np
import torch

EPOCHS = 3


def main() -> None:
    torch.manual_seed(0)
    # The operations are too small to gain from more threads.
    torch.set_num_threads(1)
    model = torch.nn.Linear(64, 4)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)

    start = time.perf_counter()
    labels = torch.from_numpy(np.load("labels.npy"))
    features = np.load("features.npy")
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(labels)).split(256):
            batch = features[rows.numpy()]
            loss = torch.nn.functional.cross_entropy(model(torch.from_numpy(batch)), labels[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
