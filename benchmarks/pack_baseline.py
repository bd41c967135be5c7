"""What `dataset pack` does to a folder of JPEGs, as a careful Python loop over TFRecordWriter."""

from __future__ import annotations

import io
import os
import random
import re
import struct
from collections.abc import Mapping
from pathlib import Path

os.environ["NO_GCE_CHECK"] = "true"
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

import tensorflow as tf
from PIL import Image

MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
FRAMES = {0xC0, 0xC1, 0xC2, 0xC9, 0xCA}
SEGMENTS = {0xC4, 0xCC, *range(0xDA, 0xDE), *range(0xE0, 0xF0), 0xFE}
SCAN, END = 0xDA, 0xD9
LIMIT_PIXELS = 100_000_000
FOLDERS = {"train": "train", "validation": "val"}


def check_jpeg(data: bytes) -> tuple[int, int]:
    """Follow the segments and scans to the end marker, and give the height and width."""
    position, height, width, has_scan = 2, 0, 0, False
    while data.startswith(b"\xff\xd8") and (found := MARKER.search(data, position)):
        position = found.end()
        marker = data[position - 1]
        if marker == END and has_scan:
            return height, width
        if marker in FRAMES and not width:
            bits, height, width, channels = struct.unpack_from(">BHHB", data, position + 2)
            if bits != 8 or channels not in (1, 3) or not 0 < width * height <= LIMIT_PIXELS:
                break
        elif marker not in SEGMENTS:
            break
        has_scan |= marker == SCAN and width > 0
        position += struct.unpack_from(">H", data, position)[0]
    raise ValueError("not a whole greyscale or colour JPEG")


def record(path: str, synset: str, label: int, decode: bool) -> bytes:
    with open(path, "rb", buffering=0) as file:
        data = file.read()
    height, width = check_jpeg(data)
    if decode:
        Image.open(io.BytesIO(data)).load()
    example = tf.train.Example()
    feature = example.features.feature
    feature["image/channels"].int64_list.value.append(3)
    feature["image/class/label"].int64_list.value.append(label)
    feature["image/class/synset"].bytes_list.value.append(synset.encode())
    feature["image/colorspace"].bytes_list.value.append(b"RGB")
    feature["image/encoded"].bytes_list.value.append(data)
    feature["image/filename"].bytes_list.value.append(os.path.basename(path).encode())
    feature["image/format"].bytes_list.value.append(b"JPEG")
    feature["image/height"].int64_list.value.append(height)
    feature["image/width"].int64_list.value.append(width)
    serialised: bytes = example.SerializeToString()
    return serialised


def python_pack(
    source: Path, output: Path, shards: Mapping[str, int], decode: bool, sync: bool
) -> int:
    """Give the number of images. With `sync`, shards reach the disk before they are named."""
    output.mkdir()
    synsets = sorted(os.listdir(source / "train"))
    total = 0
    for split, count in shards.items():
        images = [
            (entry.path, synset, label)
            for label, synset in enumerate(synsets, 1)
            for entry in os.scandir(source / FOLDERS[split] / synset)
        ]
        images.sort()
        random.Random(0).shuffle(images)
        total += len(images)
        for shard in range(count):
            with tf.io.TFRecordWriter(f"{output}/.{split}-{shard:05}-of-{count:05}") as writer:
                for path, synset, label in images[shard::count]:
                    writer.write(record(path, synset, label, decode))
    for hidden in sorted(output.iterdir()):
        if sync:
            with hidden.open("ab") as file:
                os.fdatasync(file.fileno())
        hidden.rename(output / hidden.name[1:])
    return total
