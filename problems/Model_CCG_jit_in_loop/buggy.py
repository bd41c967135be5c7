"""Fits a small network, with a compiled gradient."""

import time

import jax
import jax.numpy as jnp
import numpy as np

STEPS = 25


def loss_of(weights: list[jax.Array], rows: jax.Array, wanted: jax.Array) -> jax.Array:
    for layer in weights[:-1]:
        rows = jnp.tanh(rows @ layer)
    return jnp.mean((rows @ weights[-1] - wanted) ** 2)


def main() -> None:
    random = np.random.default_rng(0)
    shapes = [(16, 64), (64, 64), (64, 64), (64, 1)]
    weights = [jnp.asarray(random.normal(0, 0.1, shape), jnp.float32) for shape in shapes]
    batches = random.standard_normal((STEPS, 64, 16), dtype=np.float32)

    start = time.perf_counter()
    for batch in batches:
        gradient_of = jax.jit(jax.grad(lambda layers, rows: loss_of(layers, rows, rows[:, :1])))
        gradients = gradient_of(weights, batch)
        weights = [layer - 0.05 * gradient for layer, gradient in zip(weights, gradients)]
    total = float(sum(jnp.abs(layer).sum() for layer in weights))
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", total)


if __name__ == "__main__":
    main()
