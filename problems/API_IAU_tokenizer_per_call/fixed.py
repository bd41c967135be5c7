"""Counts the tokens of each text, to choose a length for a model."""

import json
import time
from pathlib import Path

from transformers import PreTrainedTokenizerFast


def count_tokens(tokenizer: PreTrainedTokenizerFast, text: str) -> int:
    return len(tokenizer(text)["input_ids"])


def main() -> None:
    texts = json.loads(Path("texts.json").read_text())

    start = time.perf_counter()
    tokenizer = PreTrainedTokenizerFast.from_pretrained("tokenizer")
    counts = [count_tokens(tokenizer, text) for text in texts]
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", sum(counts), max(counts))


if __name__ == "__main__":
    main()
