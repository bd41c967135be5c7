"""Short, random windows of mapped files that do not stay cached. The fix is MADV_RANDOM."""

import mmap
import os
import random

from common import FIXED, files, train
from feedscope import marks

PATHS = files("volumes")
os.sync()


def window(path):
    with open(path, "rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            if FIXED:
                data.madvise(mmap.MADV_RANDOM)
            starts = random.sample(range(0, len(data), 1 << 19), 4)
            return [data[start : start + 2048] for start in starts]


batches = ([window(path) for path in random.sample(PATHS, 3)] for _ in range(150))
train(marks.Loader().epoch(batches), 1, 0.008)
