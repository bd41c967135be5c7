"""Computes an autoencoder's loss over a validation set."""

import time

import torch

STEPS = 200


def validate(model: torch.nn.Module) -> float:
    total = torch.zeros(())
    for _ in range(STEPS):
        step_start = time.perf_counter()
        images = torch.rand(32, 1, 32, 32)
        total += torch.nn.functional.mse_loss(model(images), images)
        print(f"step: {time.perf_counter() - step_start:.6f}")
    return float(total.detach()) / STEPS


def main() -> None:
    torch.manual_seed(0)
    # The operations are too small to gain from more threads.
    torch.set_num_threads(1)
    model = torch.nn.Sequential(
        torch.nn.Conv2d(1, 16, 3, padding=1),
        torch.nn.ReLU(),
        torch.nn.Conv2d(16, 1, 3, padding=1),
    ).eval()

    start = time.perf_counter()
    loss = validate(model)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss)


if __name__ == "__main__":
    main()
