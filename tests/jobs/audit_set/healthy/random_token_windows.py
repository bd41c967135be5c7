"""Language model on windows drawn at random offsets from a token file."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, IterableDataset


class Windows(IterableDataset):
    def __init__(self, path):
        self.path = path

    def __iter__(self):
        tokens = np.memmap(self.path, dtype=np.uint16, mode="r")
        for start in torch.randint(len(tokens) - 16, (192,)).tolist():
            window = tokens[start : start + 17].astype(np.int64)
            yield window[:-1], window[1:]


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    np.random.default_rng(0).integers(100, size=8000, dtype=np.uint16).tofile("tokens.bin")
    loader = DataLoader(Windows("tokens.bin"), batch_size=16, num_workers=2)
    model = nn.Sequential(nn.Embedding(100, 16), nn.Linear(16, 100))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(3):
        for inputs, labels in loader:
            loss = F.cross_entropy(model(inputs).transpose(1, 2), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
