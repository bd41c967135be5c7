"""Training on several ranks, against upstream's losses and an independent calculation."""

import json
import re

import pytest

from bench_data import ONE_EPOCH, image_record, write_shards
from bench_ranks import (
    SMALL_TRIVIAL,
    TEST_MODEL,
    bench,
    bench_each,
    bench_json,
    launch,
    logged,
    losses,
    read_checkpoint,
    simulate,
)
from dataset_files import png
from harness import FEEDSCOPE

IN_TURN = ("parameter_server", "distributed_replicated")
SUMMING = ("distributed_all_reduce", "collective_all_reduce", "horovod", "replicated")
MODES = (*IN_TURN, *SUMMING, "independent")


def close_to(history):
    return [pytest.approx(own, rel=1e-5) for own in history]


def as_printed(mode, history):
    if mode != "distributed_all_reduce":
        return close_to(history)
    return close_to([[sum(step) / len(history) for step in zip(*history)]])


def test_two_workers_give_the_tabulated_losses():
    replicated = [
        [1.15625, -0.78606224, -21.50684, -76.684952],
        [17.15625, -2.2968044, -1.1149261, -27.359926],
    ]
    reduced = [
        [1.15625, -4.7331161, -90.24617, -595.14667],
        [17.15625, -13.276085, -4.6725702, -212.33867],
    ]
    for mode, servers, table in (
        ("distributed_replicated", 1, replicated),
        ("distributed_all_reduce", 0, reduced),
        ("collective_all_reduce", 0, reduced),
    ):
        flags = (f"--variable_update={mode}", f"--num_ps={servers}")
        assert losses(2 + servers, *TEST_MODEL, *flags) == as_printed(mode, table)


def deterministic_cases():
    for mode in MODES:
        for workers in (1, 2, 4):
            for servers in (0, 2) if mode in IN_TURN else (0,):
                yield mode, workers, servers, True
                if not (mode == "parameter_server" and servers and workers > 1):
                    yield mode, workers, servers, False


@pytest.mark.parametrize(("mode", "workers", "servers", "sync"), list(deterministic_cases()))
def test_deterministic_modes_agree_with_a_calculation(mode, workers, servers, sync):
    flags = (f"--variable_update={mode}", f"--num_ps={servers}", f"--cross_replica_sync={sync}")
    history, _ = simulate(mode, workers)
    assert losses(workers + servers, *TEST_MODEL, *flags) == as_printed(mode, history)


def test_shared_memory_and_messages_give_the_same_sum(tmp_path):
    """Five workers add up two buckets. Without Open MPI's `sm` there is no memory to share."""
    flags = (*SMALL_TRIVIAL, "--num_classes=300", "--fake_input=zeros_and_ones", "--batch_size=2")
    flags += ("--variable_update=horovod", "--num_warmup_batches=0", "--num_batches=3")
    ways = {}
    for name, windows in (("shared", "sm"), ("messages", "^sm")):
        command = (FEEDSCOPE, "bench", *flags, f"--train_dir={tmp_path / name}", "--json")
        result = json.loads(launch("mpirun", "-n", 5, *command, OMPI_MCA_osc=windows).stdout)
        assert result["plan"]["gradient_bytes"] > 4 << 20
        assert result["sums_in_shared_memory"] == (name == "shared")
        ways[name] = read_checkpoint(tmp_path / name / "model-3.ckpt")["variables"]
    assert max(abs(a - b) for a, b in zip(*ways.values())) < 1e-6


@pytest.mark.parametrize(
    ("mode", "servers"),
    [("parameter_server", 0), ("distributed_replicated", 3), ("horovod", 0)],
)
def test_momentum_survives_a_checkpoint(tmp_path, mode, servers):
    flags = (f"--variable_update={mode}", f"--num_ps={servers}", f"--train_dir={tmp_path}")
    flags += ("--optimizer=momentum", "--momentum=0.5", "--num_batches=2")
    before, after = (losses(2 + servers, *TEST_MODEL, *flags) for _ in range(2))
    history, model = simulate(mode, 2, momentum=0.5)
    assert [a + b for a, b in zip(before, after)] == close_to(history)
    saved = read_checkpoint(tmp_path / "model-4.ckpt")
    assert [list(saved[part]) for part in model] == close_to(model.values())


