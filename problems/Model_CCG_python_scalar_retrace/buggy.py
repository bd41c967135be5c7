"""Trains a regression whose weight penalty is warmed up step by step."""

import time

import keras
import numpy as np
import tensorflow as tf

STEPS = 40


@tf.function
def train_step(
    model: keras.Model, optimizer: keras.Optimizer, x: tf.Tensor, y: tf.Tensor, penalty: float
) -> tf.Tensor:
    weights = model.trainable_variables
    with tf.GradientTape() as tape:
        error = tf.reduce_mean(tf.square(model(x) - y))
        loss = error + penalty * tf.add_n([tf.nn.l2_loss(weight) for weight in weights])
    optimizer.apply(tape.gradient(loss, weights), weights)
    return error


def main() -> None:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [keras.Input((16,)), keras.layers.Dense(64, activation="relu"), keras.layers.Dense(1)]
    )
    optimizer = keras.optimizers.SGD(0.02)
    optimizer.build(model.trainable_variables)
    inputs = np.random.default_rng(0).standard_normal((STEPS, 128, 16), dtype=np.float32)
    targets = inputs.sum(axis=-1, keepdims=True)

    start = time.perf_counter()
    for step in range(STEPS):
        penalty = 0.01 * step / STEPS
        error = train_step(model, optimizer, inputs[step], targets[step], penalty)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", float(error))


if __name__ == "__main__":
    main()
