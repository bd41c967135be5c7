"""tune on real file systems. tests/tools/bench/test_bench_search.c covers the search under noise,
and benchmarks/bench_tune.py measures what its choice gains."""

import pytest

from bench_data import CYCLE, RAW, THREADS, generate, slow_view, synth
from harness import feedscope, feedscope_json

CYCLE_KEY = CYCLE.lstrip("-")


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    shape = ("--files", 32, "--samples-per-file", 16, "--sample-size", "4K")
    return generate("resnet50", tmp_path_factory.mktemp("records"), *shape)


def test_on_a_slow_file_system_its_choice_is_a_measured_one_that_bench_can_run(records):
    with slow_view(records, 10) as view:
        common = (f"--data_dir={view}", RAW, "--read_size=16K", "--shuffle_buffer_size=0")
        tuned = feedscope_json("tune", *common, "--cold", "--time_budget=2")
        again = feedscope_json("bench", *common, "--num_batches=4", *tuned["bench_flags"])
    assert again["steps"] == 4
    chosen = tuned["chosen"]
    assert chosen in tuned["candidates"]
    assert chosen["runs"] >= 1
    assert f"{CYCLE}={chosen[CYCLE_KEY]}" in tuned["bench_flags"]
    assert tuned["tf_data"]["cycle_length"] == chosen[CYCLE_KEY]
    assert tuned["dataloader"]["num_workers"] >= chosen[CYCLE_KEY]
    assert {candidate["read_size"] for candidate in tuned["candidates"]} == {16384}


def test_it_says_so_where_the_defaults_are_enough(tmp_path):
    synth(tmp_path, 20)
    flags = ("--step_time=1", "--batch_size=2", "--image_size=8", "--time_budget=4")
    text = feedscope("tune", f"--data_dir={tmp_path}", *flags).stdout
    assert "The defaults are enough" in text
    assert "keeps the emulated accelerator fed" in text
    assert f"{CYCLE}=1 " in text
    assert "tf.io.read_file, num_parallel_calls=1)" in text
    assert "DataLoader(dataset, batch_size=2, num_workers=" in text


def test_it_keeps_to_the_memory_budget(records):
    flags = (f"--data_dir={records}", RAW, "--memory_limit=1M")
    tuned = feedscope_json("tune", *flags, "--time_budget=1")
    assert tuned["defaults"] is None
    assert max(candidate["memory_bytes"] for candidate in tuned["candidates"]) <= 1 << 20
    assert feedscope_json("bench", *flags, *tuned["bench_flags"])["samples"] == 3200
    assert "cannot fit" in feedscope("tune", *flags, "--batch_size=500", status=1).stderr


def test_bad_input_ends_it(records, tmp_path):
    assert "--data_dir" in feedscope("tune", status=2).stderr
    assert "no training data" in feedscope("tune", f"--data_dir={tmp_path}", status=1).stderr
    message = feedscope("tune", f"--data_dir={records}", f"{THREADS}=2", status=1).stderr
    assert "not a JPEG, PNG" in message
