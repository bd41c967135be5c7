"""Fits a logistic regression, with the whole descent inside one `tf.function`."""

import time

import numpy as np
import tensorflow as tf

STEPS = 150


@tf.function
def fit(features: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    weights = tf.zeros((features.shape[1], 1))
    for _ in range(STEPS):
        with tf.GradientTape() as tape:
            tape.watch(weights)
            losses = tf.nn.sigmoid_cross_entropy_with_logits(labels, features @ weights)
            loss = tf.reduce_mean(losses)
        weights -= 0.5 * tape.gradient(loss, weights)
    return weights


def main() -> None:
    random = np.random.default_rng(0)
    features = random.standard_normal((2000, 20), dtype=np.float32)
    labels = features.sum(axis=1, keepdims=True) + random.logistic(size=(2000, 1)) > 0

    start = time.perf_counter()
    weights = fit(tf.constant(features), tf.constant(labels, tf.float32)).numpy()
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", weights.mean(), weights.min(), weights.max())


if __name__ == "__main__":
    main()
