"""What the monitors cost the recorder, for a job of nine processes and over 400 threads."""

from __future__ import annotations

import sys
from functools import partial

from measure import FEEDSCOPE, SCRATCH, estimate, interleave, report, run

SECONDS = 15
# Every thread wakes often, so that none can be passed over. It prints the recorder's CPU time.
JOB = f"""
import glob, os, threading, time
def doze():
    for _ in range({SECONDS} * 2):
        time.sleep(0.5)
def work(count):
    threads = [threading.Thread(target=doze) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
for _ in range(8):
    if os.fork() == 0:
        work(25)
        os._exit(0)
work(200)
paths = glob.glob(f"/proc/{{os.getppid()}}/task/*/schedstat")
print(sum(int(open(path).read().split()[0]) for path in paths) / 1e9)
"""


def recorder_seconds(*options: str) -> float:
    trace = SCRATCH / "monitors.trace"
    command = [FEEDSCOPE, "record", "--force", "-o", trace, *options, "--", sys.executable]
    return float(run([*command, "-c", JOB]).output)


def main() -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    variants = {"on": partial(recorder_seconds), "off": partial(recorder_seconds, "--no-monitors")}
    seconds = interleave(variants, rounds=3)
    share = estimate([100 * (on - off) / SECONDS for on, off in zip(seconds["on"], seconds["off"])])
    report("Monitors, 409 threads", f"{share:.2f}% of a core", "under 0.5%", share.median < 0.5)


if __name__ == "__main__":
    main()
