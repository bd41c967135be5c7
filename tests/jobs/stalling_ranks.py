"""Ranks of DistributedDataParallel on loopback. The argument says how the last one goes wrong."""

import os
import signal
import sys
import time

import torch
from torch.utils.data import DataLoader, Dataset, get_worker_info

HOW = sys.argv[1]
IS_LAST = int(os.environ["RANK"]) + 1 == int(os.environ["WORLD_SIZE"])


def fetch_label(index):
    if IS_LAST and index == 44 and get_worker_info():
        if HOW == "worker":
            time.sleep(600)
        if HOW == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
    return torch.zeros(1 << 22 if HOW == "large" and index // 4 == 11 else 1)


class Rows(Dataset):
    def __len__(self):
        return 400

    def __getitem__(self, index):
        return torch.ones(4), fetch_label(index)


def collate(samples):
    """Unlike PyTorch's own, this leaves it to the queue's thread to ask for shared memory."""
    return [torch.stack(field) for field in zip(*samples)]


torch.set_num_threads(1)
torch.distributed.init_process_group(
    "gloo",
    init_method=f"file://{os.getcwd()}/store",
    rank=int(os.environ["RANK"]),
    world_size=int(os.environ["WORLD_SIZE"]),
)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
for rows, _ in DataLoader(Rows(), 4, num_workers=2, collate_fn=collate):
    model(rows).sum().backward()
    optimizer.step()
torch.distributed.destroy_process_group()
