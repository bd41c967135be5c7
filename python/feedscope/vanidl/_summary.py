"""GetSummary's keys, from the library's figures."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ._loaded import Loaded, extension, totals
from ._tables import dxt_module

_STATISTICS = ("min", "max", "mean", "median")


def _known(value: Any, otherwise: float = math.nan) -> Any:
    return otherwise if value is None or math.isnan(value) else value


def summarise(loaded: Loaded) -> dict[str, Any]:
    traced = loaded.traced()
    everything, job = totals(loaded.job), totals(traced)
    kinds = {row["op"]: row for row in traced.requests("op").to_dict("records")}
    files = traced.requests("file")
    if loaded.has_requests:
        files = files[(files["reads"] + files["writes"]).fillna(0) > 0]
        layers = [dxt_module(layer) for layer in loaded.recorded_layers]
    else:
        layers = [{"mpiio": "MPI-IO"}.get(layer, layer.upper()) for layer in loaded.used_layers]
    return {
        "type": "full" if loaded.has_requests else "basic",
        "job_time": job["job_seconds"],
        "total_io_time": _known(job["transfer_seconds_per_rank"], 0.0),
        "total_io_bytes": everything["bytes"],
        "io_interface_used": np.array(layers, object),
        "io_operations_used": np.array(
            [op for op in ("read", "write") if kinds[op]["requests"]], object
        ),
        "files_used": files["path"].tolist(),
        "num_ranks": job["active_ranks"],
        "data_transfer_size": {
            key: _known(kinds["transfer"][f"size_{key}"]) for key in _STATISTICS
        },
        "data_transfer_bandwidth": {
            key: _known(kinds["transfer"][f"bandwidth_{key}"]) for key in _STATISTICS
        },
        "access_pattern": {
            "total_operations": job["pattern_requests"],
            "sequential": 100 * _known(job["sequential_share"]),
            "consecutive": 100 * _known(job["consecutive_share"]),
        },
        "file_used_summary": {
            "types": np.array(list(dict.fromkeys(map(extension, files["path"]))), object),
            "size": {
                key: _known(everything[f"file_size_{key}"]) for key in ("total", *_STATISTICS)
            },
        },
    }
