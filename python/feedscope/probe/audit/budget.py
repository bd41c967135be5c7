"""Whether the audit runs, and what it has cost."""

from __future__ import annotations

import functools
from time import monotonic_ns

from .. import hooks, records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")

# The audit may use this much CPU time, and one part in so many of the time that has passed.
ALLOWANCE_NS, TIME_PER_COST = 300_000_000, 110


class Budget:
    is_wanted = not records.options() & records.WITHOUT_AUDIT
    began_ns = monotonic_ns()
    spent_ns = 0


def is_spent(now_ns: int, planned_ns: int = 0) -> bool:
    """A plan that costs more than the allowance is paid for by the time that it takes."""
    allowed_ns = ALLOWANCE_NS + (now_ns - Budget.began_ns) // TIME_PER_COST
    return Budget.spent_ns + min(planned_ns, ALLOWANCE_NS) > allowed_ns


def guarded(function: Callable[..., T]) -> Callable[..., T | None]:
    """As `hooks.guarded`, but an error ends only the audit, and the rest of the probe goes on."""

    @functools.wraps(function)
    def run(*arguments: Any) -> T | None:
        if not Budget.is_wanted:
            return None
        try:
            return function(*arguments)
        except Exception as error:
            Budget.is_wanted = False
            # The error's text may quote a sample.
            hooks.note(f"the audit stopped at a {type(error).__name__} in {function.__qualname__}")
            return None

    return run
