"""Labels embeddings by their nearest neighbour among labelled ones."""

import time

import numpy as np
import tensorflow as tf


def nearest(queries: tf.Tensor, known: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    lengths = tf.reduce_sum(queries**2, axis=1, keepdims=True) + tf.reduce_sum(known**2, axis=1)
    distances = lengths - 2 * tf.matmul(queries, known, transpose_b=True)
    return tf.argmin(distances, axis=1), tf.reduce_min(distances, axis=1)


def main() -> None:
    random = np.random.default_rng(0)
    labels = random.integers(10, size=4000)
    points = random.normal(0, 0.4, (10, 128))[labels] + random.normal(size=(4000, 128))
    known, queries = tf.split(tf.constant(points, tf.float32), (3000, 1000))

    start = time.perf_counter()
    neighbours, distances = nearest(queries, known)
    accuracy = np.mean(labels[neighbours.numpy()] == labels[3000:])
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", accuracy, distances.numpy().mean())


if __name__ == "__main__":
    main()
