"""Fits a deep, narrow network to the colours of points in space."""

import time

import torch

STEPS = 500


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    points = torch.rand(4096, 3)
    colours = torch.sin(6 * points)
    layers = [torch.nn.Linear(3, 64)]
    for _ in range(6):
        layers += [torch.nn.ReLU(), torch.nn.Linear(64, 64)]
    network = torch.nn.Sequential(*layers, torch.nn.Linear(64, 3))
    optimizer = torch.optim.SGD(network.parameters(), lr=0.05)

    start = time.perf_counter()
    for _ in range(STEPS):
        chosen = torch.randint(len(points), (128,))
        loss = torch.nn.functional.mse_loss(network(points[chosen]), colours[chosen])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
