"""Python runs this as it starts, because the recorder puts its directory first in PYTHONPATH.

It loads the probe, takes itself off the path, and runs the sitecustomize that it hid. Every Python
in the job parses it, 2.7 too.
"""

import os
import sys

_here = os.path.dirname(__file__)
sys.path[:] = [_entry for _entry in sys.path if _entry != _here]

_can_mark = sys.hexversion >= 0x03090000 and "FEEDSCOPE_MARKS_LIBRARY" in os.environ
# The private name leaves `feedscope` to a package that the job has installed.
if _can_mark and "_feedscope" not in sys.modules:
    try:
        _package = sys.modules["_feedscope"] = type(sys)("_feedscope")
        _package.__path__ = [os.path.dirname(_here)]
        __import__("_feedscope.probe", fromlist=["start"]).start(_package.__path__[0])
    except Exception:  # The job comes first. The recorder reports a Python with no probe.
        pass

_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if "sitecustomize" not in (getattr(_error, "name", None) or str(_error)):
        raise
    sys.modules["sitecustomize"] = _this
