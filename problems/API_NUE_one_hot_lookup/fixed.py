"""Learns an embedding for each node of a graph from its edges."""

import time

import numpy as np
import tensorflow as tf

NODES = 30_000


def look_up(table: tf.Variable, nodes: tf.Tensor) -> tf.Tensor:
    return tf.gather(table, nodes)


@tf.function
def train_step(table: tf.Variable, edges: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        sources = look_up(table, edges[:, 0])
        targets = look_up(table, edges[:, 1])
        # Each edge's target competes with the targets of the other edges in the batch.
        logits = tf.matmul(sources, targets, transpose_b=True)
        labels = tf.range(tf.shape(edges)[0])
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
    rows = tape.gradient(loss, table)
    table.scatter_sub(tf.IndexedSlices(20.0 * rows.values, rows.indices))
    return loss


def main() -> None:
    random = np.random.default_rng(0)
    table = tf.Variable(random.normal(0, 0.1, (NODES, 64)), dtype=tf.float32)
    sources = random.integers(NODES, size=(100, 256))
    batches = np.stack([sources, (sources + 1) % NODES], axis=-1)

    start = time.perf_counter()
    losses = [float(train_step(table, edges)) for edges in batches]
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", losses[0], losses[-1])


if __name__ == "__main__":
    main()
