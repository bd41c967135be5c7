"""Keras image classifier. Bug: validation pixels stay in 0..255 while training uses 0..1."""

import argparse

import keras
import numpy as np
import tensorflow as tf


def rescale(image, label):
    return tf.image.convert_image_dtype(image, tf.float32), label


def to_float(image, label):
    return tf.cast(image, tf.float32), label


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(512, 8, 8, 3), dtype=np.uint8)
    labels = images.mean((1, 2)).argmax(1)
    train = tf.data.Dataset.from_tensor_slices((images[:384], labels[:384]))
    valid = tf.data.Dataset.from_tensor_slices((images[384:], labels[384:]))
    train = train.map(rescale).shuffle(384).batch(16)
    valid = valid.map(rescale if args.fixed else to_float).batch(16)
    layers = [keras.layers.Flatten(), keras.layers.Dense(3, activation="softmax")]
    model = keras.Sequential([keras.Input((8, 8, 3)), *layers])
    model.compile("sgd", "sparse_categorical_crossentropy")
    model.fit(train, validation_data=valid, epochs=2, shuffle=False, verbose=2)


if __name__ == "__main__":
    main()
