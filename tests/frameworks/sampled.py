"""Checks of verdicts that rest on a few dozen samples of a short job's stacks."""

import warnings


def check_recordings(check):
    """`check(attempt)` records anew and asserts. The first recording must pass, or else both of the
    next two: so few samples mislead now and then, and a rule that is wrong fails every time."""
    try:
        check(0)
    except AssertionError as error:
        warnings.warn(f"the first recording failed: {error}", stacklevel=2)
        check(1)
        check(2)
