"""Runs buggy.py with XLA's automatic clustering, since a session has no `jit_compile`."""

import os
import runpy
from pathlib import Path

os.environ["TF_XLA_FLAGS"] = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit"
runpy.run_path(str(Path(__file__).parent / "buggy.py"), run_name="__main__")
