"""From the ninth epoch, the page cache no longer keeps the dataset."""

import os

from common import FIXED, files, train
from torch.utils.data import DataLoader

PATHS = files("volumes")


def read(paths):
    with open(paths[0], "rb") as stream:
        return len(stream.read())


def run_short_of_memory(epoch):
    for path in PATHS if epoch >= 8 and not FIXED else ():
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(descriptor)


train(DataLoader(PATHS, shuffle=True, collate_fn=read), 12, 0.001, run_short_of_memory)
