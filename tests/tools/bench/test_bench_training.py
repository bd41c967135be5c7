"""Training in one process: the models, the checkpoints, and what is refused."""

import shutil
import struct
import subprocess

import pytest
import xxhash

from bench_data import ONE_EPOCH, consumed, generate, image_record, synth, write_shards
from bench_ranks import SMALL_TRIVIAL, TEST_MODEL, logged, losses, read_checkpoint, simulate
from harness import FEEDSCOPE, ROOT, feedscope, feedscope_json

# Two steps of TEST_MODEL with --optimizer=momentum.
VERSION_1 = ROOT / "tests" / "checkpoints" / "model-2.ckpt"
FAKE = (*SMALL_TRIVIAL, "--fake_input=zeros_and_ones", "--batch_size=4")


def test_one_worker_gives_the_tabulated_losses():
    log = feedscope("bench", *TEST_MODEL).stdout
    assert "\t1.156250000000000\n" in log
    wanted = [1.15625, 8.3856373, 5.5322618, -9.5854836]
    assert losses(1, *TEST_MODEL) == [pytest.approx(wanted, rel=1e-5)]


def test_a_version_1_checkpoint_resumes_with_its_velocity(tmp_path):
    shutil.copy(VERSION_1, tmp_path)
    flags = ("--optimizer=momentum", "--num_batches=2", f"--train_dir={tmp_path}")
    history, model = simulate("parameter_server", 1, momentum=0.9)
    assert losses(1, *TEST_MODEL, *flags) == [pytest.approx(history[0][2:], rel=1e-5)]
    saved = read_checkpoint(tmp_path / "model-4.ckpt")
    assert (saved["model"], saved["step"]) == ("test_model", 4)
    for part in ("variables", "velocity"):
        assert list(saved[part]) == pytest.approx(model[part], rel=1e-5)


def test_only_the_newest_checkpoints_are_kept(tmp_path):
    folder = tmp_path / "made" / "here"
    flags = (*TEST_MODEL, "--init_learning_rate=1e-4", f"--train_dir={folder}")
    feedscope("bench", *flags, "--num_batches=11", "--save_model_steps=3", "--max_ckpts_to_keep=3")
    (folder / "model-99.ckpt.bak").write_text("a user's file")
    note = feedscope("bench", *flags, "--num_batches=2", "--save_model_secs=1e-9").stderr
    assert "resuming step 11" in note
    names = {f"model-{step}.ckpt" for step in (6, 9, 11, 12, 13)}
    assert {path.name for path in folder.iterdir()} == {*names, "model-99.ckpt.bak"}


def resealed(data):
    return data[:-8] + struct.pack("<Q", xxhash.xxh3_64_intdigest(data[:-8]))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: b"", "is damaged: it is cut off"),
        (lambda data: data[:-3], "its checksum is wrong"),
        (lambda data: data[:60] + b"\1" + data[61:], "its checksum is wrong"),
        (lambda data: b"PK" + data[2:], "is not a feedscope checkpoint"),
        (lambda data: data[:8] + b"\3" + data[9:], "version 3"),
        (lambda data: resealed(data[:30]), "its header is not valid"),
        (lambda data: resealed(data[:-4]), "wrong number of variables"),
        (lambda data: resealed(data[:40] + b"\7" + data[41:]), "holds step 7"),
    ],
)
def test_a_bad_checkpoint_is_named_and_left_alone(tmp_path, spoil, words):
    path = tmp_path / VERSION_1.name
    path.write_bytes(spoiled := spoil(VERSION_1.read_bytes()))
    errors = feedscope("bench", *TEST_MODEL, f"--train_dir={tmp_path}", status=1).stderr
    assert str(path) in errors
    assert words in errors
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [spoiled]


def test_a_checkpoint_must_be_there_and_fit_the_model(tmp_path):
    folder = f"--train_dir={tmp_path}"
    assert "needs the --train_dir" in feedscope("bench", *FAKE, "--eval", status=2).stderr
    assert "no checkpoint in" in feedscope("bench", *FAKE, "--eval", folder, status=1).stderr
    feedscope("bench", *FAKE, folder, "--num_batches=1")
    errors = feedscope("bench", *FAKE, folder, "--image_size=9", status=1).stderr
    assert "is for --image_size=8 and --num_classes=10, not 9 and 10" in errors
    errors = feedscope("bench", *TEST_MODEL, folder, status=1).stderr
    assert "was saved with --model=trivial, not test_model" in errors


def test_a_second_training_is_locked_out_and_a_killed_one_resumes(tmp_path):
    flags = (*FAKE, f"--train_dir={tmp_path}", "--save_model_steps=1", "--num_warmup_batches=1")
    command = [FEEDSCOPE, "bench", *flags, "--num_batches=1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as first:
        try:
            assert any("images/sec" in line for line in first.stdout)
            assert "another feedscope is writing" in feedscope("bench", *flags, status=1).stderr
        finally:
            first.kill()
    newest = max(read_checkpoint(path)["step"] for path in tmp_path.glob("model-*"))
    assert feedscope_json("bench", *flags, "--num_batches=1")["global_step"] == newest + 2
    assert all(path.suffix == ".ckpt" for path in tmp_path.iterdir())


def test_zeros_and_ones_are_learnt(tmp_path):
    images = tmp_path / "images.npy"
    one_step = ("--num_batches=1", "--num_warmup_batches=0", f"--save_images={images}")
    assert [row["label"] for row in consumed(None, *FAKE, *one_step)] == ["0", "0", "1", "1"]
    assert images.read_bytes()[128:] == struct.pack("<768f", *[0] * 384, *[1] * 384)
    (steps,) = logged(1, *FAKE, "--print_training_accuracy", "--init_learning_rate=0.02")
    assert steps[-1][0] < steps[0][0]
    assert steps[-1][1:] == [1, 1]


def test_samples_that_the_model_cannot_take_are_named(tmp_path):
    (image, *_) = synth(tmp_path / "images", 4)
    folder = write_shards(tmp_path / "shards", [[image_record(image, 11)]])
    flags = (*SMALL_TRIVIAL, *ONE_EPOCH, f"--data_dir={folder}")
    errors = feedscope("bench", *flags, status=1).stderr
    assert "train-00000-of-00001: the sample at offset 0: its label is 11" in errors
    assert feedscope_json("bench", *flags, "--num_classes=11")["samples"] == 1
    (tmp_path / "flat").mkdir()
    (tmp_path / "flat" / "a.jpg").write_bytes(image)
    errors = feedscope("bench", *flags, f"--data_dir={tmp_path / 'flat'}", status=1).stderr
    assert "a.jpg: the sample at offset 0: it has no label" in errors
    arrays = generate("unet3d", tmp_path / "arrays", "--files", 1, "--sample-size", 4096)
    assert "needs images" in feedscope("bench", *flags, f"--data_dir={arrays}", status=1).stderr


def test_flags_that_do_nothing_and_a_loss_that_runs_away_get_warnings():
    errors = feedscope("bench", *TEST_MODEL, "--momentum=0.5", "--num_batches=400").stderr
    assert "--momentum has no effect with --optimizer=sgd" in errors
    assert "the loss is not finite" in errors
    errors = feedscope("bench", "--weight_decay=1", "--image_size=1").stderr
    assert "--weight_decay has no effect without --model=trivial" in errors
    errors = feedscope("tune", "--data_dir=x", "--model=trivial", status=2).stderr
    assert "tune trains no model" in errors
