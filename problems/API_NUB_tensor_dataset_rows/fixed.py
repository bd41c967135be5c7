"""Trains a small network on rows that are all in memory."""

import time

import torch
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, TensorDataset

EPOCHS = 3


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rows = torch.randn(100_000, 32)
    dataset = TensorDataset(rows, rows[:, :4].argmax(dim=1))
    network = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.ReLU(), torch.nn.Linear(64, 4))
    optimizer = torch.optim.SGD(network.parameters(), lr=0.1)
    order = RandomSampler(dataset, generator=torch.Generator().manual_seed(0))
    batches = BatchSampler(order, batch_size=1000, drop_last=False)
    loader = DataLoader(dataset, sampler=batches, batch_size=None)

    start = time.perf_counter()
    for _ in range(EPOCHS):
        for batch, labels in loader:
            loss = torch.nn.functional.cross_entropy(network(batch), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
