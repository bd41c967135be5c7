"""Runs causal self-attention over long sequences."""

import time

import torch

LENGTH = 1536


def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    sequences = torch.randn(16, 1, 4, LENGTH, 32)
    projection = torch.nn.Linear(32, 96)

    start = time.perf_counter()
    with torch.inference_mode():
        outputs = [attend(*projection(sequence).chunk(3, dim=-1)) for sequence in sequences]
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", torch.cat(outputs).abs().mean().item())


if __name__ == "__main__":
    main()
