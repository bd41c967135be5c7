"""A batch's rows, as the C code takes them. Most batches are laid out like the one before, and then
only their addresses are looked up."""

from __future__ import annotations

import sys

from . import leaves
from .batches import MOST_FIELDS, Batch, rows_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The numbers of a struct rows, and the places of two of them.
NUMBERS, ADDRESS, MAY_BE_MAPPED = 9, 3, 8


def tensors_of(value: Any) -> tuple[Any, Any] | None:
    """The tensors of a batch that holds nothing else, and all that decides their rows."""
    kind, tensor = type(value), getattr(sys.modules.get("torch"), "Tensor", None)
    items = value.values() if kind is dict else value if kind in (list, tuple) else (value,)
    if len(items) > MOST_FIELDS or set(map(type, items)) != {tensor}:
        return None
    try:
        form = [(one.shape, one.dtype, one.stride(), one.is_cpu) for one in items]
    except RuntimeError:  # It is sparse or nested.
        return None
    return items, (form, tuple(value) if kind is dict else kind)


class Layout:
    """It is valid for as long as `batch` lives, which holds copies of what was in lists."""

    def __init__(
        self, value: Any, batch: Batch, number_of: Callable[[str, tuple[int, ...]], int | None]
    ) -> None:
        self.told_samples, self.samples = batch.samples, batch.count_samples()
        self.rows: list[int] = []
        for name, leaf, sample in () if batch.has_hidden_part else batch.found:
            rows = rows_of(leaf, sample, self.samples) if (sample or 0) < self.samples else None
            number = number_of(name, rows[1]) if rows else None
            if rows is not None and number is not None:
                self.rows.extend((number, *rows[0]))
        self.count = len(self.rows) // NUMBERS
        found = tensors_of(value)
        self.form = found[1] if found and len(found[0]) == self.count else None

    def move_to(self, value: Any, told_samples: int | None) -> bool:
        """False unless the batch is laid out in the same way."""
        found = self.form and told_samples == self.told_samples and tensors_of(value)
        if not found or found[1] != self.form:
            return False
        for place, tensor in zip(range(0, len(self.rows), NUMBERS), found[0]):
            self.rows[place + ADDRESS] = tensor.data_ptr()
            self.rows[place + MAY_BE_MAPPED] = leaves.may_be_mapped(tensor)
        return True
