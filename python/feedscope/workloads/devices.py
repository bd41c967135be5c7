"""Where training runs: the CPU, this machine's GPUs, or the workers of TF_CONFIG."""

from __future__ import annotations

import json
import os
from argparse import Namespace
from typing import NamedTuple

import tensorflow as tf


class DeviceError(Exception):
    """The devices that were asked for cannot be had. The message says why."""


class Placement(NamedTuple):
    gpus: int
    local_replicas: int
    workers: int
    worker: int  # this one's index; a chief comes first


def find_workers() -> tuple[int, int]:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not config.get("cluster"):
            return 1, 0
        cluster, task = config["cluster"], config["task"]
        tasks = [
            (kind, i) for kind in ("chief", "worker") for i in range(len(cluster.get(kind, ())))
        ]
        return len(tasks), tasks.index((task["type"], int(task["index"])))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DeviceError(
            "TF_CONFIG must be JSON that names this task among the cluster's workers, such as "
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'
        ) from None


def place(options: Namespace) -> Placement:
    """Call it before TensorFlow runs anything. It does not wait for other workers."""
    present = tf.config.list_physical_devices("GPU")
    gpus = min(len(present), 1) if options.gpus is None else options.gpus
    if gpus > len(present):
        remedy = (
            "check the driver and CUDA_VISIBLE_DEVICES"
            if tf.test.is_built_with_gpu_support()
            else "install 'tensorflow[and-cuda]', since this build has no GPU support"
        )
        raise DeviceError(
            f"-g {gpus} asks for more GPUs than the {len(present)} that TensorFlow sees; "
            f"use -g {len(present)}, or {remedy}"
        )
    tf.config.set_visible_devices(present[:gpus], "GPU")
    for gpu in present[:gpus]:
        tf.config.experimental.set_memory_growth(gpu, True)
    placement = Placement(gpus, gpus or options.cpu_replicas, *find_workers())
    if options.cpu_replicas > 1:
        if gpus or placement.workers > 1:
            raise DeviceError("--cpu_replicas needs -g 0 and a single worker")
        parts = [tf.config.LogicalDeviceConfiguration()] * options.cpu_replicas
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], parts)
    replicas = placement.local_replicas * placement.workers
    if options.batch_size % replicas:
        raise DeviceError(
            f"a batch of {options.batch_size} does not divide among {replicas} replicas"
        )
    return placement


def make_strategy(placement: Placement) -> tf.distribute.Strategy:
    if placement.workers > 1:
        return tf.distribute.MultiWorkerMirroredStrategy()
    if placement.local_replicas > 1:
        kind = "GPU" if placement.gpus else "CPU"
        return tf.distribute.MirroredStrategy(tf.config.list_logical_devices(kind))
    return tf.distribute.get_strategy()
