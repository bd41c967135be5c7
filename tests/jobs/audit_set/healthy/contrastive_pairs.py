"""Contrastive encoder on two independently corrupted views of each row."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Pairs(TensorDataset):
    def __getitem__(self, index):
        (row,) = super().__getitem__(index)
        return [F.dropout(row, 0.1) + 0.1 * torch.randn_like(row) for _ in range(2)]


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    loader = DataLoader(Pairs(torch.randn(384, 20)), batch_size=16, shuffle=True, num_workers=2)
    model = nn.Sequential(nn.Linear(20, 16), nn.ReLU(), nn.Linear(16, 8))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for left, right in loader:
            scores = F.normalize(model(left)) @ F.normalize(model(right)).T
            loss = F.cross_entropy(scores / 0.2, torch.arange(len(scores)))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
