"""Trains a classifier, and tries to keep its memory low."""

import time

import torch

STEPS = 40


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rows = torch.randn(4096, 256)
    labels = rows[:, :10].argmax(dim=1)
    network = torch.nn.Sequential(
        torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 10)
    )
    optimizer = torch.optim.SGD(network.parameters(), lr=0.1)

    start = time.perf_counter()
    for _ in range(STEPS):
        chosen = torch.randint(len(rows), (512,))
        loss = torch.nn.functional.cross_entropy(network(rows[chosen]), labels[chosen])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
