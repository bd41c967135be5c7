"""Extracts features from clips of sound that a worker process reads and normalises."""

import time

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset


class Clips(Dataset):
    def __init__(self, path: str) -> None:
        self.clips = np.load(path, mmap_mode="r")

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, index: int) -> list[float]:
        clip = self.clips[index].astype(np.float32)
        samples: list[float] = (clip / np.abs(clip).max()).tolist()
        return samples


def main() -> None:
    torch.manual_seed(0)
    # The operations are too small to gain from more threads.
    torch.set_num_threads(1)
    model = torch.nn.Sequential(torch.nn.Conv1d(1, 32, 160, stride=80), torch.nn.ReLU()).eval()

    start = time.perf_counter()
    loader = DataLoader(Clips("clips.npy"), batch_size=32, num_workers=1, collate_fn=list)
    with torch.inference_mode():
        features = torch.cat([model(torch.tensor(batch)[:, None]).mean(dim=2) for batch in loader])
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", len(features), features.mean().item(), features[-1, 0].item())


if __name__ == "__main__":
    main()
