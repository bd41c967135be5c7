"""An input-bound PyTorch training loop. Before each epoch and after the last it waits for a line.

Usage: torch_loop.py FOLDER_OF_CLASSES EPOCHS
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image


class Images:
    def __init__(self, folder: Path) -> None:
        classes = sorted(folder.iterdir())
        self.samples = [(str(path), i) for i, name in enumerate(classes) for path in name.iterdir()]

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        with open(path, "rb") as stream:
            pixels = np.array(Image.open(stream).convert("RGB").resize((32, 32)))
        return torch.from_numpy(pixels).flatten(), label


def main(folder: Path, epochs: int) -> None:
    torch.set_num_threads(1)
    loader = torch.utils.data.DataLoader(
        Images(folder), batch_size=64, shuffle=True, num_workers=2, persistent_workers=True
    )
    model = torch.nn.Linear(32 * 32 * 3, 10)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(epochs):
        input("epoch\n")
        for images, labels in loader:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images / 255), labels).backward()
            optimizer.step()
    input("done\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
