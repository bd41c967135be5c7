"""Image classifier with crops and noise. Bug: each worker gets a copy of one random generator."""

import argparse

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset, get_worker_info


class Crops(Dataset):
    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.images = self.rng.random((384, 3, 16, 16), dtype=np.float32)
        self.labels = self.images.mean((2, 3)).argmax(1)

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        top, left = self.rng.integers(5, size=2)
        crop = self.images[index, :, top : top + 12, left : left + 12]
        noise = self.rng.normal(0, 0.05, crop.shape).astype("float32")
        return crop + noise, self.labels[index]


def seed_worker(_):
    info = get_worker_info()
    info.dataset.rng = np.random.default_rng(info.seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    init = seed_worker if args.fixed else None
    loader = DataLoader(Crops(), batch_size=16, shuffle=True, num_workers=2, worker_init_fn=init)
    model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(400, 3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(3):
        for inputs, labels in loader:
            loss = F.cross_entropy(model(inputs), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
