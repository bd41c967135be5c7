"""The workload's command line. The tf.data settings have the names that `feedscope tune` prints."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from pathlib import Path

SMALLEST_IMAGES = {"lenet": 25, "alexnet": 63, "resnet": 32}


def at_least(minimum: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return integer


def size(text: str) -> int:
    match = re.fullmatch(r"([1-9]\d*)([KMG]?)", text.upper())
    if not match:
        raise argparse.ArgumentTypeError("takes a size such as 4096 or 256K")
    return int(match[1]) << 10 * " KMG".index(match[2] or " ")


def add_pipeline_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tf.data").add_argument
    positive, natural = at_least(1), at_least(0)
    add("--shuffle", action=argparse.BooleanOptionalAction, default=True, help="shards and records")
    add("--shuffle_buffer_size", type=natural, default=10_000, metavar="RECORDS")
    add("--read_size", type=size, metavar="SIZE", help="TFRecordDataset's buffer_size")
    add("--datasets_parallel_interleave_cycle_length", type=positive, default=1, metavar="SHARDS")
    add("--datasets_sloppy_parallel_interleave", action="store_true", help="deterministic=False")
    add("--datasets_parallel_interleave_prefetch", metavar="N", help="ignored: tf.data decides")
    add("--datasets_num_private_threads", type=natural, metavar="N", help="map's parallel calls")
    add("--datasets_prefetch_buffer_size", type=natural, metavar="BATCHES")
    add("--datasets_use_caching", action="store_true", help="keep the records in memory")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Train an image classifier on ImageNet-style TFRecords.", allow_abbrev=False
    )
    add, positive = parser.add_argument, at_least(1)
    add("-m", "--model", choices=list(SMALLEST_IMAGES), default="lenet")
    add("-b", "--batch_size", type=positive, default=64, help="over all replicas and workers")
    add("-e", "--epochs", type=positive, default=10)
    add("-g", "--gpus", type=at_least(0), help="on this machine (default: 1, or 0 if it has none)")
    add("--data_dir", type=Path, help="the folder of train-* and validation-* shards")
    add("--fake_input", action="store_true", help="train on noise, and read nothing")
    add("--steps", type=positive, help="at most this many in an epoch")
    add("--validation", action="store_true", help="validate after each epoch")
    add("--checkpoint_dir", type=Path, help="save the weights here after each epoch")
    add("--image_size", type=positive, default=224, metavar="PIXELS")
    add("--seed", type=at_least(0), help="for the weights, the order and the crops")
    add("--cpu_replicas", type=positive, default=1, help="mirror over logical CPU devices")
    add("--counts", type=Path, metavar="FILE", help="keep the shards' counts for the next run")
    add("--check", action="store_true", help="describe the run, and stop before training")
    add_pipeline_options(parser)
    options = parser.parse_args()
    if not options.fake_input and not options.data_dir:
        parser.error("give --data_dir or --fake_input")
    if options.image_size < SMALLEST_IMAGES[options.model]:
        parser.error(f"{options.model} needs --image_size {SMALLEST_IMAGES[options.model]} or more")
    return options
