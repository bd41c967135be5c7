"""The audit of loops that use feedscope.marks."""

import json
import struct
import sys

import pytest

from golden.record import texts_in
from harness import feedscope, feedscope_json
from marking import notes_of
from probing import python, write

JOB = """
import os, numpy as np
from feedscope import marks
random = np.random.default_rng(0)
X, Y = random.normal(size=(256, 12)).astype("float32"), np.arange(256) // 32
RANK = int(os.environ.get("RANK", 0))

def shuffled(*fields):
    order = random.permutation(len(fields[0]))
    return [[field[part] for field in fields] for part in np.split(order, len(order) // 16)]

def feed(make, epochs=2, **settings):
    loader = marks.Loader(**{"role": "training", **settings})
    for _ in range(epochs):
        for _ in loader.epoch(make()):
            pass
"""
ABOUT_SAMPLES = {
    "bad-values",
    "duplicate-reads",
    "identical-samples",
    "poor-shuffle",
    "same-order-every-epoch",
    "train-eval-overlap",
    "uneven-ranks",
}


def findings_of(job):
    assert notes_of(job) == []
    found = feedscope_json("diagnose", job.trace)["findings"]
    return {one["id"]: one for one in found if one["id"] in ABOUT_SAMPLES}


def warnings_of(job):
    return {
        id: one["evidence"] for id, one in findings_of(job).items() if one["severity"] != "info"
    }


def fields_of(job):
    return {row["field"]: row for row in feedscope_json("fields", job.trace)["fields"]}


def as_two_ranks(job, script):
    write(job, "train.py", JOB + script)
    train = f"{sys.executable} train.py"
    job.record("sh", "-c", f"export WORLD_SIZE=2; RANK=0 {train} & RANK=1 {train} && wait $!")


