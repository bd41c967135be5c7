"""How exactly mapped files and objects are measured, and what that costs."""

import json
import sys
import tempfile
from functools import partial
from typing import Any

from measure import BUILD, FEEDSCOPE, ROOT, SCRATCH, estimate, interleave, ratio, report, run

sys.path.append(str(ROOT / "tests" / "jobs"))
from object_server import serving  # type: ignore[import-not-found]

JOBS = ROOT / "benchmarks" / "jobs"
DATA = SCRATCH / "mapped"
UNDER = {"perf": [], "counters": [BUILD / "tests" / "refusing", "perf_event_open"]}
PACKAGE = {"PYTHONPATH": str(ROOT / "python")}


def record(trace: str, *options: str) -> list[object]:
    return [FEEDSCOPE, "record", "--force", "-o", trace, *options, "--"]


def ask(question: str, trace: str) -> dict[str, Any]:
    return dict(json.loads(run([FEEDSCOPE, question, trace, "--json"]).output))


def accuracy(trace: str, kind: str, source: str) -> None:
    job = [sys.executable, JOBS / "mapped_reader.py", DATA, kind]
    run([*job, "warm"], PACKAGE)
    fetched, timed, sampled = [], [], []
    for _ in range(5):
        truth = json.loads(run([*UNDER[source], *record(trace), *job]).output)
        dataset = ask("summary", trace)["categories"]["dataset"]
        parts = ask("diagnose", trace)["wait_parts"]
        fetched.append(dataset["storage_bytes_read"] / truth["bytes"])
        timed.append((dataset["fault_seconds"] or 0) / truth["seconds"])
        sampled.append(
            sum(p["seconds"] for p in parts if p["kind"] == "storage") / truth["seconds"]
        )
    rows = [("bytes over the kernel's", fetched, 0.02), ("the wait's storage part", sampled, 0.1)]
    for name, values, bound in rows + [("fault time", timed, 0.1)] * (source == "perf"):
        found = estimate(values)
        met = abs(found.median - 1) <= bound
        report(f"{kind}, {source}: {name}", f"{found:.3f}x", f"within {bound:.0%}", met)


def loop_cost(trace: str, kind: str, name: str) -> None:
    job = [sys.executable, JOBS / "mapped_reader.py", DATA, kind, "warm"]

    def cpu(prefix: list[object]) -> float:
        return float(json.loads(run([*prefix, *job], PACKAGE).output)["cpu"])

    variants = {"bare": partial(cpu, []), "again": partial(cpu, [])}
    times = interleave({**variants, "recorded": partial(cpu, record(trace))}, 15)
    cost, noise = (ratio(times[key], times["bare"]) for key in ("recorded", "again"))
    report(
        f"{name}: its CPU time", f"{cost:.3f}x (noise {noise:.3f}x)", "1.01x", cost.median < 1.01
    )


def request_cost(trace: str) -> None:
    with serving() as server:

        def microseconds(prefix: list[object]) -> float:
            server.log.clear()
            job = [*prefix, sys.executable, JOBS / "request_maker.py"]
            return float(run(job, {"SERVER_URL": server.url}).output.split()[0]) * 1e6

        variants = {"bare": [], "recorded": record(trace), "sockets": record(trace, "--no-probe")}
        times = interleave(
            {key: partial(microseconds, value) for key, value in variants.items()}, 9
        )
        added = estimate([a - b for a, b in zip(times["recorded"], times["bare"])])
        measured = f"{added:.1f} us, on {estimate(times['bare']).median:.0f} us"
        report("CPU time added to a request", measured, "20 us", added.median < 20)
        sockets = estimate([a - b for a, b in zip(times["sockets"], times["bare"])])
        report("of that, for tracing its socket", f"{sockets:.1f} us")
        microseconds(record(trace))
        seen, sent = ask("summary", trace)["downloaded_bytes"], sum(row[2] for row in server.log)
        report("objects' bytes, and the server's", f"{seen} and {sent}", "equal", seen == sent)


def main() -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/trace"
        request_cost(trace)
        for kind in ("memmap", "arrow", "lmdb"):
            for source in UNDER:
                accuracy(trace, kind, source)
        loop_cost(trace, "memmap", "a warm mapped loop")
        loop_cost(trace, "anonymous", "a loop that faults anonymous memory")


if __name__ == "__main__":
    main()
