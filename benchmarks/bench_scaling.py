"""How well the emulated accelerator scales from one rank to eight on this machine."""

from __future__ import annotations

import json
import shutil
from functools import partial

from measure import FEEDSCOPE, SCRATCH, interleave, ratio, report, run

ROUNDS = 4
RANKS = 8
TARGET = 0.9
DATA = SCRATCH / "scaling"
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}
# The flags of each consumer, and whether it is held to the target.
CONSUMERS = {
    "ResNet-50 at an H100's pace": (["--model=resnet50", "--num_batches=8"], True),
    "ResNet-50 at an A100's pace": (
        ["--model=resnet50", "--accelerator=a100", "--num_batches=4"],
        True,
    ),
    "a large model at the H100's pace": (
        ["--model=resnet50", "--gradient_size=400M", "--num_batches=2"],
        False,
    ),
}


def make_data() -> None:
    """Light decoding: JPEGs of 64x48 pixels, which become images of 32x32."""
    shutil.rmtree(DATA, ignore_errors=True)
    size = ["--width", 64, "--height", 48]
    run([FEEDSCOPE, "dataset", "synth", "-o", DATA / "images", "--images", 4096, *size])
    shards = ["--train-shards", 2 * RANKS, "--validation-shards", 1]
    run([FEEDSCOPE, "dataset", "pack", DATA / "images", "-o", DATA / "shards", *shards])


def bench(ranks: int, flags: list[str]) -> dict[str, float]:
    launcher = ["mpirun", "-n", ranks, "--oversubscribe", "--bind-to", "none"]
    data = [f"--data_dir={DATA / 'shards'}", "--image_size=32", "--shuffle_buffer_size=256"]
    command = [*launcher, FEEDSCOPE, "bench", *data, "--num_warmup_batches=1", "--json", *flags]
    result = json.loads(run(command, OPEN_MPI).output)
    return {
        "speed_a_rank": result["images_per_second"] / ranks,
        "gradient_mib": result["plan"]["gradient_bytes"] / 2**20,
        "step_ms": result["plan"]["step_seconds"] * 1e3,
    }


if __name__ == "__main__":
    make_data()
    for name, (flags, has_target) in CONSUMERS.items():
        variants = {"one": partial(bench, 1, flags), "many": partial(bench, RANKS, flags)}
        runs = interleave(variants, ROUNDS)
        efficiency = ratio(*([r["speed_a_rank"] for r in runs[key]] for key in ("many", "one")))
        shape = runs["many"][0]
        report(
            f"Scaling to {RANKS} ranks: {name}, a gradient of {shape['gradient_mib']:.0f} MiB "
            f"every {shape['step_ms']:.0f} ms",
            f"{efficiency:.1%}",
            f"{TARGET:.0%}" if has_target else "",
            efficiency.median >= TARGET if has_target else None,
        )
    shutil.rmtree(DATA)
