"""RMSProp and Adam against the optimizers of TensorFlow 1, which tf_cnn_benchmarks uses."""

import pytest
import tensorflow as tf

from bench_ranks import TEST_MODEL, read_checkpoint
from harness import feedscope

RATE = DECAY = 0.0625
train = tf.compat.v1.train


@pytest.mark.parametrize(
    ("flags", "make"),
    [
        (["--optimizer=rmsprop"], lambda: train.RMSPropOptimizer(RATE, 0.9, 0.9, 1.0)),
        (
            [
                "--optimizer=rmsprop",
                "--rmsprop_decay=.5",
                "--rmsprop_momentum=.2",
                "--rmsprop_epsilon=3",
            ],
            lambda: train.RMSPropOptimizer(RATE, 0.5, 0.2, 3.0),
        ),
        (["--optimizer=adam"], lambda: train.AdamOptimizer(RATE)),
        (
            ["--optimizer=adam", "--adam_beta1=.5", "--adam_beta2=.8", "--adam_epsilon=2"],
            lambda: train.AdamOptimizer(RATE, 0.5, 0.8, 2.0),
        ),
    ],
)
def test_the_variables_agree_across_a_checkpoint(tmp_path, flags, make):
    for _ in range(2):
        feedscope("bench", *TEST_MODEL, *flags, "--num_batches=3", f"--train_dir={tmp_path}")
    optimizer, a, b = make(), tf.Variable(1.0), tf.Variable(2.0)
    for step in range(6):
        x = step % 4 * 4 + 0.5
        optimizer.apply_gradients([(x * b + DECAY * a, a), (x * a + DECAY * b, b)])
    saved = read_checkpoint(tmp_path / "model-6.ckpt")
    assert list(saved["variables"]) == pytest.approx([float(a), float(b)], rel=1e-4)
