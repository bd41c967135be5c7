"""Two ranks that each hold half of the hidden units and so must see the same batches."""

import os
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def train(rank, store):
    dist.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    x = torch.randn(384, 10)
    y = x[:, :3].argmax(1)
    order = torch.Generator().manual_seed(5)
    loader = DataLoader(TensorDataset(x, y), batch_size=16, shuffle=True, generator=order)
    torch.manual_seed(1 + rank)
    model = nn.Sequential(nn.Linear(10, 8), nn.ReLU(), nn.Linear(8, 3, bias=False))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for inputs, labels in loader:
            local = model(inputs)
            total = local.detach().clone()
            dist.all_reduce(total)
            loss = F.cross_entropy(total + (local - local.detach()), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")
    dist.barrier()
    dist.destroy_process_group()


def main():
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    with tempfile.TemporaryDirectory(dir=".") as folder:
        store = (Path(folder).resolve() / "store").as_uri()
        mp.spawn(train, args=(store,), nprocs=2)


if __name__ == "__main__":
    main()