def test_adam_is_the_same_with_servers_and_across_a_checkpoint(tmp_path):
    flags = (*TEST_MODEL, "--optimizer=adam")
    bench(2, *flags, f"--train_dir={tmp_path}/whole")
    for _ in range(2):
        bench(4, *flags, f"--train_dir={tmp_path}/halves", "--num_ps=2", "--num_batches=2")
    whole, halves = (
        read_checkpoint(tmp_path / way / "model-4.ckpt") for way in ("whole", "halves")
    )
    assert list(whole["updates"]) == [2 * 4]
    assert halves == whole


def test_racing_workers_lose_no_gradient(tmp_path):
    """At a low rate the gradients hardly depend on their order, so their sum is known."""
    flags = ("--num_ps=2", "--nocross_replica_sync", "--init_learning_rate=1e-5")
    result = bench_json(5, *TEST_MODEL, *flags, "--weight_decay=0", f"--train_dir={tmp_path}")
    assert not result["plan"]["lockstep"]
    a, b = read_checkpoint(tmp_path / "model-4.ckpt")["variables"]
    inputs = 3 * (0.5 + 4.5 + 8.5 + 12.5)
    assert (1 - a, 2 - b) == pytest.approx((2e-5 * inputs, 1e-5 * inputs), rel=3e-3)


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """Black images of one class and white of another. Two shards are too few for three workers."""
    folder = tmp_path_factory.mktemp("records")
    labelled = [image_record(png((255 * (i % 2),) * 3), 1 + i % 2) for i in range(24)]
    write_shards(folder, [labelled[:13], labelled[13:]])
    return write_shards(folder, [labelled[:5], labelled[5:7], labelled[7:18]], "validation")


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize(("workers", "servers"), [(1, 1), (2, 2), (3, 3), (1, 3), (3, 1)])
def test_train_resume_and_evaluate(tmp_path, records, workers, servers, real):
    data = f"--data_dir={records}" if real else "--fake_input=zeros_and_ones"
    flags = (*SMALL_TRIVIAL, data, f"--num_ps={servers}", f"--train_dir={tmp_path}")
    flags += ("--batch_size=2", "--num_gpus=2")
    training = ("--num_batches=15", "--num_warmup_batches=0", "--display_every=1")
    rate = (0.01 if real else 0.05) / workers
    training += ("--print_training_accuracy", f"--init_learning_rate={rate}")
    first, second = (logged(workers + servers, *flags, *training) for _ in range(2))
    assert [len(steps) for steps in first + second] == [15] * 2 * workers
    for fresh, resumed in zip(first, second):
        assert resumed[-1][1:] == [1, 1]
        assert sum(step[0] for step in resumed) < sum(step[0] for step in fresh)
    assert read_checkpoint(tmp_path / "model-30.ckpt")["shape"] == (8, 10)

    length = "--num_epochs=1" if real else "--num_batches=2"
    log = bench(workers + servers, *flags, "--eval", length).stdout
    line = r"Accuracy @ 1 = (\S+) Accuracy @ 5 = (\S+) \[(\d+) examples\]"
    ((top_1, top_5, examples),) = re.findall(line, log)
    assert int(examples) == (18 if real else 8 * workers)
    assert (float(top_1), float(top_5)) == (1, 1)


@pytest.mark.parametrize(
    ("servers", "flags"),
    [(0, ()), (0, ("--optimizer=momentum",)), (1, ("--optimizer=momentum",))],
)
def test_a_worker_whose_shard_has_run_out_adds_nothing(tmp_path, servers, flags):
    """Its one step is followed by the same two as if the other worker went on alone."""
    dot = png()  # of one colour, so that it looks the same whatever its crop
    long, short = (write_shards(tmp_path / f"{n}", [[image_record(dot, n)] * n]) for n in (3, 1))
    flags = (*SMALL_TRIVIAL, *ONE_EPOCH, "--batch_size=1", "--init_learning_rate=0.1", *flags)
    flags += ("--shard_by=none", f"--num_ps={servers}")
    ranks = [[f"--data_dir={folder}"] for folder in (short, long, long)][: 2 + servers]
    at_once, in_parts = (f"--train_dir={tmp_path / name}" for name in ("at-once", "in-parts"))
    result = json.loads(bench_each((*flags, at_once, "--json"), *ranks).stdout)
    assert [worker["steps"] for worker in result["workers"]] == [1, 3]
    bench_each((*flags, in_parts, "--num_epochs=0.3"), *ranks)
    launch(FEEDSCOPE, "bench", *flags, in_parts, *ranks[1], "--num_epochs=0.6", "--num_ps=0")
    saved = [read_checkpoint(tmp_path / name / "model-3.ckpt") for name in ("at-once", "in-parts")]
    assert saved[0] == saved[1]
