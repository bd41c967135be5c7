"""Runs a recurrent network over a long sequence."""

import time

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def last_state(weights: jax.Array, sequence: jax.Array) -> jax.Array:
    state = jnp.zeros(sequence.shape[1:])
    for inputs in sequence:
        state = jnp.tanh(state @ weights + inputs)
    return state


def main() -> None:
    random = np.random.default_rng(0)
    weights = random.normal(0, 0.1, (32, 32)).astype(np.float32)
    sequence = random.standard_normal((48, 8, 32), dtype=np.float32)

    start = time.perf_counter()
    state = last_state(weights, sequence).block_until_ready()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", np.linalg.norm(state))


if __name__ == "__main__":
    main()
