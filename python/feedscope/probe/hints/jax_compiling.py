"""The programs that JAX compiles. It lowers each and then compiles it, on one thread."""

from __future__ import annotations

import _thread
from time import monotonic_ns
from types import ModuleType

from .. import hooks, measures
from ..hooks import Function
from .tf_tracing import MOST_ARGUMENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Lowered(_thread._local):
    fields: dict[str, Any] | None = None


_lowered = _Lowered()


def describe_inputs(program: Any) -> str:
    """A model's weights come first and are many, so the last are shown."""
    shapes = [",".join(map(str, getattr(value, "shape", ()))) for value in program.in_avals]
    return "..., " * (len(shapes) > MOST_ARGUMENTS) + ", ".join(
        f"Array[{shape}]" for shape in shapes[-MOST_ARGUMENTS:]
    )


def note_lowering(program: Any, _api: object, name: str, *_: Any, **__: Any) -> None:
    # The rules know JAX's programs by this form of name.
    _lowered.fields = {
        "name": name if name.startswith("jit(") else f"jit({name})",
        "nodes": len(program.jaxpr.eqns),
        "arguments": describe_inputs(program),
    }


@measures.quietly
def note_compiled(ns: int) -> None:
    fields, _lowered.fields = _lowered.fields, None
    if fields is not None:
        measures.send("graph_trace", duration_ns=ns, site=hooks.find_site(), **fields)


def hook_compile(original: Function) -> Function:
    def compile_program(*arguments: Any, **keywords: Any) -> Any:
        start_ns = monotonic_ns()
        program = original(*arguments, **keywords)
        note_compiled(monotonic_ns() - start_ns)
        return program

    return compile_program


def hook_lowering(module: ModuleType) -> None:
    measures.look_before(module, "lower_sharding_computation", note_lowering)


def hook_compiler(module: ModuleType) -> None:
    measures.replace_if_there(module, "compile_or_get_cached", hook_compile)
