"""Two-rank classifier. Bug: unlabelled rows are dropped after sharding, so the shards differ."""

import argparse
import os
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
import torch.nn.functional as F
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, TensorDataset


def train(rank, store, fixed):
    dist.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    x = torch.randn(896, 10)
    y = x[:, :3].argmax(1)
    y[torch.randperm(448)[:128]] = -1  # Part of the older half was never labelled.
    rows = torch.arange(len(y))
    mine = rows[y >= 0].chunk(2)[rank] if fixed else rows.chunk(2)[rank][y.chunk(2)[rank] >= 0]
    order = torch.Generator().manual_seed(rank)
    data = TensorDataset(x[mine], y[mine])
    loader = DataLoader(data, batch_size=16, shuffle=True, generator=order)
    model = DistributedDataParallel(nn.Linear(10, 3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        with model.join():
            for inputs, labels in loader:
                loss = F.cross_entropy(model(inputs), labels)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")
    dist.barrier()
    dist.destroy_process_group()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    with tempfile.TemporaryDirectory(dir=".") as folder:
        store = (Path(folder).resolve() / "store").as_uri()
        mp.spawn(train, args=(store, args.fixed), nprocs=2)


if __name__ == "__main__":
    main()
