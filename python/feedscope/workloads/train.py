"""Train LeNet, AlexNet or ResNet-50 on ImageNet-style TFRecords: python train.py --help"""

from __future__ import annotations

import importlib
import io
import os
import shlex
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import options
else:
    # Python leaves a script's folder out under PYTHONSAFEPATH.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    import options


def main() -> None:
    chosen = options.parse()
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    # The data is local, so there is no cloud metadata server to look for.
    os.environ.setdefault("NO_GCE_CHECK", "true")
    # Only now, so that help and mistakes do not wait for TensorFlow.
    try:
        module = importlib.import_module("job")
    except ImportError as error:
        reason = str(error).strip().partition("\n")[0]
        sys.exit(
            f"error: {sys.executable} cannot import TensorFlow and Keras ({reason}); install them "
            f"with {shlex.quote(sys.executable)} -m pip install tensorflow, or use another Python"
        )
    try:
        job = module.Job(chosen)
    except module.REFUSALS as error:
        sys.exit(f"error: {error}")
    for name, value in job.describe().items():
        print(f"{name}: {value}")
    if not chosen.check:
        job.train()


if __name__ == "__main__":
    # A log that is followed, or cut short, has every line so far.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    main()
