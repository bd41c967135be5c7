"""Keras classifier on rows stored by class. Bug: whole batches are shuffled instead of rows."""

import argparse

import keras
import numpy as np
import tensorflow as tf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(8), 100)
    x = (rng.normal(size=(8, 12))[y] + rng.normal(size=(800, 12))).astype("float32")
    data = tf.data.Dataset.from_tensor_slices((x, y))
    data = data.shuffle(800).batch(32) if args.fixed else data.batch(32).shuffle(800)
    model = keras.Sequential([keras.Input((12,)), keras.layers.Dense(8, activation="softmax")])
    model.compile("sgd", "sparse_categorical_crossentropy")
    model.fit(data.prefetch(1), epochs=2, shuffle=False, verbose=2)


if __name__ == "__main__":
    main()
