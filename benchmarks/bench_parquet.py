"""`dataset duplicates` and `verify` on Parquet beside a pyarrow script, and their memory."""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path

from measure import FEEDSCOPE, SCRATCH, Run, estimate, interleave, ratio, report, run

ROOT = SCRATCH / "parquet"
BASELINE = Path(__file__).with_name("parquet_baseline.py")
# Each takes about 800 MB when it is decoded.
ROWS = {"image": 8_000, "text": 4_000_000, "input_ids": 400_000}
FILES = 2
ROUNDS = 5


def dataset(kind: str, rows: int) -> Path:
    folder = ROOT / f"{kind}-{rows}"
    if not folder.exists():
        run([sys.executable, BASELINE, "write", folder, kind, FILES, rows])
    return folder


def feedscope(command: str, folder: Path) -> Run:
    words = [FEEDSCOPE, "dataset", command, folder, "--json"]
    return run(words, {"FEEDSCOPE_PYTHON": sys.executable})


def compare(command: str, kind: str) -> None:
    folder = dataset(kind, ROWS[kind])
    runs = interleave(
        {
            "ours": lambda: feedscope(command, folder),
            "script": lambda: run([sys.executable, BASELINE, command, folder]),
        },
        ROUNDS,
    )
    ours, script = runs["ours"], runs["script"]
    answer = json.loads(ours[0].output)["duplicates" if command == "duplicates" else "records"]
    if answer != int(script[0].output):
        raise RuntimeError(f"feedscope found {answer}, and the script {script[0].output}")
    clock = ratio([r.seconds for r in script], [r.seconds for r in ours])
    cpu = ratio([r.cpu_seconds for r in script], [r.cpu_seconds for r in ours])
    seconds = estimate([r.seconds for r in ours]).median
    measured = f"{clock:.2f}x by the clock ({seconds:.2f} s), {cpu:.2f}x in CPU time"
    report(f"{command}, {kind}, against a pyarrow script", measured, "1x", clock.median >= 1)

    # The peak is that of the largest process: feedscope itself, or one that runs pyarrow.
    quarter = feedscope(command, dataset(kind, ROWS[kind] // 4)).peak_bytes
    whole = estimate([r.peak_bytes for r in ours]).median
    measured = (
        f"{whole / 2**20:.0f} MiB, and {quarter / 2**20:.0f} MiB for a quarter of the data;"
        f" the script takes {script[0].peak_bytes / 2**20:.0f} MiB"
    )
    report(f"{command}, {kind}, peak memory", measured, "under 1.25x", whole < 1.25 * quarter)


def main() -> None:
    for kind in sys.argv[1:] or ROWS:
        compare("duplicates", kind)
        compare("verify", kind)
        shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()
