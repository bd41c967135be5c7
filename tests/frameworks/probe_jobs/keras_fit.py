"""Keras fits whose input is slow by a known amount. It prints that amount, and its weights."""

import hashlib
import json
import sys
import time

import numpy as np
import tensorflow as tf

keras = __import__(sys.argv[1] if sys.argv[1:] else "keras")
STEPS, DELAY_S = 12, 0.06
delays = []


def slow(index):
    start = time.monotonic()
    time.sleep(DELAY_S)
    delays.append((start, time.monotonic()))
    return np.full((4, 3), index, np.float32)


def make_data(steps):
    """With no prefetch the whole delay is a wait, however long a step takes."""
    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    data = tf.data.Dataset.range(steps).shuffle(steps)
    data = data.map(lambda i: tf.ensure_shape(tf.numpy_function(slow, [i], tf.float32), (4, 3)))
    return data.map(lambda x: (x, x[:, :1])).with_options(options)


class InGraph(keras.Sequential):
    """Takes its batch as Keras 2 and the earlier releases of Keras 3 do."""

    def make_train_function(self, force=False):
        self.train_function = tf.function(lambda iterator: self.train_step(next(iterator)))
        return self.train_function


def make_model(kind=keras.Sequential, **options):
    layers = [keras.Input((3,)), keras.layers.Dropout(0.5), keras.layers.Dense(1)]
    model = kind(layers)
    model.compile(keras.optimizers.SGD(1e-4), "mse", **options)
    return model


def report(model):
    weights = hashlib.sha256(b"".join(w.tobytes() for w in model.get_weights())).hexdigest()
    print(json.dumps({"delays": delays, "weights": weights}))
    delays.clear()


keras.utils.set_random_seed(1)
model = make_model()
model.fit(make_data(STEPS), epochs=2, validation_data=make_data(3), verbose=0)
report(model)

model = make_model(InGraph)
model.fit(make_data(STEPS), verbose=0)
report(model)

model = make_model(steps_per_execution=2)
model.fit(make_data(4), verbose=0)
report(model)

model = make_model()
model.fit(np.eye(30, 3), np.ones((30, 1)), batch_size=10, epochs=2, verbose=0)
model.fit(make_data(3).repeat(), steps_per_epoch=2, verbose=0)
model.fit(make_data(3).filter(lambda x, y: True), verbose=0)
report(model)
