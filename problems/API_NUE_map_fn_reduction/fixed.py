"""Scores sensor readings by how badly a projection reconstructs them."""

import time

import numpy as np
import tensorflow as tf


@tf.function
def score(readings: tf.Tensor, basis: tf.Tensor) -> tf.Tensor:
    residuals = readings - readings @ basis @ tf.transpose(basis)
    return tf.reduce_sum(tf.square(residuals), axis=1)


def main() -> None:
    random = np.random.default_rng(0)
    basis = tf.constant(np.linalg.qr(random.normal(size=(32, 8)))[0], tf.float32)
    batches = random.standard_normal((60, 4096, 32), dtype=np.float32)

    start = time.perf_counter()
    scores = np.concatenate([score(batch, basis) for batch in batches])
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", scores.mean(), scores.max())


if __name__ == "__main__":
    main()
