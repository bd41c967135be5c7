"""One training run: what it will do, and doing it."""

from __future__ import annotations

import platform
from argparse import Namespace
from typing import TYPE_CHECKING

import keras
import tensorflow as tf

if TYPE_CHECKING:
    from . import devices, loop, models, pipeline, shards
else:
    import devices
    import loop
    import models
    import pipeline
    import shards

REFUSALS = (devices.DeviceError, shards.DataError, OSError)
# ImageNet's, for --fake_input.
FAKE_RECORDS = {"train": 1_281_167, "validation": 50_000}
FAKE_LABELS = range(1, 1001)


class Job:
    """What is known before training starts."""

    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.placement = devices.place(options)
        # Workers must join before TensorFlow runs anything, and a check waits for none.
        self.strategy = tf.distribute.get_strategy()
        if not options.check:
            self.strategy = devices.make_strategy(self.placement)
        self.splits = ["train", "validation"] if options.validation else ["train"]
        self.shards: dict[str, list[shards.Shard]] = {}
        self.records, self.labels = FAKE_RECORDS, FAKE_LABELS
        if not options.fake_input:
            self.shards = {
                s: shards.count(options.data_dir, s, options.counts) for s in self.splits
            }
            self.records = {s: sum(shard.records for shard in self.shards[s]) for s in self.splits}
            self.labels = shards.label_range([s for split in self.shards.values() for s in split])
        self.steps = {split: self.count_steps(split) for split in self.splits}

    def takes_rest(self, split: str) -> bool:
        """Whether the records that do not fill a batch are used."""
        return split == "validation" and self.placement.workers * self.placement.local_replicas == 1

    def count_steps(self, split: str) -> int:
        """Every worker must take as many steps, or the others would wait for it for ever."""
        workers = self.placement.workers
        own = shards.fewest_records(self.shards[split], workers) if self.shards else None
        records = self.records[split] // workers if own is None else own
        batch: int = self.options.batch_size // workers
        steps = (records + (batch - 1 if self.takes_rest(split) else 0)) // batch
        if steps == 0:
            who = "a worker's share of the" if workers > 1 else "the"
            raise shards.DataError(
                f"{who} {split} data has {records} records, too few for a batch of {batch}"
            )
        return min(steps, self.options.steps or steps)

    def describe(self) -> dict[str, object]:
        """Whoever reads these lines back finds them by the first name."""
        return {
            "Shuffle Buffer": self.options.shuffle_buffer_size if self.options.shuffle else 0,
            "GPUs": self.placement.gpus,
            "Framework": "Tensorflow",
            "TensorFlow": tf.__version__,
            "Keras": keras.__version__,
            "Python": platform.python_version(),
            "Workers": self.placement.workers,
            **{f"{split.capitalize()} records": self.records[split] for split in self.splits},
            "Classes": len(self.labels),
            "Steps per epoch": self.steps["train"],
        }

    def batches(self, split: str) -> tf.data.Dataset:
        options, is_training = self.options, split == "train"
        if options.fake_input:
            return pipeline.fake_batches(options, len(self.labels))
        paths = [shard.path for shard in self.shards[split]]
        share = (self.placement.workers, self.placement.worker)
        shuffles = is_training and options.shuffle
        records = pipeline.read_records(
            paths, shards.compression(paths[0]), options, shuffles, share
        )
        # A worker's step takes only a part of a batch, so it can use some of the last one.
        drops_rest = self.placement.workers == 1 and not self.takes_rest(split)
        return pipeline.make_batches(records, options, self.labels.start, is_training, drops_rest)

    def train(self) -> None:
        options, strategy = self.options, self.strategy
        if options.seed is not None:
            keras.utils.set_random_seed(options.seed + self.placement.worker)
        with strategy.scope():
            model = models.build(options.model, options.image_size, len(self.labels))
            trainer = loop.Trainer(model, options)
        print(f"Parameters: {model.count_params()}\nReplicas: {strategy.num_replicas_in_sync}")
        is_cut = bool(options.fake_input or options.steps or self.placement.workers > 1)
        distribute = strategy.experimental_distribute_dataset
        feeds = {
            split: loop.Feed(distribute(self.batches(split)), steps, steps if is_cut else None)
            for split, steps in self.steps.items()
        }
        # Reading a mirrored variable may take all workers, so each saves a file.
        name = f"{options.model}-worker{self.placement.worker}.weights.h5"
        checkpoint = options.checkpoint_dir / name if options.checkpoint_dir else None
        trainer.run(feeds["train"], feeds.get("validation"), checkpoint)
