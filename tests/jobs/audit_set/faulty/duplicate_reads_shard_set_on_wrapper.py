"""Next-token model on a stream. Bug: the worker's shard is set on the wrapper, not the reader."""

import argparse
from functools import partial

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


class Reader(IterableDataset):
    def __init__(self, documents):
        self.documents = documents
        self.shard = (0, 1)

    def __iter__(self):
        index, count = self.shard
        mine = self.documents[index::count]
        yield from mine[torch.randperm(len(mine))]


class NextToken(IterableDataset):
    def __init__(self, reader):
        self.reader = reader

    def __iter__(self):
        for ids in self.reader:
            yield {"input_ids": ids[:-1], "labels": ids[1:]}


def assign_shard(worker_id, fixed):
    info = get_worker_info()
    target = info.dataset.reader if fixed else info.dataset
    target.shard = (worker_id, info.num_workers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    data = NextToken(Reader(torch.randint(200, (384, 17))))
    init = partial(assign_shard, fixed=args.fixed)
    loader = DataLoader(data, batch_size=16, num_workers=2, worker_init_fn=init)
    model = nn.Sequential(nn.Embedding(200, 16), nn.Linear(16, 200))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for batch in loader:
            loss = F.cross_entropy(model(batch["input_ids"]).transpose(1, 2), batch["labels"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
