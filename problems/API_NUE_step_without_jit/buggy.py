"""Fits a small network with gradient descent."""

import time

import jax
import jax.numpy as jnp
import numpy as np

STEPS = 300


def loss_of(weights: list[jax.Array], rows: jax.Array, wanted: jax.Array) -> jax.Array:
    for layer in weights[:-1]:
        rows = jnp.tanh(rows @ layer)
    return jnp.mean((rows @ weights[-1] - wanted) ** 2)


def train_step(weights: list[jax.Array], rows: jax.Array) -> tuple[list[jax.Array], jax.Array]:
    loss, gradients = jax.value_and_grad(loss_of)(weights, rows, rows[:, :1] * rows[:, 1:2])
    return [layer - 0.05 * gradient for layer, gradient in zip(weights, gradients)], loss


def main() -> None:
    random = np.random.default_rng(0)
    shapes = [(16, 64), (64, 64), (64, 64), (64, 1)]
    weights = [jnp.asarray(random.normal(0, 0.1, shape), jnp.float32) for shape in shapes]
    batches = random.standard_normal((STEPS, 64, 16), dtype=np.float32)

    start = time.perf_counter()
    for batch in batches:
        weights, loss = train_step(weights, jnp.asarray(batch))
    loss.block_until_ready()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", float(loss))


if __name__ == "__main__":
    main()
