"""Text classifier. Bug: the batch sampler starts from the same seed on each pass."""

import argparse
import random

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Sampler, TensorDataset


class Batches(Sampler):
    def __init__(self, rows, size, fixed):
        self.rows, self.size, self.fixed = rows, size, fixed
        self.rng = random.Random(7)

    def __len__(self):
        return self.rows // self.size

    def __iter__(self):
        rng = self.rng if self.fixed else random.Random(7)
        order = rng.sample(range(self.rows), self.rows)
        for start in range(0, self.rows, self.size):
            yield order[start : start + self.size]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    ids = torch.randint(300, (512, 12))
    data = TensorDataset(ids, ids[:, 0] % 4)
    loader = DataLoader(data, batch_sampler=Batches(len(data), 16, args.fixed))
    model = nn.Sequential(nn.EmbeddingBag(300, 16), nn.Linear(16, 4))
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
