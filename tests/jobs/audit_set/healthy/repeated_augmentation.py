"""Image classifier that sees three differently augmented views of each image in a row."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Sampler, TensorDataset


class Views(TensorDataset):
    def __getitem__(self, index):
        image, label = super().__getitem__(index)
        if torch.rand(()) < 0.5:
            image = image.flip(-1)
        return image + 0.05 * torch.randn_like(image), label


class Repeated(Sampler):
    def __init__(self, rows, repeats):
        self.rows, self.repeats = rows, repeats

    def __len__(self):
        return self.rows * self.repeats

    def __iter__(self):
        return iter(torch.randperm(self.rows).repeat_interleave(self.repeats).tolist())


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    images = torch.rand(192, 3, 8, 8)
    data = Views(images, images.mean((2, 3)).argmax(1))
    loader = DataLoader(data, batch_size=24, sampler=Repeated(len(data), 3), num_workers=2)
    model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(144, 3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for inputs, labels in loader:
            loss = F.cross_entropy(model(inputs), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
