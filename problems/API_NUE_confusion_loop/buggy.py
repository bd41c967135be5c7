"""Evaluates a classifier and builds its confusion matrix."""

import time

import torch

CLASSES = 10


def count_pairs(labels: torch.Tensor, predictions: torch.Tensor) -> torch.Tensor:
    counts = torch.zeros(CLASSES, CLASSES, dtype=torch.int64)
    for label, prediction in zip(labels, predictions):
        counts[label, prediction] += 1
    return counts


def main() -> None:
    torch.manual_seed(0)
    # The operations are too small to gain from more threads.
    torch.set_num_threads(1)
    model = torch.nn.Linear(32, CLASSES).eval()
    features = torch.randn(200_000, 32)
    labels = torch.randint(CLASSES, (len(features),))

    start = time.perf_counter()
    confusion = torch.zeros(CLASSES, CLASSES, dtype=torch.int64)
    with torch.inference_mode():
        for inputs, targets in zip(features.split(2048), labels.split(2048)):
            confusion += count_pairs(targets, model(inputs).argmax(dim=1))
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", *confusion[0].tolist(), int(confusion.trace()))


if __name__ == "__main__":
    main()
