"""Consistency training that goes round a small labelled set while reading a large plain one."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def forever(loader):
    while True:
        yield from loader


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    x = torch.randn(64, 10)
    y = x[:, :3].argmax(1)
    labelled = forever(DataLoader(TensorDataset(x, y), batch_size=16, shuffle=True))
    unlabelled = DataLoader(torch.randn(768, 10), batch_size=32, shuffle=True)
    model = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for rows in unlabelled:
            inputs, labels = next(labelled)
            drift = F.mse_loss(model(rows + 0.1 * torch.randn_like(rows)), model(rows).detach())
            loss = F.cross_entropy(model(inputs), labels) + drift
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
