"""Text classifier on padded batches of similar length, drawn anew each epoch."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Sampler


class Buckets(Sampler):
    def __init__(self, lengths):
        self.lengths = lengths

    def __len__(self):
        return len(self.lengths) // 16

    def __iter__(self):
        batches = (self.lengths + 4 * torch.rand(len(self.lengths))).argsort().split(16)
        for index in torch.randperm(len(batches)):
            yield batches[index].tolist()


def pad(samples):
    texts, labels = zip(*samples, strict=True)
    return nn.utils.rnn.pad_sequence(list(texts), batch_first=True), torch.stack(labels)


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    lengths = torch.randint(5, 40, (480,))
    texts = [torch.randint(1, 200, (length,)) for length in lengths.tolist()]
    data = [(text, text[0] % 4) for text in texts]
    loader = DataLoader(data, batch_sampler=Buckets(lengths), collate_fn=pad)
    model = nn.Sequential(nn.EmbeddingBag(200, 16, padding_idx=0), nn.Linear(16, 4))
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
