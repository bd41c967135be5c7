"""Trains a linear classifier in a TensorFlow 1 session."""

import time

import numpy as np
import tensorflow.compat.v1 as tf

STEPS = 120


def prepare(pixels: tf.Tensor, label: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return tf.cast(pixels, tf.float32) / 255, tf.one_hot(label, 4)


def main() -> None:
    tf.disable_eager_execution()
    pixels = np.random.default_rng(0).integers(256, size=(20_000, 64), dtype=np.uint8)
    rows = tf.data.Dataset.from_tensor_slices((pixels, pixels[:, :4].argmax(axis=1))).repeat()
    batches = rows.batch(1024).map(prepare)
    inputs, labels = tf.data.make_one_shot_iterator(batches).get_next()
    weights = tf.Variable(tf.zeros((64, 4)))
    loss = tf.losses.softmax_cross_entropy(labels, inputs @ weights)
    update = tf.train.GradientDescentOptimizer(0.1).minimize(loss)

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        start = time.perf_counter()
        for _ in range(STEPS):
            value, _ = session.run([loss, update])
        print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", value)


if __name__ == "__main__":
    main()
