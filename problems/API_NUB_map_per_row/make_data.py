"""Writes a word-level tokenizer, and texts of its words."""

import json
import random

from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

words = ["[PAD]", "[UNK]", *(f"word{number}" for number in range(1000))]
model = models.WordLevel({word: number for number, word in enumerate(words)}, unk_token="[UNK]")
tokenizer = Tokenizer(model)
tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained("tokenizer")

random.seed(0)
texts = [" ".join(random.choices(words[2:], k=random.randint(3, 8))) for _ in range(40_000)]
with open("texts.json", "w") as file:
    json.dump(texts, file)
