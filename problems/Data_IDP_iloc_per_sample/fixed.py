"""Trains a regression on a table."""

import time

import numpy as np
import pandas as pd
import torch
from torch.utils.data import DataLoader, Dataset

COLUMNS = [f"feature_{number}" for number in range(16)]


class Rows(Dataset):
    def __init__(self, table: pd.DataFrame) -> None:
        self.features = table[COLUMNS].to_numpy()
        self.prices = table["price"].to_numpy()

    def __len__(self) -> int:
        return len(self.prices)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        return torch.tensor(self.features[index]), torch.tensor(self.prices[index])


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    values = np.random.default_rng(0).standard_normal((8192, 16), dtype=np.float32)
    table = pd.DataFrame(values, columns=COLUMNS).assign(price=values[:, :4].sum(axis=1))
    network = torch.nn.Sequential(
        torch.nn.Linear(16, 512),
        torch.nn.ReLU(),
        torch.nn.Linear(512, 512),
        torch.nn.Linear(512, 1),
    )
    optimizer = torch.optim.SGD(network.parameters(), lr=0.01)

    start = time.perf_counter()
    for features, prices in DataLoader(Rows(table), batch_size=64):
        loss = torch.nn.functional.mse_loss(network(features)[:, 0], prices)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
