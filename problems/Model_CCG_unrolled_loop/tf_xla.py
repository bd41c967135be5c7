"""Runs buggy.py with `fit` compiled by XLA."""

import buggy
import tensorflow as tf

buggy.fit = tf.function(buggy.fit.python_function, jit_compile=True)
buggy.main()
