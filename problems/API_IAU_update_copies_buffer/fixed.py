"""Stores an agent's observations in a replay buffer."""

import functools
import time

import jax
import jax.numpy as jnp
import numpy as np

STEPS = 200


@functools.partial(jax.jit, donate_argnums=0)
def store(buffer: jax.Array, position: int, observation: jax.Array) -> jax.Array:
    return buffer.at[position].set(observation)


def main() -> None:
    observations = np.random.default_rng(0).random((STEPS, 256), dtype=np.float32)
    buffer = jnp.zeros((40_000, 256))

    start = time.perf_counter()
    for position, observation in enumerate(observations):
        buffer = store(buffer, position, observation)
    buffer.block_until_ready()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", np.asarray(buffer).sum())


if __name__ == "__main__":
    main()
