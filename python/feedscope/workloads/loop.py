"""The training loop.

It does not use Keras's `fit`, which in Keras 3 fails under MultiWorkerMirroredStrategy.
"""

from __future__ import annotations

import itertools
import math
import time
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

import keras
import tensorflow as tf

WARM_UP_EPOCHS = 5
DECAY_EPOCHS = (30, 60, 80)
LOG_SECONDS = 10


class Feed(NamedTuple):
    batches: tf.data.Dataset | tf.distribute.DistributedDataset
    steps: int  # in an epoch, and the same on every worker
    # None where the batches end by themselves: tf.data discards a cache that has not seen the end.
    limit: int | None


class Totals(NamedTuple):
    loss: float
    correct: float
    images: float

    def __str__(self) -> str:
        return f"loss {self.loss / self.images:.4f}, accuracy {self.correct / self.images:.4f}"


def learning_rate(batch_size: int, step: int, steps_per_epoch: int) -> float:
    """`step` counts from 0, over all epochs."""
    warmth = min((step + 1) / (WARM_UP_EPOCHS * steps_per_epoch), 1)
    decays = sum(step >= epoch * steps_per_epoch for epoch in DECAY_EPOCHS)
    return 0.1 * batch_size / 256 * warmth * 0.1**decays


class Trainer:
    """Make it in the strategy's scope, as the model was."""

    def __init__(self, model: keras.Model, options: Namespace) -> None:
        self.model = model
        self.options = options
        self.strategy = tf.distribute.get_strategy()
        model.compile(keras.optimizers.SGD(learning_rate=0.0, momentum=0.9))
        model.optimizer.build(model.trainable_variables)
        self.step = tf.function(self.step_everywhere, autograph=False, reduce_retracing=True)

    def step_replica(self, learns: bool, images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            logits = self.model(images, training=learns)
            loss = tf.reduce_sum(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
            # The optimizer adds the replicas' gradients up.
            share = loss / self.options.batch_size
        if learns:
            weights = self.model.trainable_variables
            self.model.optimizer.apply_gradients(zip(tape.gradient(share, weights), weights))
        hits = tf.cast(tf.equal(tf.argmax(logits, axis=1), labels), tf.float32)
        return tf.stack([loss, tf.reduce_sum(hits), tf.cast(tf.size(labels), tf.float32)])

    def step_everywhere(self, batch: tuple[tf.Tensor, tf.Tensor], learns: bool) -> tf.Tensor:
        totals = self.strategy.run(lambda *own: self.step_replica(learns, *own), args=batch)
        return self.strategy.reduce("SUM", totals, axis=None)

    def train_epoch(self, feed: Feed, epoch: int) -> Totals:
        # They stay on the device between log lines, so that the loop does not wait for it.
        sums = tf.zeros(3, tf.float64)
        logged = time.monotonic()
        for step, batch in enumerate(itertools.islice(feed.batches, feed.limit)):
            rate = learning_rate(self.options.batch_size, epoch * feed.steps + step, feed.steps)
            self.model.optimizer.learning_rate.assign(rate)
            sums += tf.cast(self.step(batch, True), tf.float64)
            if time.monotonic() - logged >= LOG_SECONDS:
                logged = time.monotonic()
                print(f"  step {step + 1:,} of {feed.steps:,}: {Totals(*sums.numpy())}")
        return Totals(*sums.numpy())

    def validate(self, feed: Feed) -> Totals:
        sums = tf.zeros(3, tf.float64)
        for batch in itertools.islice(feed.batches, feed.limit):
            sums += tf.cast(self.step(batch, False), tf.float64)
        return Totals(*sums.numpy())

    def save(self, path: Path) -> None:
        """The last checkpoint stays whole until this one is."""
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{path.name}")
        self.model.save_weights(str(partial))
        partial.replace(path)

    def run(self, training: Feed, validation: Feed | None, checkpoint: Path | None) -> None:
        images, seconds = 0, 0.0
        for epoch in range(self.options.epochs):
            start = time.monotonic()
            totals = self.train_epoch(training, epoch)
            took = time.monotonic() - start
            images, seconds = images + int(totals.images), seconds + took
            print(f"Epoch {epoch + 1}/{self.options.epochs}: {totals}, {took:.2f} s")
            if not math.isfinite(totals.loss):
                raise SystemExit("error: training has diverged; try another batch size")
            if validation:
                totals = self.validate(validation)
                print(f"Validation on {int(totals.images):,} images: {totals}")
            if checkpoint:
                self.save(checkpoint)
        print(f"Trained on {images:,} images in {seconds:.2f} s: {images / seconds:.3f} images/s")
