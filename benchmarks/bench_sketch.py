"""How sound the similarity sketch is on each kind of data, and how fast on one core."""

from __future__ import annotations

from collections import defaultdict

from measure import PROGRAMS, estimate, report, run

ROUNDS = 7
SIZES = {"256 KiB": 262144, "4 KiB": 4096}
LEAST_SCORE = 0.95
LEAST_GIGABYTES_A_SECOND = 8


def rows(*arguments: object) -> list[list[str]]:
    return [
        line.split("\t") for line in run([PROGRAMS / "sketches", *arguments]).output.splitlines()
    ]


if __name__ == "__main__":
    for kind, precision, recall in rows("score"):
        scores = float(precision), float(recall)
        measured = "precision {:.3f}, recall {:.3f}".format(*scores)
        report(f"Similarity, {kind}", measured, "0.95; 0.95", min(scores) >= LEAST_SCORE)
    for name, size in SIZES.items():
        speeds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for _ in range(ROUNDS):
            for kind, unit, speed in rows("speed", size):
                speeds[kind][unit].append(float(speed))
        for kind, units in speeds.items():
            widest, *others = units
            best = estimate(units[widest])
            rest = ", ".join(f"{unit} {estimate(units[unit]).median:.1f}" for unit in others)
            measured = f"{best:.1f} GB/s on {widest}; {rest}"
            report(
                f"Sketch of {name}, {kind}", measured, "8", best.median >= LEAST_GIGABYTES_A_SECOND
            )
