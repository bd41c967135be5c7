"""Runs buggy.py with `train_step` compiled by XLA."""

import buggy
import tensorflow as tf

buggy.train_step = tf.function(buggy.train_step, jit_compile=True)
buggy.main()
