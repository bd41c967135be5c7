"""Extracts features from small images."""

import time

import datasets
import numpy as np
import torch
from torch.utils.data import DataLoader


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    pixels = np.random.default_rng(0).integers(256, size=(192, 32, 32, 3), dtype=np.uint8)
    columns = datasets.Features({"image": datasets.Array3D((32, 32, 3), "uint8")})
    dataset = datasets.Dataset.from_dict({"image": list(pixels)}, columns)
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 128, 7), torch.nn.Conv2d(128, 128, 3))

    start = time.perf_counter()
    features = []
    with torch.inference_mode():
        for batch in DataLoader(dataset.with_format("torch"), batch_size=16):
            features.append(network(batch["image"].permute(0, 3, 1, 2) / 255).mean(dim=(2, 3)))
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", torch.cat(features).abs().mean().item())


if __name__ == "__main__":
    main()
