"""Command lines that are written for tf_cnn_benchmarks: its models, flag files and train_dir."""

import pytest

from bench_ranks import bench, read_checkpoint
from harness import feedscope, feedscope_json

BRIEF = ("--num_warmup_batches=0", "--num_batches=2", "--batch_size=2")
RESNET56 = ("--model=resnet56", "--step_time=0.001", *BRIEF)


def plan(*flags):
    return feedscope_json("bench", "--dry_run", *flags)["plan"]


@pytest.mark.parametrize(
    ("model", "pixels", "batch", "accelerator", "images_per_second"),
    [
        ("resnet50", 224, 400, "h100", 400 / 0.224),
        ("resnet50_v1.5", 224, 64, "h100", 400 / 0.224),
        ("resnet152", 224, 32, "p100", 91.8),
        ("vgg16", 224, 64, "p100", 154),
        ("alexnet", 227, 512, "p100", 2987),
        ("inception3", 299, 32, "p100", 142),
    ],
)
def test_a_published_step_time_is_used_and_named(
    model, pixels, batch, accelerator, images_per_second
):
    found = plan(f"--model={model}")
    assert (found["image_size"], found["step_samples"]) == (pixels, batch)
    assert found["accelerator"] == accelerator
    assert found["step_seconds"] == pytest.approx(batch / images_per_second)
    log = feedscope("bench", f"--model={model}", *BRIEF).stdout
    assert f"published pace of {model} on --accelerator={accelerator}" in log
    assert plan(f"--model={model}", "--step_time=1")["accelerator"] is None


@pytest.mark.parametrize(
    ("flags", "pixels", "batch"),
    [
        (["--model=lenet"], 28, 32),
        (["--model=googlenet"], 224, 32),
        (["--model=mobilenet"], 224, 32),
        (["--model=resnet101"], 224, 32),
        (["--model=resnet56"], 32, 128),
        (["--model=alexnet", "--data_name=cifar10"], 32, 128),
    ],
)
def test_any_other_step_time_is_asked_for(flags, pixels, batch):
    assert "needs --step_time=SECONDS" in feedscope("bench", *flags, status=2).stderr
    found = plan(*flags, "--step_time=0.5")
    assert (found["image_size"], found["step_samples"]) == (pixels, batch)
    assert found["step_seconds"] == 0.5


def test_one_accelerators_time_is_not_passed_off_as_anothers():
    errors = feedscope("bench", "--model=vgg16", "--accelerator=h100", status=2).stderr
    assert "no published time for vgg16 on --accelerator=h100" in errors
    assert plan("--model=resnet50", "--accelerator=p100")["step_seconds"] == pytest.approx(
        400 / 219
    )


def test_an_emulated_model_saves_resumes_and_evaluates(tmp_path):
    (tmp_path / "model.ckpt-100.index").write_text("TensorFlow's")
    flags = (*RESNET56, f"--train_dir={tmp_path}", "--use_fp16", "--data_format=NCHW")
    first = feedscope("bench", *flags, "--optimizer=momentum")
    assert "its weights are noise" in first.stderr
    saved = read_checkpoint(tmp_path / "model-2.ckpt")
    assert (saved["model"], len(saved["variables"]), len(saved["velocity"])) == (
        "resnet56",
        853_018,
        853_018,
    )
    assert len(set(saved["velocity"][:1000])) > 990

    result = feedscope_json("bench", *flags, "--optimizer=adam", "--save_model_steps=1")
    assert result["global_step"] == 4
    assert result["checkpoint_seconds"] > 0
    assert len(read_checkpoint(tmp_path / "model-4.ckpt")["squares"]) == 853_018
    assert "evaluating step 4" in feedscope("bench", *flags, "--eval").stderr
    errors = feedscope("bench", *flags, "--model=lenet", status=1).stderr
    assert "was saved with --model=resnet56, not lenet" in errors
    assert {path.name for path in tmp_path.iterdir()} == {
        "model.ckpt-100.index",
        *(f"model-{step}.ckpt" for step in (2, 3, 4)),
    }


def test_an_emulated_model_saves_beside_parameter_servers(tmp_path):
    flags = (*RESNET56, f"--train_dir={tmp_path}", "--num_ps=1", "--optimizer=rmsprop")
    bench(3, *flags, "--save_model_steps=1")
    assert [read_checkpoint(path)["step"] for path in sorted(tmp_path.iterdir())] == [1, 2]


def test_flags_for_gpus_do_not_stop_a_run():
    result = feedscope("bench", "--num_gpus=0", "--use_nccl=False", "--nouse_nccl", *BRIEF)
    assert "--use_nccl means nothing here" in result.stderr
    assert plan("--num_gpus=0", "--batch_size=3")["step_samples"] == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_flag_file_stands_where_it_is_named(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("HOME", str(tmp_path))
    lines = "# sizes\n\n--batch_size=5\n// nested\n--flagfile=~/more flags\n  --xla \n--num_gpus\n3"
    (tmp_path / "flags").write_text(lines, encoding=encoding, newline="\r\n")
    (tmp_path / "more flags").write_text("--image_size=7\n--num_gpus=2\n")
    found = plan("--batch_size=9", "--flagfile", tmp_path / "flags")
    assert (found["step_samples"], found["image_size"]) == (15, 7)
    assert plan(f"--flagfile={tmp_path}/flags", "--batch_size=9")["step_samples"] == 27


@pytest.mark.parametrize("command", ["bench", "tune"])
def test_a_bad_flag_file_is_named(tmp_path, command):
    path = tmp_path / "flags"
    assert f"{path}: No such file" in feedscope(command, f"--flagfile={path}", status=1).stderr
    path.write_text(f"--flagfile={path}\n" * 2)
    assert "include itself" in feedscope(command, f"--flagfile={path}", status=1).stderr
    path.write_text("--batch_sise=1\n")
    assert "did you mean --batch_size" in feedscope(command, "--flagfile", path, status=2).stderr
    assert "--flagfile needs a value" in feedscope(command, "--flagfile", status=2).stderr
