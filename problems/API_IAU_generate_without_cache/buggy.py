"""Continues a long prompt with a small language model that has just been fine-tuned."""

import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    config = GPT2Config(
        vocab_size=500, n_embd=128, n_layer=3, n_head=4, bos_token_id=0, eos_token_id=None
    )
    model = GPT2LMHeadModel(config).eval()
    model.generation_config.use_cache = False
    prompt = torch.randint(500, (1, 400))

    start = time.perf_counter()
    tokens = model.generate(prompt, max_new_tokens=100, do_sample=False)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", tokens.shape[1], tokens.sum().item())


if __name__ == "__main__":
    main()
