"""Classifier on JSON-lines shards that are split between workers and reshuffled each epoch."""

import json
import random
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


class Shards(IterableDataset):
    def __init__(self, paths):
        self.paths = paths

    def __iter__(self):
        info = get_worker_info()
        lines = []
        for path in self.paths[info.id :: info.num_workers]:
            lines += path.read_text().splitlines()
        random.shuffle(lines)
        for line in lines:
            row = json.loads(line)
            yield torch.tensor(row["features"]), row["label"]


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    paths = [Path(f"shard-{index}.jsonl") for index in range(5)]
    for path in paths:
        rows = [{"features": x.tolist(), "label": int(x[:3].argmax())} for x in torch.randn(90, 10)]
        path.write_text("\n".join(map(json.dumps, rows)))
    loader = DataLoader(Shards(paths), batch_size=16, num_workers=2)
    model = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for inputs, labels in loader:
            loss = F.cross_entropy(model(inputs), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
