"""Keeps the photos of some classes."""

import time

import datasets


def main() -> None:
    datasets.disable_progress_bars()
    photos = datasets.load_from_disk("photos", keep_in_memory=True)

    start = time.perf_counter()
    chosen = photos.filter(lambda row: row["label"] < 3)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", len(chosen), sum(chosen["label"]))


if __name__ == "__main__":
    main()
