"""A tour of a job with VaniDL's interface. Only the import differs from a VaniDL notebook's.

Usage: python -m feedscope.vanidl.tour LOG_OR_TRACE FOLDER_FOR_RESULTS [PART_OF_THE_DATA'S_PATH]...
"""

from __future__ import annotations

import sys
from pathlib import Path

from feedscope._frames import require
from feedscope.vanidl import VaniDL

plt = require("matplotlib.pyplot", "plots")

MIB = 1 << 20


def tell(profile: VaniDL) -> None:
    summary = profile.GetSummary()
    size, pattern = summary["data_transfer_size"], summary["access_pattern"]
    print(f"Job: {summary['job_time']:.0f} s, {summary['num_ranks']} ranks")
    print(
        f"I/O: {summary['total_io_time']:.2f} s a rank, {summary['total_io_bytes'] / MIB:.1f} MiB"
    )
    print(f"Transfers: mean {size['mean']:.0f} bytes, median {size['median']:.0f}")
    print(
        f"Order: {pattern['sequential']:.2f}% sequential, {pattern['consecutive']:.2f}% consecutive"
    )

    requests = profile.GetDXTAsDF()
    for rank in sorted(requests["Rank"].unique()):
        if rank >= 0:
            print(f"Rank {rank}: {profile.GetIOTime(rank=rank):.2f} s")
    for path in requests["Filename"].value_counts().index[:3]:
        print(f"{path!r}: {profile.GetIOSize(filepath=path) / MIB:.1f} MiB")


def draw(profile: VaniDL, picture: Path) -> None:
    figure, (above, below) = plt.subplots(2, figsize=(8, 6), layout="constrained")
    step = profile.GetJobTime() / 200
    timeline = profile.CreateIOTimeline(time_step=step)
    above.plot(timeline["time_step"] * step, timeline["io_bytes"] / step / MIB)
    above.set(xlabel="seconds", ylabel="MiB a second")
    if not profile.GetDXTAsDF().empty:
        profile.GetIORequestDistribution(bins=20).plot.bar(ax=below, rot=30)
        below.set(xlabel="bytes", ylabel="requests")
    figure.savefig(picture)


def main(log: str, results: Path, data_paths: list[str]) -> None:
    profile = VaniDL()
    if not profile.Load(log, data_paths_include=data_paths):
        sys.exit(1)
    results.mkdir(parents=True, exist_ok=True)
    tell(profile)
    draw(profile, results / "io.png")
    profile.GetTraceAsDF().to_csv(results / "counters.csv")
    print(f"Wrote io.png and counters.csv in {results}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
