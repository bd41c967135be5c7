"""Gathers a network's predictions for a test set."""

import time

import torch

BATCHES = 300


def predict(network: torch.nn.Module) -> torch.Tensor:
    network.eval()
    predictions = []
    for _ in range(BATCHES):
        step_start = time.perf_counter()
        predictions.append(network(torch.randn(8, 3, 48, 48)))
        print(f"step: {time.perf_counter() - step_start:.6f}")
    return torch.cat(predictions)


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Conv2d(3, 8, 5),
        torch.nn.ReLU(),
        torch.nn.Conv2d(8, 16, 3),
        torch.nn.ReLU(),
        torch.nn.AdaptiveAvgPool2d(1),
    )

    start = time.perf_counter()
    predictions = predict(network)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", predictions.mean().item())


if __name__ == "__main__":
    main()
