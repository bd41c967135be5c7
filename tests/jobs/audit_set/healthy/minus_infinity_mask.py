"""Ranker over candidate lists, with an additive mask of minus infinity on the empty slots."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    candidates = torch.randn(384, 8, 6)
    empty = torch.arange(8) >= torch.randint(3, 9, (384, 1))
    mask = torch.zeros(384, 8).masked_fill(empty, -torch.inf)
    best = (candidates[..., 0] + mask).argmax(1)
    loader = DataLoader(TensorDataset(candidates, mask, best), batch_size=16, shuffle=True)
    model = nn.Sequential(nn.Linear(6, 16), nn.ReLU(), nn.Linear(16, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for inputs, bias, labels in loader:
            loss = F.cross_entropy(model(inputs).squeeze(-1) + bias, labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
