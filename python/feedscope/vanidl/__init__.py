"""VaniDL's interface, for notebooks written with it: `from feedscope.vanidl import VaniDL`."""

from .._frames import require

require("pandas", "pandas")
require("pyarrow", "pandas")

from .analyzer import AUTO, UNKNOWN, VaniDL  # noqa: E402

__all__ = ["AUTO", "UNKNOWN", "VaniDL"]
