"""Runs buggy.py under TensorFlow Profiler, which writes to ./logs."""

import runpy
from pathlib import Path

import tensorflow as tf

with tf.profiler.experimental.Profile("logs"):
    runpy.run_path(str(Path(__file__).parent.parent / "buggy.py"), run_name="__main__")
