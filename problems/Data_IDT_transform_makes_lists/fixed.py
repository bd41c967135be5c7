"""Trains on spectrograms that are scaled as they are read."""

import time

import datasets
import numpy as np
import torch
from torch.utils.data import DataLoader


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    pixels = np.random.default_rng(0).integers(256, size=(2048, 128, 128), dtype=np.uint8)
    columns = {
        "spectrogram": datasets.Array2D((128, 128), "uint8"),
        "label": datasets.Value("int64"),
    }
    rows = {"spectrogram": pixels, "label": pixels[:, 0, 0] % 2}
    dataset = datasets.Dataset.from_dict(rows, datasets.Features(columns)).with_format("numpy")
    network = torch.nn.Sequential(
        torch.nn.Conv1d(128, 16, 9), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(1920, 2)
    )
    optimizer = torch.optim.SGD(network.parameters(), lr=0.0001)

    start = time.perf_counter()
    for batch in DataLoader(dataset, batch_size=16):
        loss = torch.nn.functional.cross_entropy(
            network(batch["spectrogram"] / 255), batch["label"]
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
