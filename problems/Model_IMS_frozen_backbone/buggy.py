"""Trains a linear probe on a frozen encoder."""

import time

import torch

EPOCHS = 8


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    batches = torch.randn(16, 32, 3, 64, 64)
    labels = (batches.mean(dim=(2, 3, 4)) > 0).long()
    encoder = torch.nn.Sequential(
        torch.nn.Conv2d(3, 32, 3, stride=2),
        torch.nn.ReLU(),
        torch.nn.Conv2d(32, 64, 3),
        torch.nn.AdaptiveAvgPool2d(1),
        torch.nn.Flatten(),
    ).requires_grad_(False)
    head = torch.nn.Linear(64, 2)
    optimizer = torch.optim.SGD(head.parameters(), lr=0.1)

    start = time.perf_counter()
    for _ in range(EPOCHS):
        for batch, wanted in zip(batches, labels):
            features = encoder(batch)
            loss = torch.nn.functional.cross_entropy(head(features), wanted)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
