"""How long `report` takes, how large its page is, and how long Chromium takes to open that."""

from __future__ import annotations

import shutil
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import tracers
from measure import BUILD, FEEDSCOPE, PROGRAMS, SCRATCH, Run, estimate, interleave, report, run

MB = 1_000_000
PAGE = SCRATCH / "report.html"
MADE_UP = SCRATCH / "made-up.feed"


def opening_seconds() -> list[float]:
    """In a new tab, from asking for the file until a frame with every chart has been painted."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )

        def open_once() -> float:
            page = browser.new_page(offline=True)
            start = time.perf_counter()
            page.goto(PAGE.as_uri())
            page.wait_for_selector("body[data-drawn]")
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            seconds = time.perf_counter() - start
            page.close()
            return seconds

        return interleave({"open": open_once}, 5)["open"]


def write_page(trace: Path) -> Run:
    return run([FEEDSCOPE, "report", trace, "-o", PAGE])


def measure_command(work: str, trace: Path) -> None:
    runs = interleave({"report": lambda: write_page(trace)}, 5)["report"]
    seconds = estimate([result.seconds for result in runs])
    peak = max(result.peak_bytes for result in runs) / MB
    met = seconds.median < 5 and peak < 512
    report(f"`report` of {work}", f"{seconds:.2f} s, {peak:.0f} MB", "5 s, 512 MB", met)


def measure_page(work: str) -> None:
    size = PAGE.stat().st_size / MB
    opening = estimate(opening_seconds())
    met = size < 5 and opening.median < 2
    report(f"the page for {work}", f"{size:.1f} MB, opens in {opening:.2f} s", "5 MB, 2 s", met)


def record_reads(count: int) -> Path:
    tracers.under_feedscope([PROGRAMS / "reads", tracers.random_file(), 64, count // 2, 2])
    if tracers.last_summary()["events"] < count:
        raise RuntimeError("the trace lacks events")
    return tracers.TRACE


def make_up_reads(count: int) -> Path:
    """64 ranks of 8 threads read as many files as ImageNet has, with marks and samples."""
    prefix = "/datasets/imagenet/train/n01440764/n01440764_"
    run([BUILD / "tests" / "made_up_trace", MADE_UP, 64, 8, 1_300_000, count, prefix])
    return MADE_UP


if __name__ == "__main__":
    measure_command("10 million recorded reads of one file", record_reads(10_000_000))
    write_page(record_reads(100_000_000))
    measure_page("100 million recorded reads of one file")
    measure_command("10 million made-up reads of 1.3 million files", make_up_reads(10_000_000))
    write_page(make_up_reads(100_000_000))
    measure_page("100 million made-up reads of 1.3 million files")
    shutil.rmtree(tracers.TRACE)
    MADE_UP.unlink()
    PAGE.unlink()
