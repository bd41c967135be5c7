"""VaniDL's interface, for notebooks written with it: `from feedscope.vanidl import VaniDL`."""

from .analyzer import AUTO, UNKNOWN, VaniDL

__all__ = ["AUTO", "UNKNOWN", "VaniDL"]
