"""Table classifier with validation. Bug: the two parts come from two different random splits."""

import argparse

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split


def part(data, name, fixed):
    generator = torch.Generator().manual_seed(1) if fixed else torch.default_generator
    train, valid = random_split(data, [512, 128], generator=generator)
    return train if name == "train" else valid


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    x = torch.randn(640, 10)
    y = x[:, :3].argmax(1)
    data = TensorDataset(x, y)
    loader = DataLoader(part(data, "train", args.fixed), batch_size=16, shuffle=True)
    valid = DataLoader(part(data, "valid", args.fixed), batch_size=32)
    model = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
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
