"""Survey model on four yes-or-no answers, so different people often give equal rows."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    x = torch.randint(2, (800, 4)).float()
    y = torch.bernoulli(torch.sigmoid(x.sum(1) - 2)).long()
    train, held_out = random_split(TensorDataset(x, y), [640, 160])
    loader = DataLoader(train, batch_size=16, shuffle=True)
    valid = DataLoader(held_out, batch_size=32)
    model = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 2))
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
