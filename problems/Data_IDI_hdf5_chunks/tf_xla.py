"""Runs buggy.py with its model compiled by XLA."""

import buggy

model = buggy.build_model()
model.jit_compile = True
buggy.main(model)
