"""Timing a dataset that the job iterates itself, with no loader.

Most such passes are no training: a job looks at a few rows, counts them or prepares them. So
nothing is sent until the pass shows that it feeds a loop, and then its steps so far are. The rows
that the job takes between two pieces of training are one step.
"""

from __future__ import annotations

import sys
from time import monotonic_ns
from types import GeneratorType

from .. import marks
from ..marks import thread_state
from . import generators, hooks, iteration, torch_watch
from .audit import auditor
from .description import EVALUATION, TRAINING, Description
from .hooks import guarded
from .order import Order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# With no sign of training, this many batches in a row must each be followed by this much work.
LEAST_WORKED_BATCHES = 8
LEAST_WORK_NS = 1_000_000
MOST_HELD_STEPS = 64


def training_so_far() -> int:
    """A count that rises when this thread records an operation for a backward pass."""
    autograd = sys.modules.get("torch.autograd")
    count = vars(autograd).get("_get_sequence_nr") if autograd else None
    return count() if count else 0


class DirectWatch(iteration.Watch):
    """It names itself as what fed the thread. The model's next update clears that."""

    may_train = True

    def __init__(
        self, dataset: Any, description: Description, gives_batches: bool, seeds: str | None
    ) -> None:
        now_ns = monotonic_ns()
        super().__init__(iteration.source_of(dataset), description, now_ns, now_ns)
        self.gives_batches = gives_batches
        self.order = Order()
        self.order.fix(seeds)
        self.held: list[tuple[int, int]] = []
        self.worked_batches = 0
        self.fed_before: object = None
        self.rows = self.wait_ns = self.ready_ns = self.training = 0  # of the step under way
        # Once each item has turned out to be a step, it is timed as any loader's is.
        self.items_are_steps = False

    def hold_step(self) -> None:
        self.held.append((self.ready_ns - self.wait_ns, self.ready_ns))
        self.rows = self.wait_ns = 0

    def send_held(self, current: marks.Pass) -> None:
        for asked_ns, ready_ns in self.held:
            current.step(asked_ns, ready_ns)
        self.held.clear()

    @guarded
    def before_request(self) -> None:
        has_trained = training_so_far() != self.training or thread_state.fed_by is None
        has_worked = self.gives_batches and monotonic_ns() - self.ready_ns >= LEAST_WORK_NS
        if not self.rows or not (has_trained or has_worked):
            return
        self.worked_batches = self.worked_batches + 1 if self.rows == 1 else 0
        self.hold_step()
        # A pass that is too short to tell is like the one before it.
        feeds_loop = self.worked_batches >= LEAST_WORKED_BATCHES or self.source.numbers
        if self.current is None and (has_trained or feeds_loop):
            self.description.role = TRAINING if has_trained else role_unless_training()
            self.items_are_steps = self.gives_batches
            self.begin(None)
        if self.current is not None:
            self.order.send(self.current)
            self.send_held(self.current)
        elif len(self.held) >= MOST_HELD_STEPS:
            self.made_ns = (self.held[-1][0],) * 2
            del self.held[:-1]

    @guarded
    def after_request(self, asked_ns: int) -> None:
        self.ready_ns = monotonic_ns()
        self.wait_ns += self.ready_ns - asked_ns
        self.rows += 1
        self.training = training_so_far()
        if thread_state.fed_by is not self:
            self.fed_before, thread_state.fed_by = thread_state.fed_by, self

    def before_end(self, current: marks.Pass) -> None:
        if self.rows and current.is_ours():
            self.hold_step()
            self.send_held(current)

    def leave(self) -> None:
        self.end()
        if thread_state.fed_by is self:
            thread_state.fed_by = self.fed_before

    def fetch(self, items: Any) -> Any:
        if thread_state.owner is not None or not hooks.is_active:
            return next(items)
        if not self.items_are_steps:
            self.before_request()
        if self.items_are_steps:
            return generators.fetch(items)
        thread_state.owner, asked_ns = self, monotonic_ns()
        try:
            item = next(items)
        except StopIteration:
            self.end(asked_ns, monotonic_ns(), True)
            raise
        finally:
            thread_state.owner = None
        self.after_request(asked_ns)
        if self.current is not None and not self.gives_batches:
            auditor.look(self.current, [item], 1)
        return item


def role_unless_training() -> int | None:
    return EVALUATION if torch_watch.role_now() == EVALUATION else None


def timed(items: Any, watch: DirectWatch | None) -> Any:
    """With no watch, or no generator, it gives `items` back."""
    if watch is None or type(items) is not GeneratorType:
        return items
    iteration.watches.put(items, watch)
    return generators.wrap(items, watch.fetch, watch.leave)
