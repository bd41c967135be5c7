"""Runs buggy.py with `nearest` compiled by XLA."""

import buggy
import tensorflow as tf

buggy.nearest = tf.function(buggy.nearest, jit_compile=True)
buggy.main()
