"""Trains on a small set of signals for many epochs."""

import time

import torch
from torch.utils.data import DataLoader, RandomSampler, TensorDataset

EPOCHS = 40


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    signals = torch.randn(128, 1, 512)
    labels = (signals.mean(dim=(1, 2)) > 0).long()
    network = torch.nn.Sequential(
        torch.nn.Conv1d(1, 16, 9), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(8064, 2)
    )
    optimizer = torch.optim.SGD(network.parameters(), lr=0.001)
    dataset = TensorDataset(signals, labels)
    order = RandomSampler(dataset, generator=torch.Generator().manual_seed(0))
    loader = DataLoader(dataset, batch_size=32, sampler=order, num_workers=2)

    start = time.perf_counter()
    for _ in range(EPOCHS):
        for batch, wanted in loader:
            loss = torch.nn.functional.cross_entropy(network(batch), wanted)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
