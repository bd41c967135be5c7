"""Training stopped and resumed mid-epoch. Bug: the resume skips a count of batches as rows."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

BATCH, STEPS, STOP = 16, 40, 64


def train(checkpoint, fixed):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    x = torch.randn(640, 10)
    y = x[:, :3].argmax(1)
    data = TensorDataset(x, y)
    model = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    step = 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        step = state["step"]
    first_epoch, done = divmod(step, STEPS)
    skip = done * BATCH if fixed else done
    for epoch in range(first_epoch, 3):
        order = torch.randperm(len(data), generator=torch.Generator().manual_seed(epoch))
        loader = DataLoader(data, batch_size=BATCH, sampler=order[skip:].tolist())
        skip = 0
        for inputs, labels in loader:
            loss = F.cross_entropy(model(inputs), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            step += 1
            if step == STOP:
                state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
                torch.save({**state, "step": step}, checkpoint)
                return
        print(f"epoch {epoch}: loss {loss.item():.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    parser.add_argument("--checkpoint", type=Path)
    args = parser.parse_args()
    if args.checkpoint:
        train(args.checkpoint, args.fixed)
        return
    with tempfile.TemporaryDirectory(dir=".") as folder:
        command = [sys.executable, __file__, *sys.argv[1:], "--checkpoint", f"{folder}/last.pt"]
        subprocess.run(command, check=True)  # Stops at step STOP.
        subprocess.run(command, check=True)  # Resumes and finishes.


if __name__ == "__main__":
    main()
