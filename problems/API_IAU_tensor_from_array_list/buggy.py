"""Fits a value network to states drawn from a replay buffer."""

import time

import numpy as np
import torch

STEPS = 80


def main() -> None:
    random = np.random.default_rng(0)
    replay = [random.standard_normal((4, 24, 24), dtype=np.float32) for _ in range(2000)]
    returns = torch.tensor([float(state[-1].sum()) / 24 for state in replay])
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Flatten(), torch.nn.Linear(2304, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1)
    )
    optimizer = torch.optim.SGD(network.parameters(), lr=0.01)

    start = time.perf_counter()
    for _ in range(STEPS):
        chosen = random.integers(len(replay), size=64)
        states = torch.tensor([replay[index] for index in chosen])
        loss = torch.nn.functional.mse_loss(network(states)[:, 0], returns[chosen])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", loss.item())


if __name__ == "__main__":
    main()
