"""Trains a small classifier in a custom loop."""

import time

import keras
import numpy as np
import tensorflow as tf

STEPS = 200


@tf.function
def train_step(
    model: keras.Model, optimizer: keras.Optimizer, rows: tf.Tensor, labels: tf.Tensor
) -> tf.Tensor:
    with tf.GradientTape() as tape:
        logits = model(rows, training=True)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
    optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
    return loss


def main() -> None:
    features = np.random.default_rng(0).standard_normal((STEPS, 64, 20), dtype=np.float32)
    classes = features[..., :4].argmax(axis=-1)
    keras.utils.set_random_seed(0)
    hidden = [keras.layers.Dense(64, activation="tanh") for _ in range(2)]
    model = keras.Sequential([keras.Input((20,)), *hidden, keras.layers.Dense(4)])
    optimizer = keras.optimizers.Adam()
    optimizer.build(model.trainable_weights)

    start = time.perf_counter()
    for rows, labels in tf.data.Dataset.from_tensor_slices((features, classes)):
        loss = train_step(model, optimizer, rows, labels)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", float(loss))


if __name__ == "__main__":
    main()
