"""Predicted speed-ups against measured ones. Usage: bench_prediction.py [FAULTY FIXED]...

Each pair is a job's trace and that of its fixed twin. The default is the golden recordings."""

import json
import statistics
import sys
from pathlib import Path
from typing import Any

from measure import FEEDSCOPE, ROOT, report, run


def diagnose(trace: Path) -> dict[str, Any]:
    return dict(json.loads(run([FEEDSCOPE, "diagnose", trace, "--json"]).output))


def error_of(faulty: Path, fixed: Path) -> float | None:
    """None unless the job waits for data, and has a warning with a prediction."""
    before, after = diagnose(faulty), diagnose(fixed)
    found = [f for f in before["findings"] if f["severity"] != "info" and f["predicted_speedup"]]
    waits = before["verdict"] in ("storage", "preprocessing", "startup")
    if not (found and waits and before["loop_seconds"] and after["loop_seconds"]):
        return None
    predicted, measured = (
        found[0]["predicted_speedup"],
        before["loop_seconds"] / after["loop_seconds"],
    )
    name = f"{faulty.parent.name}/{faulty.name}, `{found[0]['id']}`"
    report(name, f"{measured:.2f}x, predicted {predicted:.2f}x")
    return float(abs(predicted / measured - 1))


def main() -> None:
    twins = sorted((ROOT / "tests" / "golden" / "recordings").glob("*_fixed"))
    golden = [path for twin in twins for path in (Path(str(twin).removesuffix("_fixed")), twin)]
    traces = [Path(name) for name in sys.argv[1:]] or golden
    errors = [error for error in map(error_of, traces[::2], traces[1::2]) if error is not None]
    median, within = statistics.median(errors), sum(error <= 0.25 for error in errors)
    report(f"the median error of {len(errors)}", f"{median:.0%}", "10%", median <= 0.1)
    worst = f"{max(errors):.0%}; {within} are within 25%"
    report("the largest", worst, "25%", within == len(errors))


if __name__ == "__main__":
    main()
