"""What the jobs share. Each function is a job with one fault, which `fixed` takes away. A twin runs
for long enough to get the warning too, if the rule could not tell them apart."""

import sys
import time


def turns(seconds=0.8):
    """Counts until the process has worked that long, however fast or busy the machine is."""
    end = time.process_time() + seconds
    while time.process_time() < end:
        # That clock is a system call, at which a busy machine would take the job's core away.
        look = time.monotonic() + 0.05
        yield from iter(lambda look=look: time.monotonic() < look, False)


def main(jobs):
    jobs[sys.argv[1]]("--fixed" in sys.argv)
