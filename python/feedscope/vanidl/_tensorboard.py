"""TensorBoard's input-pipeline analysis, under the names and in the units that VaniDL gives."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import Any

from .._library import Error, JobWarning
from ..job import input_pipeline as read_analyses
from ..options import PathLike

Row = dict[Any, Any]

# A part of a step: its name in TensorBoard's properties, and in its rows.
_PARTS = {
    "device_compute": ("device_compute", "deviceCompute"),
    "device_to_device": ("device_to_device", "deviceToDevice"),
    "collectives": ("device_collectives", "deviceCollectives"),
    "host_compute": ("host_compute", "hostCompute"),
    "launch": ("kernel_launch", "kernelLaunch"),
    "input": ("infeed", "infeed"),
    "output": ("outfeed", "outfeed"),
    "compile": ("compile", "compile"),
    "other": ("other", "other"),
}
_STEP_MS = {
    "steptime_ms_average": "step_seconds",
    "steptime_ms_standard_deviation": "step_deviation",
    "steptime_ms_minimum": "step_min",
    "steptime_ms_maximum": "step_max",
    **{f"{name}_time_ms_avg": f"{part}_seconds" for part, (name, _) in _PARTS.items()},
    **{f"{name}_time_ms_sdv": f"{part}_deviation" for part, (name, _) in _PARTS.items()},
}
_STEP_TEXTS = {
    "hardware_type": "hardware",
    "input_conclusion": "input_statement",
    "summary_nextstep": "next_step",
    "kernel_launch_bottleneck": "launch_verdict",
    "kernel_launch_statement": "launch_statement",
    "all_other_bottleneck": "other_verdict",
    "all_other_statement": "other_statement",
}
_INPUT_US = {
    "enqueue_us": "enqueue_seconds",
    "demanded_file_read_us": "demanded_read_seconds",
    "advanced_file_read_us": "read_ahead_seconds",
    "preprocessing_us": "preprocessing_seconds",
    "unclassified_nonequeue_us": "unclassified_seconds",  # As TensorBoard spells it.
}


def _step(row: Row) -> Row:
    times = {f"{name}TimeMs": row[f"{part}_seconds"] * 1e3 for part, (_, name) in _PARTS.items()}
    return {"stepnum": row["step"], **times}


def _operation(row: Row) -> Row:
    """TensorBoard's percentages here are shares of 1."""
    return {
        "opName": row["name"],
        "count": row["count"],
        "timeInMs": row["seconds"] * 1e3,
        "timeInPercent": row["share"],
        "selfTimeInMs": row["self_seconds"] * 1e3,
        "selfTimeInPercent": row["self_share"],
        "category": row["category"],
    }


def _host(host: Row, steps: list[Row], operations: list[Row]) -> Row:
    properties = {key: f"{host[column] * 1e3:.1f}" for key, column in _STEP_MS.items()}
    for key, column in _STEP_TEXTS.items():
        properties[key] = host[column] if isinstance(host[column], str) else ""
    return {
        "log_file": host["path"],
        "step_data": {
            "data": [_step(row) for row in steps if row["path"] == host["path"]],
            "custom_properties": properties,
        },
        "op_data": {
            "data": [_operation(row) for row in operations if row["path"] == host["path"]],
            "custom_properties": {
                key: f"{host[column] * 1e6:.3f}" for key, column in _INPUT_US.items()
            },
        },
    }


def input_pipeline(folder: PathLike) -> dict[str, Any]:
    """Of a host's several analyses, the last by path stands, which is the latest."""
    try:
        hosts = read_analyses(folder, by="host").sort_values("path").to_dict("records")
    except Error as error:
        if any(Path(os.fsdecode(folder)).rglob("*input_pipeline.pb")):
            raise
        warnings.warn(str(error), JobWarning, stacklevel=3)
        return {}
    steps = read_analyses(folder, by="step").to_dict("records")
    operations = read_analyses(folder, by="op").to_dict("records")
    return {host["host"]: _host(host, steps, operations) for host in hosts}
