"""Counts the words of a corpus, to build a vocabulary."""

import time
from collections import Counter

import datasets


def main() -> None:
    texts = [f"word{row % 977} word{row % 31} word{row % 7}" for row in range(80_000)]
    corpus = datasets.Dataset.from_dict({"text": texts})
    counts: Counter[str] = Counter()

    start = time.perf_counter()
    for rows in corpus.iter(batch_size=1000):
        counts.update(" ".join(rows["text"]).split())
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", len(counts), counts["word3"])


if __name__ == "__main__":
    main()
