"""The audit of real DataLoaders and of Keras."""

import subprocess
import sys

from harness import feedscope_json
from marking import notes_of
from probing import python

TORCH = """
import hashlib, numpy, torch
from torch.utils.data import DataLoader, Subset
torch.manual_seed(0)
class Noisy:
    rows, noise = torch.randn(256, 12), numpy.random.default_rng(0)
    rows[77, 3] = float("inf")
    def __init__(self):
        self.noise = numpy.random.default_rng(0)
    def __len__(self):
        return len(self.rows)
    def __getitem__(self, index):
        return {"x": self.rows[index] + self.noise.random() + torch.rand(1), "y": index % 4}
data, model, seen = Noisy(), torch.nn.Linear(12, 4), hashlib.sha256()
optimizer = torch.optim.SGD(model.parameters(), 0.1)
training = DataLoader(Subset(data, range(208)), 16, shuffle=True, num_workers=2)
for _ in range(2):
    for batch in training:
        seen.update(batch["x"].numpy().tobytes())
        torch.nn.functional.cross_entropy(model(batch["x"].clamp(-9, 9)), batch["y"]).backward()
        optimizer.step()
    with torch.no_grad():
        for batch in DataLoader(Subset(data, range(192, 256)), 16):
            model(batch["x"])
for batch in DataLoader([torch.ones(2)] * 4, 2):
    pass
print(seen.hexdigest(), model.weight.tolist(), torch.rand(1))
"""


def evidence_of(job):
    assert notes_of(job) == []
    return {f["id"]: f["evidence"] for f in feedscope_json("diagnose", job.trace)["findings"]}


def test_a_dataloader_is_audited_and_trains_to_the_same_weights(job):
    recorded = python(job, TORCH).stdout
    command = [sys.executable, "train.py"]
    assert recorded == subprocess.check_output(command, cwd=job.directory, text=True)
    found = evidence_of(job)
    assert "infinity in 2 of 416 samples. The first has index 77." in found["bad-values"]
    assert (
        "dataset.dataset.noise began in the same state in 2 workers" in found["same-augmentation"]
    )
    assert "evaluated on, 16 are" in found["train-eval-overlap"]
    assert "indices 192, 193, 194" in found["train-eval-overlap"]
    epoch = feedscope_json("epochs", job.trace)["epochs"][0]
    assert (epoch["source"], epoch["samples_read"], epoch["coverage"]) == ("samples", 208, 1)


def test_arrays_that_keras_is_given_are_audited(job):
    script = """
import keras, numpy
x = numpy.random.rand(256, 12)
x[5, 5] = numpy.nan
model = keras.Sequential([keras.Input((12,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
model.fit(x[:208], x[:208, 0], 16, validation_data=(x[192:], x[192:, 0]), verbose=0)
"""
    python(job, script)
    found = evidence_of(job)
    assert "NaN in 1 of 208 samples" in found["bad-values"]
    assert "evaluated on, 16 are" in found["train-eval-overlap"]
