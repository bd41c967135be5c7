"""Multi-task regression where NaN marks an unmeasured target and the loss leaves those out."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    x = torch.randn(480, 10)
    y = (x @ torch.randn(10, 4)).masked_fill(torch.rand(480, 4) < 0.3, torch.nan)
    loader = DataLoader(TensorDataset(x, y), batch_size=16, shuffle=True)
    model = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 4))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for inputs, targets in loader:
            measured = ~targets.isnan()
            loss = F.mse_loss(model(inputs)[measured], targets[measured])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
