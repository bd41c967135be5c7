"""Learns a vector for each item of a large catalogue."""

import time

import torch

ITEMS = 400_000
STEPS = 50


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    table = torch.nn.Embedding(ITEMS, 32, sparse=True)
    head = torch.nn.Linear(32, 1)
    optimizer = torch.optim.SGD([*table.parameters(), *head.parameters()], lr=0.05)

    start = time.perf_counter()
    for _ in range(STEPS):
        items = torch.randint(ITEMS, (256, 8))
        scores = head(table(items).mean(dim=1))[:, 0]
        loss = torch.nn.functional.mse_loss(scores, items[:, 0] / ITEMS)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
