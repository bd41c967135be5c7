"""Computes the discounted returns of many episodes."""

import time

import jax
import jax.numpy as jnp
import numpy as np


def returns_of(rewards: jax.Array, discount: float) -> jax.Array:
    def add(later: jax.Array, reward: jax.Array) -> tuple[jax.Array, jax.Array]:
        total = reward + discount * later
        return total, total

    return jax.lax.scan(add, jnp.zeros(()), rewards, reverse=True)[1]


def main() -> None:
    episodes = np.random.default_rng(0).random((60, 500), dtype=np.float32)

    start = time.perf_counter()
    means = []
    for rewards in episodes:
        means.append(np.mean(np.asarray(returns_of(jnp.asarray(rewards), 0.99))))
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", np.mean(means))


if __name__ == "__main__":
    main()
