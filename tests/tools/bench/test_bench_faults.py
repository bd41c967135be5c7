"""Bad input ends bench with an error that names the cause, and Ctrl-C ends it at once."""

import gzip
import os
import signal
import struct
import subprocess

import pytest

from bench_data import (
    ONE_EPOCH,
    RAW,
    generate,
    image_record,
    synth,
    write_npz,
    write_shards,
)
from dataset_files import flipped, masked_crc, npy, tar, tfrecord
from harness import FEEDSCOPE, feedscope

FINE = tfrecord([b"fine"])


@pytest.fixture(scope="module")
def jpeg(tmp_path_factory):
    return synth(tmp_path_factory.mktemp("images"), 2, 160, 120)[0]


def failure(folder, *flags):
    result = feedscope("bench", f"--data_dir={folder}", *flags, status=1, timeout=60)
    assert "total images/sec" not in result.stdout
    return result.stderr


def huge_header():
    length = struct.pack("<Q", 1 << 40)
    return length + masked_crc(length)


@pytest.mark.parametrize(
    ("tail", "words"),
    [
        (flipped(FINE, 13), "its data fails the CRC"),
        (flipped(FINE, 0), "its length fails the CRC"),
        (FINE[:-1], "truncated"),
        (huge_header(), "more than the limit of 1.00 GiB"),
    ],
    ids=["data", "length", "cut", "huge"],
)
@pytest.mark.parametrize("flags", [[], ["--num_epochs=0.5"]], ids=["run", "count"])
def test_a_corrupt_record_is_named_with_its_offset(tmp_path, tail, words, flags):
    write_shards(tmp_path, [[b"fine"] * 50] * 12)
    shard = tmp_path / "train-00007-of-00012"
    shard.write_bytes(FINE * 3 + tail)
    message = failure(tmp_path, RAW, *flags)
    assert f"{shard}: the record at offset 60" in message
    assert words in message


def with_size(jpeg, side):
    at = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:at] + struct.pack(">HH", side, side) + jpeg[at + 4 :]


DAMAGE = {
    "is not an image": lambda jpeg: b"<html>404</html>",
    "truncated": lambda jpeg: jpeg[:-10],
    "cannot be decoded": lambda jpeg: jpeg[: jpeg.index(b"\xff\xda") + 20] + b"\xff\xd9",
    "limit": lambda jpeg: with_size(jpeg, 60000),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_an_undecodable_image_is_named(tmp_path, jpeg, words):
    bad = DAMAGE[words](jpeg)
    write_shards(tmp_path / "shards", [[image_record(jpeg, 1), image_record(bad, 1)]])
    message = failure(tmp_path / "shards", *ONE_EPOCH)
    assert (
        f"train-00000-of-00001: the sample at offset {len(image_record(jpeg, 1)) + 16}" in message
    )
    assert words in message

    (tmp_path / "images" / "cats").mkdir(parents=True)
    (tmp_path / "images" / "cats" / "\x1b[2Jbad.jpg").write_bytes(bad)
    message = failure(tmp_path / "images")
    assert r"cats/\x1b[2Jbad.jpg" in message
    assert words in message


def test_records_without_images_point_to_the_flag_that_reads_them(tmp_path):
    assert RAW in failure(write_shards(tmp_path, [[b""]]))
    assert "tf.Example" in failure(write_shards(tmp_path, [[b"\xff\xff"]]))


def test_a_file_past_the_limit_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as sparse:
        sparse.truncate(300 << 20)
    message = failure(tmp_path, "--batch_size=1", "--shuffle_buffer_size=0")
    assert "huge.jpg takes 300 MiB, more than the limit of 256 MiB" in message


def test_damaged_archives_are_named(tmp_path, jpeg):
    shard, npz, array = (tmp_path / name for name in ("a.tar", "b.npz", "c.npy"))
    shard.write_bytes(tar({"1.jpg": jpeg})[:1000])
    assert f"{shard}: 1.jpg" in failure(shard)
    write_npz(npz, b"A" * 1000)
    npz.write_bytes(npz.read_bytes().replace(b"AAAA", b"AAAB", 1))
    assert f"{npz}: x.npy" in failure(npz)
    array.write_bytes(npy((1000,), b"A" * 1000)[:-1])
    assert f"{array}: the array is cut off" in failure(array)


def test_no_data_is_an_error(tmp_path):
    assert "No such file" in failure(tmp_path / "absent")
    assert f"no training data in {tmp_path}" in failure(tmp_path)
    write_shards(tmp_path, [[], []])
    for flags in ([], ["--num_epochs=0.5"], ["--datasets_repeat_cached_sample"], ["--explain"]):
        assert "hold no samples" in failure(tmp_path, *flags)
    assert "no validation data" in failure(tmp_path, "--eval")


def test_a_pipe_among_the_shards_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "train-00000-of-00001")
    assert "not a regular file" in failure(tmp_path)
    assert "not a regular file" in failure(tmp_path, "--cold")


def test_buffers_that_cannot_fit_are_named(tmp_path):
    shape = ("--files", 1, "--samples-per-file", 400, "--sample-size", "30K")
    plain = generate("resnet50", tmp_path / "plain", *shape)
    limit = (RAW, "--memory_limit=8M")
    assert "the cache cannot fit" in failure(plain, *limit, "--datasets_use_caching")
    assert "the shuffle buffer is full" in failure(plain, *limit)
    assert "the batches cannot fit" in failure(plain, "--batch_size=65536", "--num_gpus=256")
    feedscope("bench", f"--data_dir={plain}", *limit, "--shuffle_buffer_size=50")

    # Only reading tells how large this one is.
    packed = tmp_path / "train-00000-of-00001"
    packed.write_bytes(gzip.compress(tfrecord([bytes(30_000)]) * 400))
    assert "the cache is full" in failure(packed, *limit, "--datasets_use_caching")


def test_a_sample_list_that_cannot_be_written_is_an_error():
    result = feedscope("bench", "--list_samples=/dev/full", status=1)
    assert "cannot write /dev/full: No space left" in result.stderr


def test_ctrl_c_stops_it_in_the_middle_of_a_step(tmp_path, jpeg):
    write_shards(tmp_path, [[image_record(jpeg, 1)]])
    with subprocess.Popen(
        [FEEDSCOPE, "bench", f"--data_dir={tmp_path}", "--step_time=600"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == b"Running warm up\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=120) == -signal.SIGINT
        finally:
            process.kill()
