"""Recurrent forecaster that carries its state between batches, so it reads in time order."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    time = torch.arange(385)[:, None, None]
    series = torch.sin(time / (4 + 8 * torch.rand(1, 6, 1))) + 0.1 * torch.randn(385, 6, 1)
    loader = DataLoader(TensorDataset(series[:-1], series[1:]), batch_size=16)
    model = nn.ModuleDict({"rnn": nn.GRU(1, 8), "head": nn.Linear(8, 1)})
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(3):
        state = None
        for inputs, targets in loader:
            hidden, state = model["rnn"](inputs, state)
            state = state.detach()
            loss = F.mse_loss(model["head"](hidden), targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
