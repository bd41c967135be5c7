"""feedscope's frames under VaniDL's names."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..job import Job
from ._loaded import Loaded, extension

_REQUEST_COLUMNS = ["start", "end", "seconds", "rank", "layer", "op", "offset", "result", "path"]
# What a trace knows of Darshan's counters: for all calls, and for reads and writes apart.
_COUNTERS: dict[str | None, dict[str, str]] = {
    None: {
        "opens": "OPENS",
        "reads": "READS",
        "writes": "WRITES",
        "bytes_read": "BYTES_READ",
        "bytes_written": "BYTES_WRITTEN",
        "read_seconds": "F_READ_TIME",
        "write_seconds": "F_WRITE_TIME",
        "other_seconds": "F_META_TIME",
    },
    **{
        op: {
            "sequential": f"SEQ_{op.upper()}S",
            "consecutive": f"CONSEC_{op.upper()}S",
            "first": f"F_{op.upper()}_START_TIMESTAMP",
            "last": f"F_{op.upper()}_END_TIMESTAMP",
        }
        for op in ("read", "write")
    },
}
_FILE_MODULES = ("POSIX", "MPI-IO", "H5F", "H5D", "LUSTRE", "STDIO")


def dxt_module(layer: str) -> str:
    return f"X_{layer.upper()}"


def requests_frame(loaded: Loaded) -> pd.DataFrame:
    events = loaded.job.events(columns=_REQUEST_COLUMNS).to_pandas()
    events = events[events["op"].isin(["read", "write"]) & (events["result"] >= 0)]
    events = events.reset_index(drop=True)
    paths = events["path"].cat.remove_unused_categories()
    ranks = events["rank"].fillna(-1 if loaded.has_ranks else 0).astype("int64")
    owners = [events["layer"], paths, ranks, events["op"]]
    return pd.DataFrame(
        {
            "Module": events["layer"].map(dxt_module).astype(str),
            "Filename": paths,
            "Rank": ranks,
            "Operation": events["op"].astype(str),
            "Segment": events.groupby(owners, observed=True).cumcount(),
            "Offset": events["offset"].fillna(-1).astype("int64"),
            "Length": events["result"],
            "Start": events["start"],
            "End": events["end"],
            "io_time": events["seconds"],
            "bandwidth": events["result"] / events["seconds"].replace(0, np.nan),
            "ext": paths.map(extension).astype(str),
        }
    )


def _modules_of_log(job: Job) -> dict[str, pd.DataFrame]:
    names = {"rank": "Rank", "name": "Filename", "mount": "Mount", "file_system": "FS"}
    present = job.modules()
    return {
        module: job.counters(module, by_file=True)
        .drop(columns="log")
        .rename(columns=names)
        .set_index("id")
        .rename(index=str)
        for module in _FILE_MODULES
        if module in present
    }


def _modules_of_trace(loaded: Loaded) -> dict[str, pd.DataFrame]:
    modules = {}
    for layer in ("posix", "stdio"):
        parts = [
            loaded.job.requests("file", layer=layer, op=op)
            .set_index("path")[list(names)]
            .rename(columns={key: f"{layer.upper()}_{name}" for key, name in names.items()})
            for op, names in _COUNTERS.items()
        ]
        frame = pd.concat(parts, axis=1).fillna(0)
        rank = -1 if loaded.has_ranks else 0
        modules[layer.upper()] = frame.assign(Rank=rank, Filename=frame.index, Mount="", FS="")
    return modules


def _plain(column: pd.Series[Any]) -> pd.Series[Any]:
    """Darshan's -1 for what is not known, in NumPy's types."""
    if column.dtype == "UInt64":
        return column.fillna(0).astype("uint64")
    return column.fillna(-1).astype("int64") if column.dtype == "Int64" else column


def counters_frame(loaded: Loaded) -> pd.DataFrame:
    """A file's modules side by side, with 0 for the counters of those that did not see it."""
    modules = _modules_of_log(loaded.whole) or _modules_of_trace(loaded)
    about = ["Rank", "Filename", "Mount", "FS"]
    files = pd.concat(frame[about].assign(Module=name) for name, frame in modules.items())
    files = files[~files.index.duplicated()]
    files = files[files["Filename"].map(loaded.takes).astype(bool)]
    counters = [
        _plain(column).reindex(files.index, fill_value=0 if column.dtype.kind in "iuf" else "")
        for frame in modules.values()
        for _, column in frame.drop(columns=about).items()
    ]
    frame = pd.concat([files[["Module", "Rank"]], *counters, files[about[1:]]], axis=1).copy()
    frame["ext"] = frame["Filename"].map(extension)
    return frame.astype({"Filename": "category"}).rename_axis(None)


def timeline_frame(job: Job, step: float) -> pd.DataFrame:
    names = {
        "requests": "operation_count",
        "bytes": "io_bytes",
        "bytes_read": "read_bytes",
        "reads": "read_count",
        "bytes_written": "write_bytes",
        "writes": "write_count",
    }
    frame = job.timeline(step=step)[list(names)].rename(columns=names)
    return frame.reset_index(names="time_step")


def size_counts(job: Job, operation: str | None, bins: int) -> pd.Series[int]:
    """Labelled as `Series.value_counts(bins=bins)` would."""
    rows = job.requests("size", bins=bins, op=operation)
    index: pd.Index[Any] = pd.IntervalIndex.from_breaks([])
    if not rows.empty:
        ends = [rows["lower_edge"].iloc[0], rows["upper_edge"].iloc[-1]]
        labels = pd.cut(ends, bins, include_lowest=True)
        index = labels.categories if len(rows) == bins else pd.IntervalIndex([labels[0]])
    return rows["requests"].set_axis(index).rename("Length")
