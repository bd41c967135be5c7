"""Usage: audited_loop.py images|rows|ranks

The first two train for some seconds, and print the loop's CPU time and the audit's part of it. The
last delivers 100 million samples from 1,024 ranks."""

import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy

RANKS, RANK_BATCHES, ROWS = 1024, 24, 4096


def make_job(kind: str) -> tuple[Any, Any]:
    import torch
    from torch import nn
    from torch.utils.data import BatchSampler, DataLoader, RandomSampler, TensorDataset

    torch.set_num_threads(1)
    torch.manual_seed(0)
    if kind == "images":
        images = TensorDataset(torch.rand(512, 3, 224, 224), torch.randint(10, (512,)))
        tiny = nn.Sequential(nn.Conv2d(3, 8, 8, 8), nn.ReLU(), nn.Flatten(), nn.Linear(6272, 10))
        return DataLoader(images, 32, shuffle=True), tiny
    rows = TensorDataset(torch.rand(1 << 20, 16), torch.randint(10, (1 << 20,)))
    whole_batches = BatchSampler(RandomSampler(rows), ROWS, False)
    layers = nn.Sequential(nn.Linear(16, 256), nn.ReLU(), nn.Linear(256, 10))
    return DataLoader(rows, None, sampler=whole_batches), layers


def train(kind: str) -> None:
    import torch

    loader, model = make_job(kind)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    began, steps = time.process_time(), 0
    for _ in range(30 if kind == "images" else 3):
        for inputs, labels in loader:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(inputs), labels).backward()
            optimizer.step()
            steps += 1
    seconds = time.process_time() - began
    budget = sys.modules.get("_feedscope.probe.audit.budget")
    weights = sum(float(part.detach().double().sum()) for part in model.parameters())
    audit = budget.Budget.spent_ns / 1e9 if budget else 0
    print(json.dumps({"cpu": seconds, "audit": audit, "steps": steps, "weights": weights}))


def be_rank(rank: int, arrived: int, all_arrived: int) -> None:
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(RANKS))
    from feedscope import marks

    def batches() -> Iterator[Any]:
        for step in range(RANK_BATCHES):
            first = 2 * ROWS * (rank * RANK_BATCHES + step)
            yield numpy.arange(first, first + 2 * ROWS).reshape(ROWS, 2)
            if step == 0:
                os.close(arrived)
                os.read(all_arrived, 1)
                time.sleep(rank / 50)  # One recorder could not keep up with all of them at once.

    for _ in marks.Loader(role="training").epoch(batches()):
        pass


def be_ranks() -> None:
    all_arrived, arrived = os.pipe()
    for rank in range(RANKS):
        if os.fork() == 0:
            be_rank(rank, arrived, all_arrived)
            os._exit(0)
        time.sleep(0.02)
    os.close(arrived)
    sys.exit(sum(os.wait()[1] for _ in range(RANKS)) > 0)


if sys.argv[1] == "ranks":
    be_ranks()
else:
    train(sys.argv[1])
