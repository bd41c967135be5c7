"""Runs buggy.py with `score` compiled by XLA."""

import buggy
import tensorflow as tf

buggy.score = tf.function(buggy.score.python_function, jit_compile=True)
buggy.main()
