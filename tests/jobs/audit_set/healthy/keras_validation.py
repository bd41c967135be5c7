"""Keras fit with validation, on raw pixels that the model rescales itself."""

import keras
import numpy as np
import tensorflow as tf


def main():
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(512, 8, 8, 3)).astype("float32")
    data = tf.data.Dataset.from_tensor_slices((images, images.mean((1, 2)).argmax(1)))
    train = data.take(384).cache().shuffle(384).batch(16)
    valid = data.skip(384).batch(16)
    layers = [keras.layers.Rescaling(1 / 255), keras.layers.Flatten(), keras.layers.Dense(3)]
    model = keras.Sequential([keras.Input((8, 8, 3)), *layers])
    model.compile("sgd", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(train, validation_data=valid, epochs=2, shuffle=False, verbose=2)


if __name__ == "__main__":
    main()
