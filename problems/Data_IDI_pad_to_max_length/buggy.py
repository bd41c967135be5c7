"""Embeds short texts with a small BERT."""

import json
import time
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    tokenizer = PreTrainedTokenizerFast.from_pretrained("tokenizer", model_max_length=384)
    texts = json.loads(Path("texts.json").read_text())
    sizes = {"hidden_size": 96, "intermediate_size": 384, "num_attention_heads": 2}
    model = BertModel(BertConfig(vocab_size=1002, num_hidden_layers=2, **sizes)).eval()

    start = time.perf_counter()
    embeddings = []
    with torch.inference_mode():
        for first in range(0, len(texts), 16):
            batch = tokenizer(texts[first : first + 16], padding="max_length", return_tensors="pt")
            embeddings.append(model(**batch).pooler_output)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", torch.cat(embeddings).abs().mean().item())


if __name__ == "__main__":
    main()
