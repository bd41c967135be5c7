"""`dataset pack` beside a Python loop with the same checks, and its memory at ImageNet scale."""

from __future__ import annotations

import io
import json
import os
import shutil
import sys
import tarfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import FEEDSCOPE, SCRATCH, estimate, interleave, ratio, report, run

ROOT = SCRATCH / "pack"
OUTPUT = ROOT / "out"
# With nine and one shards, a shard holds about as many images as one of ImageNet's.
IMAGES = 10_000
LARGE_SHARDS = {"train": 9, "validation": 1}
DEFAULT_SHARDS = {"train": 1024, "validation": 128}
DECODED_IMAGES = 2_000
IMAGENET_CLASSES = 1_000
IMAGENET_IMAGES_A_CLASS = 1_281
ROUNDS = 7


def synth(name: str, images: int, *flags: object) -> Path:
    if not (ROOT / name / "val").exists():
        run([FEEDSCOPE, "dataset", "synth", "-o", ROOT / name, "--images", images, *flags])
    return ROOT / name


def timed(pack: Callable[[], int], images: int) -> Callable[[], float]:
    """Images a second, starting with nothing left to write back."""

    def measure() -> float:
        shutil.rmtree(OUTPUT, ignore_errors=True)
        os.sync()
        start = time.perf_counter()
        packed = pack()
        seconds = time.perf_counter() - start
        if packed != images:
            raise RuntimeError(f"packed {packed} of {images} images")
        return images / seconds

    return measure


def feedscope_pack(source: Path, shards: dict[str, int], *flags: object) -> int:
    counts = [f"--{split}-shards={count}" for split, count in shards.items()]
    command = [FEEDSCOPE, "dataset", "pack", source, "-o", OUTPUT, "--json", *counts, *flags]
    result = json.loads(run(command).output)
    return sum(int(result[split]["records"]) for split in shards)


def compare(work: str, images: int, shards: dict[str, int], decode: bool = False) -> None:
    # Imported late: a child's peak memory counts this process's at the time of the fork.
    from pack_baseline import python_pack

    source = synth(f"photos-{images}", images)
    flags = ["--decode"] if decode else []
    variants = {
        "feedscope": lambda: feedscope_pack(source, shards, *flags),
        "python": lambda: python_pack(source, OUTPUT, shards, decode, sync=True),
    }
    if not decode:
        variants["unsynced"] = lambda: python_pack(source, OUTPUT, shards, decode, sync=False)
    rates = interleave({name: timed(pack, images) for name, pack in variants.items()}, ROUNDS)
    for name in list(variants)[1:]:
        times = ratio(rates["feedscope"], rates[name])
        measured = (
            f"{times:.2f}x: {estimate(rates['feedscope']).median:,.0f} images/s"
            f" against {estimate(rates[name]).median:,.0f}"
        )
        if name == "python":
            report(f"{work}, against a Python loop", measured, "2x", times.median >= 2)
        else:
            report(f"{work}, against the loop without its fsync", measured)


def write_tar_of_tars(path: Path, image: bytes, classes: int) -> None:
    def header(name: str, size: int) -> bytes:
        member = tarfile.TarInfo(name)
        member.size = size
        return member.tobuf(tarfile.USTAR_FORMAT)

    padded = image + bytes(-len(image) % tarfile.BLOCKSIZE)
    names = (f"n01440764_{i * 23}.JPEG" for i in range(IMAGENET_IMAGES_A_CLASS))
    inner = b"".join(header(name, len(image)) + padded for name in names) + bytes(1024)
    with tarfile.open(path, "w") as outer:
        for number in range(classes):
            member = tarfile.TarInfo(f"n{number:08}.tar")
            member.size = len(inner)
            outer.addfile(member, io.BytesIO(inner))


def memory() -> None:
    image = next(synth("tiny", 2, "--width=8", "--height=8").rglob("*.JPEG")).read_bytes()
    archive = ROOT / "train.tar"
    write_tar_of_tars(archive, image, IMAGENET_CLASSES)
    cases = {
        f"{IMAGENET_CLASSES * IMAGENET_IMAGES_A_CLASS:,} tiny images in a tar of tars": archive,
        f"{IMAGES:,} photographs in a folder": synth(f"photos-{IMAGES}", IMAGES),
    }
    for name, source in cases.items():
        shutil.rmtree(OUTPUT, ignore_errors=True)
        result = run([FEEDSCOPE, "dataset", "pack", source, "-o", OUTPUT])
        report(
            f"pack's peak memory, {name}",
            f"{result.peak_bytes / 2**20:.0f} MiB, in {result.seconds:.1f} s",
        )
    archive.unlink()


def main() -> None:
    cases: dict[str, Callable[[], None]] = {
        "memory": memory,
        "large": lambda: compare("pack into large shards", IMAGES, LARGE_SHARDS),
        "small": lambda: compare("pack into 1,152 small shards", IMAGES, DEFAULT_SHARDS),
        "decode": lambda: compare("pack --decode", DECODED_IMAGES, LARGE_SHARDS, decode=True),
    }
    for name in sys.argv[1:] or cases:
        cases[name]()
    shutil.rmtree(OUTPUT, ignore_errors=True)


if __name__ == "__main__":
    main()
