"""Classifier whose validation set is read in class order, the same way after each epoch."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def make_split(centres, per_class):
    y = torch.arange(len(centres)).repeat_interleave(per_class)
    return TensorDataset(centres[y] + torch.randn(len(y), 10), y)


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    centres = torch.randn(8, 10)
    loader = DataLoader(make_split(centres, 64), batch_size=16, shuffle=True)
    valid = DataLoader(make_split(centres, 40), batch_size=16)
    model = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 8))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(3):
        model.train()
        for inputs, labels in loader:
            loss = F.cross_entropy(model(inputs), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")
        model.eval()
        with torch.no_grad():
            right = sum((model(rows).argmax(1) == truth).sum() for rows, truth in valid)
        print(f"validation accuracy {right / len(valid.dataset):.3f}")


if __name__ == "__main__":
    main()
