"""Classifier that balances its classes by weighted sampling with replacement."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, WeightedRandomSampler


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    y = torch.multinomial(torch.tensor([0.8, 0.15, 0.05]), 640, replacement=True)
    x = torch.randn(640, 10) + y[:, None]
    sampler = WeightedRandomSampler(1 / y.bincount()[y], len(y), replacement=True)
    loader = DataLoader(TensorDataset(x, y), batch_size=16, sampler=sampler)
    model = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(3):
        for inputs, labels in loader:
            loss = F.cross_entropy(model(inputs), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
