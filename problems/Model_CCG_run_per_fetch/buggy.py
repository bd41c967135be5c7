"""Evaluates a convolutional network in a session, and keeps its predictions and features."""

import time

import numpy as np
import tensorflow.compat.v1 as tf

BATCHES = 40


def main() -> None:
    tf.disable_eager_execution()
    random = np.random.default_rng(0)
    images = random.standard_normal((BATCHES, 64, 32, 32, 3), dtype=np.float32)
    labels = random.integers(10, size=(BATCHES, 64))

    x = tf.placeholder(tf.float32, (None, 32, 32, 3))
    y = tf.placeholder(tf.int64, (None,))
    maps = x
    for channels in (32, 32):
        shape = (3, 3, maps.shape[-1], channels)
        kernel = tf.Variable(random.normal(0, 0.1, shape), dtype=tf.float32)
        maps = tf.nn.relu(tf.nn.conv2d(maps, kernel, 1, "SAME"))
    features = tf.reduce_mean(maps, axis=(1, 2))
    logits = features @ tf.Variable(random.normal(0, 0.3, (32, 10)), dtype=tf.float32)
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=logits))
    predictions = tf.argmax(logits, axis=1)
    accuracy = tf.reduce_mean(tf.cast(tf.equal(predictions, y), tf.float32))

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        start = time.perf_counter()
        outputs = []
        for batch, truth in zip(images, labels):
            feed = {x: batch, y: truth}
            outputs.append(
                [loss.eval(feed), accuracy.eval(feed), predictions.eval(feed), features.eval(feed)]
            )
        print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", *(np.mean(column) for column in zip(*outputs)))


if __name__ == "__main__":
    main()
