"""Faults of PyTorch programs."""

import time

import torch
from pacing import main, turns
from torch import nn


def mlp(width):
    return nn.Sequential(
        nn.Linear(64, width), nn.ReLU(), nn.Linear(width, width), nn.Linear(width, 1)
    )


@torch.no_grad()
def module_per_row(fixed):
    model, x = mlp(32), torch.rand(256, 64)
    for _ in turns():
        model(x if fixed else x[:1])


def wide_layer(fixed):
    model, x = mlp(128 if fixed else 3072), torch.rand(64, 64)
    for _ in turns():
        model(x).sum().backward()


def lists_per_step(fixed):
    rows = torch.rand(64, 16384)
    lists = rows.tolist()
    for _ in turns(1.2):
        (rows if fixed else torch.tensor(lists)).sum()


def outputs_with_graphs(fixed):
    model, x, outputs = mlp(128), torch.rand(2048, 64), []
    with torch.set_grad_enabled(not fixed):
        for _ in range(120):
            outputs.append(model(x))
            time.sleep(0.005)


if __name__ == "__main__":
    main(globals())
