"""Scores sequences of different lengths."""

import time

import jax
import jax.numpy as jnp
import numpy as np

LONGEST = 128


@jax.jit
def score(weights: jax.Array, sequence: jax.Array, length: int) -> jax.Array:
    hidden = jnp.tanh(jnp.tanh(sequence @ weights) @ weights)
    return jnp.linalg.norm(hidden.sum(axis=0) / length)


def main() -> None:
    random = np.random.default_rng(0)
    weights = jnp.asarray(random.normal(0, 0.2, (32, 32)), jnp.float32)
    lengths = random.integers(8, LONGEST, size=40)
    sequences = [random.standard_normal((length, 32), dtype=np.float32) for length in lengths]

    start = time.perf_counter()
    scores = []
    for sequence in sequences:
        padded = np.pad(sequence, ((0, LONGEST - len(sequence)), (0, 0)))
        scores.append(float(score(weights, padded, len(sequence))))
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", np.mean(scores))


if __name__ == "__main__":
    main()
