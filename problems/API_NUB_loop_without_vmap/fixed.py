"""Finds how far each example lies from the nearest of some centres."""

import time

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def distance(centres: jax.Array, example: jax.Array) -> jax.Array:
    return jnp.linalg.norm(centres - example, axis=1).min()


def main() -> None:
    random = np.random.default_rng(0)
    centres = jnp.asarray(random.standard_normal((16, 32), dtype=np.float32))
    examples = jnp.asarray(random.standard_normal((20_000, 32), dtype=np.float32))

    start = time.perf_counter()
    distances = np.array(jax.vmap(distance, in_axes=(None, 0))(centres, examples))
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", distances.mean())


if __name__ == "__main__":
    main()
