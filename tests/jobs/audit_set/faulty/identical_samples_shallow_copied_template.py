"""Regression on nested records. Bug: a shallow copy makes all samples share their inner dicts."""

import argparse
import copy

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Records(Dataset):
    def __init__(self, fixed):
        self.fixed = fixed
        self.sensors = torch.randn(480, 8)
        self.template = {"inputs": {}, "targets": {}}

    def __len__(self):
        return len(self.sensors)

    def __getitem__(self, index):
        record = copy.deepcopy(self.template) if self.fixed else self.template.copy()
        record["inputs"]["sensors"] = self.sensors[index]
        record["targets"]["load"] = self.sensors[index, :3].sum(0, keepdim=True)
        return record


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    loader = DataLoader(Records(args.fixed), batch_size=16, shuffle=True)
    model = nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for batch in loader:
            loss = F.mse_loss(model(batch["inputs"]["sensors"]), batch["targets"]["load"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