EVALUATE = '; feed(lambda: shuffled({}), 1, role="evaluation")'
FAULTS = {
    "nan": ("X[:3, 5] = np.nan; feed(lambda: shuffled(X, Y))", "bad-values", "NaN in 6 of 512"),
    "infinity": (
        "X[7, 11] = 1e6; feed(lambda: shuffled(X.astype('float16')))",
        "bad-values",
        "infinity in 2 of 512",
    ),
    "constant": ("feed(lambda: shuffled(X * 0 + 3, Y))", "bad-values", "are 3"),
    "scaled twice": (
        "X = random.random((256, 3, 8, 8)) / 255; feed(lambda: shuffled(X))",
        "bad-values",
        "divided by 255 twice",
    ),
    "other scale": (
        "feed(lambda: shuffled(X[:192]))" + EVALUATE.format("X[192:] * 50"),
        "bad-values",
        "In evaluation",
    ),
    "copies": (
        "feed(lambda: [np.tile(X[i], (16, 1)) for i in random.permutation(256)[:20]])",
        "identical-samples",
        "In 40 of 40 steps",
    ),
    "by class": (
        "feed(lambda: [(X[i:i + 16] + random.normal(size=(16, 12)), Y[i:i + 16]) "
        "for i in range(0, 256, 16)])",
        "poor-shuffle",
        "holds 1.0 of the 8 classes",
    ),
    "frozen": (
        "batches = shuffled(X); feed(lambda: batches * 3, 1)",
        "same-order-every-epoch",
        "256 samples came 3 times",
    ),
    "leak": (
        "feed(lambda: shuffled(X[:208]))" + EVALUATE.format("X[192:]"),
        "train-eval-overlap",
        "Of the 64 samples that are evaluated on, 16",
    ),
    "leaked texts": (
        "T = np.array([f'text {i}' for i in range(256)]); "
        "feed(lambda: [{'text': b[0].tolist()} for b in shuffled(T[:208])]); "
        "feed(lambda: [{'text': T[192:].tolist()}], 1, role='evaluation')",
        "train-eval-overlap",
        "evaluated on, 16",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_its_counts(job, name):
    script, id, evidence = FAULTS[name]
    python(job, JOB + script)
    found = warnings_of(job)
    assert list(found) == [id]
    assert evidence in found[id]
    feedscope("diagnose", job.trace, "--fail-on", "warning", status=1)


HEALTHY = {
    "masks": "feed(lambda: shuffled(X, np.ones((256, 12), bool), np.where(X > 0, 0, -np.inf)))",
    "rare classes": "feed(lambda: shuffled(X, (np.arange(256) < 3) * 1))",
    "repeating rows": "X = random.integers(0, 2, (256, 4)); feed(lambda: shuffled(X[:192]))"
    + EVALUATE.format("X[192:]"),
    "time series": "S = np.lib.stride_tricks.sliding_window_view(X.ravel()[:267], 12).copy(); "
    "feed(lambda: [(S[i:i + 16], Y[i:i + 16]) for i in range(0, 256, 16)])",
    "unshuffled validation": "feed(lambda: shuffled(X[:128], Y[:128])); "
    "feed(lambda: [(X[i:i + 8], Y[i:i + 8]) for i in range(128, 256, 8)], role='evaluation')",
}


@pytest.mark.parametrize("name", HEALTHY)
def test_what_only_looks_like_a_fault_gets_no_warning(job, name):
    python(job, JOB + HEALTHY[name])
    assert fields_of(job)
    assert warnings_of(job) == {}


def test_ranks_that_deliver_each_others_samples_are_named(job):
    as_two_ranks(job, "random = np.random.default_rng(RANK); feed(lambda: shuffled(X))")
    assert "256 of 256 samples were delivered twice" in warnings_of(job)["duplicate-reads"]


def test_ranks_with_the_very_same_batches_may_share_a_model(job):
    as_two_ranks(job, "feed(lambda: shuffled(X))")
    assert findings_of(job)["duplicate-reads"]["severity"] == "info"


def test_ranks_with_different_numbers_of_batches_are_named(job):
    as_two_ranks(job, "feed(lambda: shuffled(X[96:] if RANK else X[:96]))")
    assert list(warnings_of(job)) == ["uneven-ranks"]
    assert "rank 0 ran out after 6 steps, and rank 1 got 10" in warnings_of(job)["uneven-ranks"]


def test_fields_have_their_type_shape_range_and_padding(job):
    script = """
ids = np.where(np.arange(16) < 12, random.permuted(np.tile(np.arange(1, 17), (256, 1)), axis=1), 0)
feed(lambda: [{"in": {"x": x, "ids": i}, "y": y.tolist()} for x, i, y in shuffled(X, ids, Y)], 1)
print(X.min(), X.max())
"""
    least, most = map(float, python(job, JOB + script).stdout.split())
    x, ids, y = (fields_of(job)[name] for name in ("in.x", "in.ids", "y"))
    assert (x["type"], x["shape"], x["samples"]) == ("float32", "12", 256)
    assert (x["min"], x["max"]) == pytest.approx((least, most))
    assert (ids["type"], ids["padding_share"], y["classes"]) == ("int64", 0.25, 8)


def test_epochs_count_samples_that_no_file_shows(job):
    python(job, JOB + "feed(lambda: shuffled(X))")
    second = feedscope_json("epochs", job.trace)["epochs"][1]
    assert (second["source"], second["samples_read"], second["repeated_share"]) == (
        "samples",
        256,
        0,
    )
    assert abs(second["order_similarity"]) < 0.3


def test_past_its_budget_of_keys_counts_are_estimates(job):
    script = "X = random.random((1 << 18, 2)); feed(lambda: np.split(X, 64))"
    python(job, JOB + script)
    second = feedscope_json("epochs", job.trace)["epochs"][1]
    assert second["samples_read"] == pytest.approx(1 << 18, rel=0.05)
    assert "about" in findings_of(job)["same-order-every-epoch"]["evidence"]


def test_the_trace_holds_no_sample_label_or_text(job):
    script = """
secret = "".join(["classi", "fied"])
texts = np.array([f"{secret} {i}" for i in range(256)])
feed(lambda: [{"x": x, "y": y + 987654321, "t": t.tolist(), f"{secret} key": x}
              for x, y, t in shuffled(X, Y, texts)])
print(np.sort(X.ravel())[1500].item())
"""
    value = float(python(job, JOB + script).stdout)
    assert fields_of(job)["t"]["type"] == "text"
    (part,) = job.trace.glob("*.feed")
    for secret in (b"classified", struct.pack("f", value), struct.pack("d", value)):
        assert secret not in texts_in(part)
    assert [fields_of(job)["y"][key] for key in ("min", "max", "mean")] == [None] * 3


def test_it_runs_none_of_the_jobs_code_keeps_no_batch_and_touches_no_mapping(job):
    script = """
import json, resource, weakref
calls = []
class Odd:
    shape = property(lambda self: calls.append("shape"))
    __len__ = __iter__ = __array__ = lambda self: calls.append("method")
class Subclass(np.ndarray):
    __getitem__ = __array_ufunc__ = lambda self, *_: calls.append("subclass")
np.zeros((64, 1 << 16), "float32").tofile("rows.bin")
mapped = np.memmap("rows.bin", "float32", "r").reshape(64, -1)
feed(lambda: [Odd(), X.view(Subclass), mapped[:32], np.asarray(mapped[32:])], 1)
with open("/proc/self/smaps") as file:
    resident = file.read().split("rows.bin")[1].split("Rss:")[1].split()[0]
alive = []
for batch in marks.Loader().epoch(X[:16].copy() for _ in range(3)):
    reference = weakref.ref(batch)
    del batch
    alive.append(reference() is not None)
print(json.dumps([calls, resident, alive]))
"""
    assert json.loads(python(job, JOB + script).stdout) == [[], "0", [False] * 3]
    assert notes_of(job) == []


def test_no_audit_turns_it_off(job):
    python(job, JOB + FAULTS["nan"][0], options=["--no-audit"])
    assert (fields_of(job), findings_of(job)) == ({}, {})
    assert job.summary()["steps"] == 32


def test_a_replay_is_found_across_two_traces(job):
    script = """
import time
is_resumed = os.path.exists("last.ckpt") and bool(open("last.ckpt", "rb").read())
for step, _ in enumerate(marks.Loader(role="training").epoch(shuffled(X))):
    time.sleep(0.005)
    if step == 7 and not is_resumed:
        with open("last.ckpt", "wb") as file:
            file.write(bytes(1 << 16))
        break
"""
    python(job, JOB + script)
    first = job.trace.rename(job.trace.with_name("first"))
    python(job, JOB + script)
    both, alone = (
        {one["id"]: one["evidence"] for one in feedscope_json("diagnose", *traces)["findings"]}
        for traces in ((first, job.trace), (job.trace,))
    )
    assert "trained again on at least 128 samples" in both["resume-replays"]
    assert "resume-replays" not in alone
