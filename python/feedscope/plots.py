"""matplotlib charts of a job's frames. Each draws on `ax` or a new figure, and gives the axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._frames import require

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from typing_extensions import Unpack

    from .job import Job
    from .options import Filters, Scope

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_READ, _WRITE, _STORAGE = "#0072b2", "#e69f00", "#d55e00"
_DIRECTIONS = {"read": _READ, "write": _WRITE}
_LONGEST_LABEL = 40


def _bytes(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if count < 1024 or unit == "TiB":
            break
        count /= 1024
    return f"{count:.4g} {unit}"


def _label(path: str) -> str:
    """The path's end, as text: matplotlib would take dollar signs for mathematics."""
    short = path if len(path) <= _LONGEST_LABEL else "..." + path[3 - _LONGEST_LABEL :]
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in short).replace("$", r"\$")


def _begin(ax: Axes | None, title: str, x: str, y: str) -> Axes:
    if ax is None:
        _, ax = require("matplotlib.pyplot", "plots").subplots(
            figsize=(8, 3.6), layout="constrained"
        )
        assert ax is not None
    ax.set(title=title, xlabel=x, ylabel=y)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _end(ax: Axes) -> Axes:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    else:
        ax.text(0.5, 0.5, "nothing to show", ha="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
    return ax


def _in_units(axis: Any, unit: str) -> None:
    axis.set_major_formatter(require("matplotlib.ticker", "plots").EngFormatter(unit))


def _whole_numbers(axis: Any) -> None:
    locator = require("matplotlib.ticker", "plots").MaxNLocator(integer=True, min_n_ticks=1)
    axis.set_major_locator(locator)


def _numbers(column: pd.Series[Any]) -> pd.Series[float]:
    return column.astype(float).fillna(0)


def _stack(ax: Axes, places: object, parts: dict[str, pd.Series[Any]], flat: bool = False) -> None:
    """Bars of reads, with those of writes on top."""
    below: Any = 0
    draw: Any = ax.barh if flat else ax.bar
    for name, column in parts.items():
        values = _numbers(column)
        if values.any():
            draw(places, values, 0.8, below, label=name, color=_DIRECTIONS[name])
            below = below + values


class Plots:
    """What `Job.plot` gives."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def timeline(
        self, *, step: float | None = None, ax: Axes | None = None, **scope: Unpack[Scope]
    ) -> Axes:
        """Bytes a second over time: read, fetched from storage, and written."""
        frame = self._job.timeline(step=step, **scope)
        frame = frame[frame["end"] > frame["start"]]
        ax = _begin(ax, "Throughput", "seconds since the job began", "")
        edges = [*frame["start"], *frame["end"].tail(1)]
        for key, label, colour in (
            ("bytes_read", "read", _READ),
            ("storage_bytes_read", "from storage", _STORAGE),
            ("bytes_written", "write", _WRITE),
        ):
            rates = _numbers(frame[key]) / (frame["end"] - frame["start"])
            if rates.any():
                ax.stairs(rates, edges, label=label, color=colour, fill=key == "bytes_read", lw=1.5)
        _in_units(ax.yaxis, "B/s")
        return _end(ax)

    def sizes(self, *, ax: Axes | None = None, **scope: Unpack[Scope]) -> Axes:
        """How many requests there were of each size."""
        frame = self._job.requests("size", **scope)
        ax = _begin(ax, "Request sizes", "size, from", "requests")
        _stack(ax, frame.index, {"read": frame["reads"], "write": frame["writes"]})
        labels = [_bytes(size) for size in frame["min_bytes"]]
        ax.set_xticks(frame.index, labels, rotation=45, ha="right", rotation_mode="anchor")
        _whole_numbers(ax.yaxis)
        return _end(ax)

    def latencies(self, *, ax: Axes | None = None, **scope: Unpack[Scope]) -> Axes:
        """How long reads and writes took, or the calls of `op`."""
        frame = self._job.requests("latency", **scope)
        ax = _begin(ax, "Request times", "time taken", "requests")
        op = scope.get("op")
        for name in _DIRECTIONS if op in (None, "all") else [str(op)]:
            rows = frame[frame["op"] == name]
            if rows.empty:
                continue
            # A call too quick for the clock has no place on a logarithmic axis but the lowest.
            timed = frame["min_seconds"][frame["min_seconds"] > 0]
            lows = rows["min_seconds"].clip(lower=timed.min() / 2 if len(timed) else 1e-9)
            colour = _DIRECTIONS.get(name, _READ)
            ax.bar(lows, rows["requests"], lows, align="edge", label=name, color=colour, alpha=0.8)
        if ax.patches:  # Wide enough to hold a power of ten, which gets a label.
            ax.set(xscale="log", xlim=(ax.dataLim.x0 / 3, ax.dataLim.x1 * 3))
        _in_units(ax.xaxis, "s")
        ax.tick_params(axis="x", which="minor", labelbottom=False)
        return _end(ax)

    def ranks(self, *, ax: Axes | None = None, **scope: Unpack[Scope]) -> Axes:
        """Each rank's time in reads and writes. What belongs to no one rank is left out."""
        frame = self._job.requests("rank", **scope)
        frame = frame[frame["rank"].notna()]
        ax = _begin(ax, "Time in I/O by rank", "rank", "")
        parts = {name: frame[f"{name}_seconds"] for name in _DIRECTIONS}
        _stack(ax, _numbers(frame["rank"]), parts)
        _whole_numbers(ax.xaxis)
        _in_units(ax.yaxis, "s")
        return _end(ax)

    def files(self, *, limit: int = 10, ax: Axes | None = None, **filters: Unpack[Filters]) -> Axes:
        """The files that moved the most bytes."""
        frame = self._job.files(limit=limit, **filters)
        ax = _begin(ax, "Busiest files", "", "")
        parts = {"read": frame["bytes_read"], "write": frame["bytes_written"]}
        _stack(ax, frame.index, parts, flat=True)
        ax.set_yticks(frame.index, [_label(path) for path in frame["path"]])
        ax.invert_yaxis()
        _in_units(ax.xaxis, "B")
        return _end(ax)

    def epochs(self, *, ax: Axes | None = None, **filters: Unpack[Filters]) -> Axes:
        """What each epoch read, and what it fetched from storage."""
        frame = self._job.epochs(**filters)
        ax = _begin(ax, "Bytes by epoch", "epoch", "")
        for key, label, colour, shift in (
            ("bytes_read", "read", _READ, -0.2),
            ("storage_bytes_read", "from storage", _STORAGE, 0.2),
        ):
            if frame[key].notna().any():
                ax.bar(frame["epoch"] + shift, _numbers(frame[key]), 0.4, label=label, color=colour)
        _whole_numbers(ax.xaxis)
        _in_units(ax.yaxis, "B")
        return _end(ax)
