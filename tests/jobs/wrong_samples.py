"""Jobs that feed the wrong samples. Usage: wrong_samples.py FUNCTION [--fixed]"""

import itertools
import os
import sys
import time

import numpy
import torch
from common import FIXED, train
from torch.utils.data import DataLoader, DistributedSampler, IterableDataset, Subset, TensorDataset

RANK = int(os.environ.get("RANK", 0))
torch.manual_seed(0)
ROWS = TensorDataset(torch.randn(256, 12), torch.arange(256) // 32)


class Made:
    def __init__(self, make, length=256):
        self.make, self.length = make, length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return self.make(index)


def fit(dataset, **settings):
    train(DataLoader(dataset, 16, **{"shuffle": True, **settings}), 2, 0.002)


def seed_for_each_rank():
    sampler = DistributedSampler(ROWS, 2, RANK, seed=0 if FIXED else RANK)
    train(DataLoader(ROWS, 4, sampler=sampler), 2, 0.002, sampler.set_epoch)


def stored_by_class():
    class Stream(IterableDataset):
        def __iter__(self):
            order = (
                torch.randperm(256)
                if FIXED
                else (torch.arange(256) + 4 * torch.rand(256)).argsort()
            )
            return (ROWS[index] for index in order)

    fit(Stream(), shuffle=False)


def copied_generator():
    noisy = Made(lambda index: ROWS[index][0] + noisy.noise.random())
    noisy.noise = numpy.random.default_rng(0)

    def reseed(_):
        noisy.noise = numpy.random.default_rng(torch.initial_seed())

    fit(noisy, num_workers=2, worker_init_fn=reseed if FIXED else None)


def divided_twice():
    pixels = torch.randint(256, (256, 3, 16, 16)) / 255
    fit(TensorDataset(pixels if FIXED else pixels / 255))


def one_buffer():
    buffer = torch.empty(12)
    fit(Made(lambda index: (buffer.clone() if FIXED else buffer).copy_(ROWS[index][0])))


def uneven_parts():
    edge = 128 if FIXED else 96
    fit(TensorDataset(*ROWS[edge:] if RANK else ROWS[:edge]))


def overlapping_splits():
    training = DataLoader(Subset(ROWS, range(192 if FIXED else 208)), 16, shuffle=True)
    validation = DataLoader(Subset(ROWS, range(192, 256)), 16)
    for _ in range(2):
        train(training, 1, 0.002)
        with torch.no_grad():
            train(validation, 1, 0.002)


def resumed_from_start():
    order = torch.randperm(256).tolist()
    for _ in itertools.islice(DataLoader(ROWS, 8, sampler=order), 12):
        time.sleep(0.002)
    torch.save({"step": 12}, "model.ckpt")
    step = torch.load("model.ckpt")["step"]
    train(DataLoader(ROWS, 8, sampler=order[8 * step :] if FIXED else order), 1, 0.002)


def inherited_descriptor():
    with open("train.rec", "wb") as file:
        file.write(os.urandom(256 * 8192))
    descriptor = os.open("train.rec", os.O_RDONLY)

    def read(index):
        if FIXED:
            return os.pread(descriptor, 8192, index * 8192)
        os.lseek(descriptor, index * 8192, os.SEEK_SET)
        time.sleep(0.001)
        return os.read(descriptor, 8192)

    fit(Made(read), num_workers=2)


globals()[sys.argv[1]]()
