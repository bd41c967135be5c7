"""Trains a regression in a session, with a learning rate that decays at each step."""

import time

import numpy as np
import tensorflow.compat.v1 as tf

STEPS = 250


def main() -> None:
    tf.disable_eager_execution()
    inputs = np.random.default_rng(0).standard_normal((STEPS, 128, 16), dtype=np.float32)
    targets = inputs.sum(axis=-1, keepdims=True)

    x = tf.placeholder(tf.float32, (None, 16))
    y = tf.placeholder(tf.float32, (None, 1))
    weights = tf.Variable(tf.zeros((16, 1)))
    loss = tf.reduce_mean(tf.square(x @ weights - y))
    rate = tf.Variable(0.0, trainable=False)
    train = tf.train.GradientDescentOptimizer(rate).minimize(loss)

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        start = time.perf_counter()
        for step in range(STEPS):
            step_start = time.perf_counter()
            session.run(tf.assign(rate, 0.005 * 0.995**step))
            feed = {x: inputs[step], y: targets[step]}
            error, _ = session.run([loss, train], feed)
            print(f"step: {time.perf_counter() - step_start:.6f}")
        print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", error)


if __name__ == "__main__":
    main()
