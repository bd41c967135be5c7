"""Tokenizes a set of short texts."""

import json
import time
from pathlib import Path

import datasets
from transformers import PreTrainedTokenizerFast


def main() -> None:
    datasets.disable_progress_bars()
    tokenizer = PreTrainedTokenizerFast.from_pretrained("tokenizer")
    texts = datasets.Dataset.from_dict({"text": json.loads(Path("texts.json").read_text())})

    start = time.perf_counter()
    tokens = texts.map(lambda rows: tokenizer(rows["text"]), batched=True)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", len(tokens), *tokens[-1]["input_ids"])


if __name__ == "__main__":
    main()
