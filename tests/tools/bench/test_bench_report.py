"""What bench says: the log, the explanation, and the figures for stages, epochs and waits."""

import re
import subprocess
from pathlib import Path

import pytest

from bench_data import (
    AHEAD,
    CYCLE,
    ONE_EPOCH,
    RAW,
    SLOPPY,
    THREADS,
    consumed,
    generate,
    slow_view,
    synth,
)
from harness import FEEDSCOPE, feedscope, feedscope_json
from tracing import wait_until

FILES, SAMPLES = 6, 120


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    shape = ("--files", FILES, "--samples-per-file", SAMPLES // FILES, "--sample-size", "30K")
    return generate("resnet50", tmp_path_factory.mktemp("records"), *shape)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    synth(folder, 20)
    return folder


def sizes(folder):
    return [path.stat().st_size for path in folder.glob("train/*")]


def raw_run(folder, *flags):
    return feedscope_json("bench", f"--data_dir={folder}", RAW, *ONE_EPOCH, *flags)


def accounted_epochs(folder, *flags):
    epochs = raw_run(folder, *flags)["epochs"]
    kind = subprocess.check_output(["stat", "-f", "-c", "%T", folder], text=True).strip()
    if kind not in ("ext2/ext3", "xfs"):
        pytest.skip(f"the kernel does not count reads from storage on {kind}")
    return epochs


def test_the_log_is_that_of_tf_cnn_benchmarks():
    flags = ("--num_batches", "25", "--batch_size=4", "--num_gpus=2", "--step_time=0.002")
    lines = feedscope("bench", *flags).stdout.splitlines()
    assert "emulated" in lines.pop(1)
    assert lines[:3] == ["Running warm up", "Done warm up", "Step\tImg/sec\ttotal_loss"]
    step = r"(\d+)\timages/sec: (\d+\.\d) \+/- \d+\.\d \(jitter = \d+\.\d\)\t\d+\.\d{3}"
    steps = [re.fullmatch(step, line).groups() for line in lines[3:-3]]
    assert [number for number, _ in steps] == ["1", "10", "20"]
    assert all(0 < float(speed) <= 8 / 0.002 for _, speed in steps)
    assert lines[-3] == lines[-1] == "-" * 64
    assert re.fullmatch(r"total images/sec: \d+\.\d\d", lines[-2])
    every_seventh = feedscope("bench", *flags, "--display_every=7").stdout
    assert re.findall(r"^\d+", every_seventh, re.MULTILINE) == ["1", "7", "14", "21"]


def test_without_a_folder_one_synthetic_batch_is_reused():
    rows = consumed(None, "--batch_size=3", "--num_batches=4", "--num_warmup_batches=1")
    assert len(rows) == 15
    assert len({row["fingerprint"] for row in rows}) == 3
    assert "Synthetic" in feedscope("bench", "--dry_run").stdout
    cifar = feedscope_json("bench", "--data_name=cifar10", "--num_epochs=2", "--batch_size=64")
    assert (cifar["plan"]["image_size"], cifar["samples"], cifar["steps"]) == (32, 100_000, 1563)


def test_explain_says_what_will_be_done_and_then_what_was(records):
    flags = (f"--data_dir={records}", RAW, f"{CYCLE}=3", f"{AHEAD}=1", "--read_size=64K")
    text = feedscope("bench", *flags, "--explain", "--shuffle_buffer_size=100").stdout
    for words in (
        "Real: 6 TFRecord files",
        "4 files open at once",
        "4 chunks of 64.0 KiB in flight",
        "256 KiB  chunks in flight",
        "3.12 MiB  shuffle buffer",
        "total images/sec",
        "Blocked on input",
        "From page cache",
    ):
        assert words in text
    assert "images/sec" not in feedscope("bench", *flags, "--dry_run").stdout


def test_the_memory_that_explain_gives_bounds_what_samples_take(records):
    result = raw_run(records, "--explain", "--num_epochs=5", "--shuffle_buffer_size=100")
    buffers = result["plan"]["buffer_bytes"]
    assert buffers["shuffle"] <= result["peak_sample_bytes"] <= sum(buffers.values())


@pytest.mark.parametrize("size", [4096, 100_000, 1 << 20])
def test_the_read_size_sets_the_number_of_reads(records, size):
    (epoch,) = raw_run(records, f"--read_size={size}")["epochs"]
    assert epoch["reads"] == sum(-(-length // size) for length in sizes(records))
    assert epoch["bytes_read"] == sum(sizes(records))


def test_the_cache_serves_every_epoch_but_the_first(records):
    first, *later = raw_run(records, "--num_epochs=3", "--datasets_use_caching")["epochs"]
    assert (first["bytes_read"], first["own_cache_bytes"]) == (sum(sizes(records)), 0)
    payload = sum(sizes(records)) - 16 * SAMPLES
    assert [(epoch["reads"], epoch["own_cache_bytes"]) for epoch in later] == [(0, payload)] * 2


def test_a_cold_start_reads_the_first_epoch_from_storage(records):
    first, second = accounted_epochs(records, "--cold", "--num_epochs=2")
    assert first["storage_bytes_read"] >= 0.9 * first["bytes_read"] > first["page_cache_bytes"]
    assert second["page_cache_bytes"] >= 0.9 * second["bytes_read"] > second["storage_bytes_read"]
    words = feedscope("bench", f"--data_dir={records}", RAW).stderr
    assert "The page cache served" in words
    assert "The dataset is so small" in words


@pytest.mark.parametrize("flag", ["--always_cold", "--direct_io"])
def test_every_epoch_can_come_from_storage(records, flag):
    accounted_epochs(records)
    for epoch in accounted_epochs(records, flag, "--num_epochs=2"):
        assert epoch["storage_bytes_read"] >= 0.9 * sum(sizes(records))
    assert consumed(records, RAW, *ONE_EPOCH, flag) == consumed(records, RAW, *ONE_EPOCH)
    assert "page cache served" not in feedscope("bench", f"--data_dir={records}", RAW, flag).stderr


def test_storage_is_unknown_on_fuse_and_a_slow_reader_shows_as_busy(records):
    with slow_view(records, 5) as view:
        result = raw_run(view, f"{CYCLE}=1", "--step_time=0.0001", "--shuffle_buffer_size=0")
        words = feedscope("bench", f"--data_dir={view}", RAW, *ONE_EPOCH).stderr
    (epoch,) = result["epochs"]
    assert epoch["storage_bytes_read"] is epoch["page_cache_bytes"] is None
    assert "unknown" in words
    assert result["stages"]["read"]["busy_seconds"] >= 0.005 * (FILES + epoch["reads"])
    assert result["stages"]["shuffle"]["blocked_on_input_seconds"] >= 0.002 * epoch["reads"]
    compute, wait = result["compute_seconds"], result["input_wait_seconds"]
    assert wait >= 0.002 * epoch["reads"]
    assert result["utilisation"] == pytest.approx(compute / (compute + wait), abs=1e-4)


def test_prefetch_reads_the_next_batch_during_the_step(tmp_path):
    """The first step never ends, so only reading ahead can finish a second batch."""
    size = 1 << 20
    data = generate("unet3d", tmp_path, "--files", 12, "--sample-size", size)
    flags = (RAW, "--batch_size=4", "--step_time=600", f"{CYCLE}=1", "--shuffle_buffer_size=0")
    command = [FEEDSCOPE, "bench", f"--data_dir={data}", *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as bench:
        try:
            counters = Path(f"/proc/{bench.pid}/io")
            wait_until(lambda: int(counters.read_text().split()[1]) >= 2 * 4 * size)
        finally:
            bench.kill()


def test_without_prefetch_each_step_waits_for_its_reads(tmp_path):
    """Reading a sample takes 2 x 20 ms, and the one reader cannot read ahead of the batches."""
    shape = ("--files", 10, "--sample-size", 1000)
    flags = ("--batch_size=4", "--step_time=0.25", f"{CYCLE}=1", "--shuffle_buffer_size=0")
    with slow_view(generate("unet3d", tmp_path, *shape), 20) as view:
        ahead, on_demand = (
            raw_run(view, *flags, "--num_epochs=1.2", *more)
            for more in ([], ["--nodatasets_use_prefetch"])
        )
    assert ahead["steps"] == on_demand["steps"] == 3
    assert on_demand["input_wait_seconds"] >= 2 * 3 * 0.04 * 0.9
    for result in (ahead, on_demand):
        compute, wait = result["compute_seconds"], result["input_wait_seconds"]
        assert compute >= 0.75
        assert result["utilisation"] == pytest.approx(compute / (compute + wait))
        assert result["first_batch_seconds"] >= 4 * 0.04
        assert compute + wait == pytest.approx(result["seconds"] - result["first_batch_seconds"])


def test_the_prefetch_size_sets_how_far_the_pipeline_runs_ahead(records):
    flags = ("--batch_size=20", "--step_time=0.03", "--datasets_prefetch_buffer_size")
    for size in (1, 6):
        stages = raw_run(records, *flags, size)["stages"]
        assert (stages["shuffle"]["blocked_on_output_seconds"] > 0) == (size == 1)


def test_thread_counts_follow_the_flags(images):
    def threads(*flags):
        result = feedscope_json("bench", f"--data_dir={images}", *ONE_EPOCH, *flags)
        return [result["stages"][stage]["threads"] for stage in ("read", "preprocess")]

    assert threads(f"{THREADS}=3") == [10, 3]
    assert threads(RAW, f"{CYCLE}=2", f"{AHEAD}=5") == [7, 0]
    assert threads(f"{THREADS}=1", "--nouse_datasets") == [18, 1]


def test_each_image_flag_changes_the_pixels_and_not_the_order(images):
    variants = [[], ["--distortions"], ["--image_size=100"], ["--data_name=cifar10"]]
    variants += [[f"--resize_method={name}"] for name in ("nearest", "bicubic", "area")]
    runs = [consumed(images, *ONE_EPOCH, *flags) for flags in variants]
    assert len({tuple(row["path"] for row in rows) for rows in runs}) == 1
    assert len({rows[0]["fingerprint"] for rows in runs}) == len(variants)


@pytest.mark.parametrize(
    ("flags", "cancelled", "cause"),
    [
        (["--nouse_datasets"], "--datasets_use_caching", "--nouse_datasets"),
        (["--nodatasets_use_prefetch"], "--datasets_prefetch_buffer_size=4", "--nodatasets_use"),
        (["--datasets_repeat_cached_sample"], "--datasets_use_caching", "--datasets_repeat"),
        ([f"{CYCLE}=1"], SLOPPY, "one file"),
        ([RAW], "--resize_method=area", RAW),
        (["--eval"], "--distortions", "--eval"),
        (["--direct_io"], "--cold", "--direct_io"),
        (["--num_epochs=1"], "--num_batches=5", "--num_epochs"),
        (["--model=none"], "--step_time=1", "--model=none"),
    ],
)
def test_flags_that_cancel_each_other_get_a_warning(images, flags, cancelled, cause):
    command = ("bench", f"--data_dir={images}", "--dry_run")
    warning = f"warning: {cancelled.split('=')[0]} has no effect with {cause}"
    assert warning in feedscope(*command, *flags, cancelled).stderr
    assert feedscope(*command, *flags).stderr == feedscope(*command, cancelled).stderr == ""


def test_a_flag_for_real_data_gets_a_warning_without_any():
    assert "the data is synthetic" in feedscope("bench", "--use_datasets", "--dry_run").stderr


def test_upstream_flags_that_mean_nothing_here_are_named_and_ignored():
    flags = ("--use_fp16", "--noxla", "--data_format", "NHWC", "--num_intra_threads=1")
    result = feedscope("bench", *flags, "--num_batches=1")
    named = re.findall(r"warning: (\S+) means nothing here", result.stderr)
    assert sorted(named) == ["--data_format", "--noxla", "--num_intra_threads", "--use_fp16"]
    assert "total images/sec" in result.stdout


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--variable_update=ring", "horovod|replicated|independent, not 'ring'"),
        ("--fake_input=twos", "--fake_input takes none|zeros_and_ones, not 'twos'"),
        ("--train_dir=out", "--train_dir needs a --model"),
        ("--num_ps=2", "mpirun -n 3"),
        ("--model=nasnet", "--step_time emulates"),
        ("--batch_sise=3", "did you mean --batch_size"),
        ("--preset=unet3d", "dataset mlperf unet3d"),
        ("folder", "--data_dir"),
    ],
)
def test_what_cannot_be_done_is_wrong_usage(flag, words):
    assert words in feedscope("bench", flag, status=2).stderr
