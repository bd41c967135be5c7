"""Three-fold cross-validation with a new model for each fold."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Subset, TensorDataset


def run_fold(train, held_out):
    loader = DataLoader(train, batch_size=16, shuffle=True)
    valid = DataLoader(held_out, batch_size=32)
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


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    x = torch.randn(480, 10)
    y = x[:, :3].argmax(1)
    data = TensorDataset(x, y)
    folds = torch.randperm(len(data)).chunk(3)
    for index, held_out in enumerate(folds):
        train = torch.cat(folds[:index] + folds[index + 1 :])
        run_fold(Subset(data, train.tolist()), Subset(data, held_out.tolist()))


if __name__ == "__main__":
    main()
