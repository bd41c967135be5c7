"""Runs buggy.py with its model compiled by XLA."""

import functools

import buggy
import keras

keras.Model.compile = functools.partialmethod(keras.Model.compile, jit_compile=True)
buggy.main()
