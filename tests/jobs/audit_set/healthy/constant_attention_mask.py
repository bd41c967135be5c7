"""Classifier on full-length texts, whose masks are all ones and whose type ids are all zeros."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.types = nn.Embedding(200, 16), nn.Embedding(2, 16)
        self.head = nn.Linear(16, 2)

    def forward(self, input_ids, attention_mask, token_type_ids):
        hidden = self.words(input_ids) + self.types(token_type_ids)
        mask = attention_mask[..., None]
        return self.head((hidden * mask).sum(1) / mask.sum(1))


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    data = [
        {
            "input_ids": ids,
            "attention_mask": torch.ones_like(ids),
            "token_type_ids": torch.zeros_like(ids),
            "labels": ids[0] % 2,
        }
        for ids in torch.randint(200, (384, 16))
    ]
    loader = DataLoader(data, batch_size=16, shuffle=True)
    model = Encoder()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for batch in loader:
            labels = batch.pop("labels")
            loss = F.cross_entropy(model(**batch), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
