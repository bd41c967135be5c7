"""Small GAN with constant real and fake targets and a fixed noise batch for previews."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    points = torch.randn(640, 4) * 0.3 + torch.tensor([1.0, -1.0, 0.5, 0.0])
    loader = DataLoader(points, batch_size=32, shuffle=True)
    generator = nn.Sequential(nn.Linear(6, 16), nn.ReLU(), nn.Linear(16, 4))
    critic = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 1), nn.Sigmoid())
    generator_optimizer = torch.optim.Adam(generator.parameters(), lr=0.005)
    critic_optimizer = torch.optim.Adam(critic.parameters(), lr=0.005)
    preview, ones, zeros = torch.randn(16, 6), torch.ones(32, 1), torch.zeros(32, 1)
    for epoch in range(3):
        for real in loader:
            fake = generator(torch.randn(len(real), 6))
            critic_optimizer.zero_grad()
            F.binary_cross_entropy(critic(real), ones).backward()
            F.binary_cross_entropy(critic(fake.detach()), zeros).backward()
            critic_optimizer.step()
            generator_optimizer.zero_grad()
            F.binary_cross_entropy(critic(fake), ones).backward()
            generator_optimizer.step()
        with torch.no_grad():
            print(f"epoch {epoch}: preview mean {generator(preview).mean():.3f}")


if __name__ == "__main__":
    main()
